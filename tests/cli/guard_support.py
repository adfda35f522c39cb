"""config.json as each engine writes it, cut down to the members that bear on devices."""
import json
import os
from pathlib import Path
from typing import Any, Iterable

Json = dict[str, Any]
ENGINES = ('docker', 'podman', 'containerd')
ASCEND_MAJOR = 236
UNLIMITED = 2**64 - 1

USUAL_CAPABILITIES = [f'CAP_{name}' for name in """
    CHOWN DAC_OVERRIDE FSETID FOWNER MKNOD NET_RAW SETGID SETUID SETFCAP SETPCAP NET_BIND_SERVICE
    SYS_CHROOT KILL AUDIT_WRITE""".split()]
ALL_CAPABILITIES = USUAL_CAPABILITIES + [f'CAP_{name}' for name in """
    DAC_READ_SEARCH LINUX_IMMUTABLE NET_BROADCAST NET_ADMIN IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO
    SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG LEASE
    AUDIT_CONTROL MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF
    CHECKPOINT_RESTORE""".split()]


def device(name: str) -> Json:
    """As --device takes it: HOST or HOST:INSIDE."""
    outside, _, inside = name.partition(':')
    stem = outside.rstrip('0123456789')
    major = 226 if '/dri/' in stem else ASCEND_MAJOR if stem.endswith('davinci') else 511
    return {'path': inside or outside, 'type': 'c', 'major': major,
            'minor': int(outside[len(stem):] or 0), 'fileMode': 8624, 'uid': 0, 'gid': 0}


def allow(major: int, minor: int | None = None) -> Json:
    return {'allow': True, 'type': 'c', 'major': major, 'access': 'rwm',
            **({} if minor is None else {'minor': minor})}


def config(*devices: str, env: str = '', mounts: Iterable[str] = (), privileged: bool = False,
           capabilities: Iterable[str] = (), rules: Iterable[Json] = (),
           engine: str = 'docker') -> Json:
    """For a privileged container, pass the host's devices, since each engine lists them all."""
    nodes = [device(name) for name in devices]
    granted = ALL_CAPABILITIES if privileged else sorted({*USUAL_CAPABILITIES, *capabilities})
    usual = {'podman': [],
             'docker': [allow(1, 5), allow(1, 3), allow(1, 9), allow(1, 8), allow(5, 0),
                        allow(5, 1), allow(10, 229) | {'allow': False}],
             'containerd': [allow(1, 3), allow(1, 8), allow(1, 7), allow(5, 0), allow(1, 5),
                            allow(1, 9), allow(5, 1), allow(136), allow(5, 2)]}[engine]
    linux: Json = {'devices': nodes, 'resources': {'devices': [{'allow': True, 'access': 'rwm'}]}}
    if not privileged:
        linux['resources']['devices'] = [{'allow': False, 'access': 'rwm'}, *usual, *rules,
                                         *(allow(node['major'], node['minor']) for node in nodes)]
        linux['maskedPaths'] = ['/proc/acpi', '/proc/kcore', '/sys/firmware']
    binds = [{'destination': inside or outside, 'type': 'bind', 'source': outside,
              'options': ['rbind', 'rprivate']}
             for outside, _, inside in (mount.partition('=') for mount in mounts)]
    notes = {'io.podman.annotations.privileged': str(privileged).upper()}
    return {'ociVersion': '1.0.2-dev', 'root': {'path': 'rootfs'}, 'linux': linux,
            'process': {'user': {'uid': 0, 'gid': 0}, 'args': ['serve'], 'cwd': '/',
                        'env': ['PATH=/usr/bin:/bin', *filter(None, env.split(';'))],
                        'rlimits': [{'type': 'RLIMIT_MEMLOCK', 'hard': UNLIMITED,
                                     'soft': UNLIMITED}],
                        'capabilities': dict.fromkeys(('bounding', 'effective', 'permitted'),
                                                      granted)},
            'mounts': [{'destination': '/dev', 'type': 'tmpfs', 'source': 'tmpfs'}, *binds],
            **({'annotations': notes} if engine == 'podman' else {})}


def write_bundle(folder: Path, content: Json) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / 'config.json').write_text(json.dumps(content))


def state(bundle: Path | str, status: str = 'creating') -> str:
    return json.dumps({'ociVersion': '1.0.2-dev', 'id': 'c0ffee', 'status': status,
                       'pid': os.getpid(), 'bundle': str(bundle)})
