"""accelwardctl guard: which containers it refuses, and what it tells them."""
import json
import os
import stat
from pathlib import Path
from typing import Any, Callable

import pytest

from fixture_host import Host, Program
from guard_support import (ALL_CAPABILITIES, ASCEND_MAJOR, ENGINES, Json, allow, config, state,
                           write_bundle)
from usable_support import dcu, npu, write_usable

Guard = Callable[..., str]
# From the containers of tests/vm/test_guard_engines.py, less their seccomp rules and terminals.
# The node that is renamed has the number that the real driver would give it.
SAVED = Path(__file__).parents[1] / 'fuzz/seeds/guard'
D0, D1, D2, D3 = (f'/dev/davinci{number}' for number in range(4))
R0, R1, R2 = (f'/dev/dri/renderD{128 + number}' for number in range(3))
C0, C1, C2 = (f'/dev/dri/card{1 + number}' for number in range(3))
BMC = '/dev/dri/card0'
DRI = ('/dev/kfd', BMC, C0, C1, C2, R0, R1, R2)
ASK, RT = 'ASCEND_VISIBLE_DEVICES', 'ASCEND_RT_VISIBLE_DEVICES'
HCU, ROCR, HIP, CUDA = (f'{name}_VISIBLE_DEVICES' for name in ('HCU', 'ROCR', 'HIP', 'CUDA'))
# The middle card is out, so that a number that is not mapped is seen to be wrong.
NPUS = [npu(0), npu(1, 'no'), npu(2)]
DCUS = [dcu(0, uuid='GPU-aa00000000000001'), dcu(1, 'no', uuid='GPU-ab00000000000002'),
        dcu(2, uuid='GPU-cc00000000000003')]


@pytest.fixture
def guard(host: Host, ctl: Program) -> Guard:
    """Returns the refusal, or '' for a container that starts."""
    def run(chips: list[Json], content: Json, mode: str = 'contain', **options: Any) -> str:
        write_usable(host.root, chips, mode)
        write_bundle(host.path('run/bundle'), content)
        result = ctl('guard', input=state('/run/bundle'), status=None, **options)
        assert (result.returncode, result.stdout) == (1 if result.stderr else 0, '')
        return result.stderr
    return run


def whole_host(**options: Any) -> Json:
    return config(D0, D1, D2, *DRI, privileged=True, **options)


def gone(chip: Json) -> Json:
    return {key: value for key, value in chip.items() if key != 'index'} | {'why': 'gone'}


def check(refusal: str, instead: str | None) -> None:
    assert refusal.partition(' instead: ')[2].split('\n')[0] == (instead or ''), refusal
    assert bool(refusal) == bool(instead), refusal


def numbered(cases: list[tuple[Json, str | None]]) -> Any:
    return pytest.mark.parametrize('content, instead', cases, ids=map(str, range(len(cases))))


@pytest.mark.parametrize('engine', ENGINES)
def test_each_engine(guard: Guard, engine: str) -> None:
    assert guard(NPUS, config(D1, '/dev/davinci_manager', engine=engine)) == (
        'accelward: This container is given Ascend 310P 0000:02:00.0 (npu1), which is out of '
        'service: it dropped off the bus.\n'
        'That is incident 3: accelwardctl explain 3\n'
        'Use Ascend 310P 0000:01:00.0 (npu0) instead: --device /dev/davinci0\n')
    assert not guard(NPUS, config(D0, '/dev/davinci_manager', engine=engine))
    assert not guard(NPUS, whole_host(engine=engine))
    assert guard(NPUS, whole_host(engine=engine, env=f'{RT}=1'))


@pytest.mark.parametrize('path', sorted(SAVED.glob('*.json')), ids=lambda path: path.stem)
def test_what_the_real_engines_wrote(guard: Guard, path: Path) -> None:
    instead = {'device': f'--device {D0}', 'dri-hip': f'{HIP}=0'}.get(path.stem.partition('-')[2])
    check(guard(NPUS[:2] + [dcu(0), dcu(1, 'no')], json.loads(path.read_text())), instead)


@numbered([
    (config(), None),
    (config(f'{D1}:{D0}'), f'--device {D0}'),
    (config(f'{D0}:{D1}'), None),
    (config(f'/dev/vdavinci100:{D1}'), None),
    (config(D0, D1), f'--device {D0} --device {D2}'),
    (config(mounts=['/dev//./davinci1=/npu']), f'--device {D0}'),
    (config(mounts=[f'{D0}={D1}']), None),
    (config(mounts=['/dev/davinci10', '/srv/dev/davinci1']), None),
    # Physical ids, for the vendor's runtime.
    (config(env=f'{ASK}=1'), f'{ASK}=0'),
    (config(env=f'{ASK}=0,2'), None),
    (config(env=f'{ASK}= 1 - 2'), f'{ASK}=0,2'),
    (config(env=f'{ASK}=Ascend310P-0, Ascend310P-1'), f'{ASK}=0,2'),
    (config(env=f'{ASK}=npu-1'), f'{ASK}=0'),
    (config(env=f'{ASK}=Ascend310P-2'), None),
    (config(env=f'{ASK}=Ascend310P-0,1'), None),
    (config(env=f'{ASK}=1,x'), None),
    (config(env=f'{ASK}=0-129'), None),
    (config(env=f'{ASK}=all'), None),
    (config(env=f'{ASK}=void'), None),
    (config(env=f'{ASK}=1;{ASK}=0'), None),
    (config(env=f'{ASK}=1;ASCEND_RUNTIME_OPTIONS=NODRV,VIRTUAL'), None),
    (config(D1, env=f'{ASK}=1'), f'{ASK}=0'),
    (config(D0, env=f'{ASK}=1'), None),
    (config(D1, env=f'{ASK}=0'), f'--device {D0}'),
    (config(D0, D1, env=f'{ASK}=0'), None),
    # Numbers of the container's own.
    (config(env=f'{RT}=1'), None),
    (config(D1, env=f'{RT}=0'), f'--device {D0}'),
    (config(D1, env=f'{RT}=1'), f'--device {D0}'),
    (config(D2, D1, env=f'{RT}=0'), f'{RT}=1'),
    (config(D1, D2, env=f'{RT}=1'), None),
    (config(D0, D2, env=f'{RT}=1'), None),
    (config(f'{D1}:{D3}', f'{D2}:{D0}', env=f'{RT}=1'), None),
    (config(f'/dev/vdavinci100:{D0}', D1, D2, env=f'{RT}=0'), f'{RT}=1'),
    (config('/dev/davinci7', D1, D0, env=f'{RT}=1'), None),
    (config(env=f'{ASK}=2,1;{RT}=0'), f'{RT}=1'),
    (config(env=f'{ASK}=2,1;{RT}=1'), None),
    (config(D1, env=f'{RT}='), None),
    (config('/dev/davinci_manager', env=f'{ASK}=;{RT}=-1'), None),
    (config(D1, D2, env=f'{RT}=0', capabilities=ALL_CAPABILITIES), None),
    (config(D1, capabilities=ALL_CAPABILITIES), f'--device {D0}'),
    # It sees all.
    (whole_host(env=f'{RT}=1,2'), f'{RT}=0,2'),
    (whole_host(env=f'{RT}=0,2'), None),
    (whole_host(env=f'{RT}=0, 1'), None),
    (whole_host(env=f'{RT}=9,1'), None),
    (whole_host(env=f'{ASK}=1'), f'{ASK}=0'),
    (whole_host(env=f'{ASK}=0,1,2'), None),
    (whole_host(env=f'{ASK}=1;{RT}=0'), None),
    (whole_host(env=f'{ASK}=0,1,2;{RT}=1'), f'{RT}=0'),
    (whole_host(env=f'{ASK}=1', mounts=['/var/run/docker.sock']), None),
    (whole_host(env=f'{HIP}=1;{CUDA}=1;{HCU}=1'), None),
    (config(mounts=['/dev'], rules=[allow(ASCEND_MAJOR)]), None),
    (config(mounts=['/dev/'], rules=[{'allow': True, 'type': 'c', 'access': 'rwm'}],
            env=f'{RT}=1'), f'{RT}=0'),
    # The nodes are there, but the device cgroup lets it open none, or only its own.
    (config(mounts=['/dev'], env=f'{RT}=1'), None),
    (config(D0, D2, mounts=['/dev'], env=f'{RT}=1'), None),
])
def test_ascend(guard: Guard, content: Json, instead: str | None) -> None:
    check(guard(NPUS, content), instead)


@numbered([
    (config('/dev/kfd', R1), f'--device {R0}'),
    (config('/dev/kfd', R0, C0), None),
    (config('/dev/kfd', C1), None),
    (config(f'{R1}:/gpu'), f'--device {R0}'),
    (config(f'{R0}:{R1}'), None),
    (config(mounts=['/dev/dri/by-path/pci-0000:02:00.0-render']), f'--device {R0}'),
    (config(*DRI), None),
    (config(*DRI[2:]), None),
    (config(R0, R1, R2, env=f'{HIP}=0'), None),
    (config(env=f'{HIP}=1'), None),
    (config(*DRI, env=f'{RT}=1;{ASK}=1'), None),
    (config(env=f'{HCU}=1'), f'{HCU}=0'),
    (config(env='DCU_VISIBLE_DEVICES=2, 1'), 'DCU_VISIBLE_DEVICES=2,0'),
    (config(env=f'{HCU}=0000:02:00.0'), f'{HCU}=0'),
    (config(env=f'{HCU}=hygon.com/hcu=hcu-SN1'), f'{HCU}=0'),
    (config(env=f'{HCU}=hcu-SN0'), None),
    (config(env=f'{HCU}=1,all'), None),
    (config(env=f'{HCU}=1,none'), None),
    (config(env=f'{HCU}=all;{HIP}=1'), f'{HIP}=0'),
    (config(env=f'{HCU}=1,2;{HIP}=1'), None),
    (config(R1, C1, R2, C2, env=f'{HCU}=1,2;{HIP}=0'), f'{HIP}=1'),
    (config(*DRI, env=f'{HCU}=1'), f'{HCU}=0'),
    (config(*DRI, env=f'{HCU}=0,2;{HIP}=1'), None),
    (config(*DRI, env=f'{HIP}=1'), f'{HIP}=0'),
    (config(*DRI, env=f'{HIP}=2,1'), f'{HIP}=2,0'),
    (config(*DRI, env=f'{HIP}=0,-1,1'), None),
    (config(*DRI, env=f'{HIP}=0, 1'), None),
    (config(*DRI, env=f'{HIP}=01'), None),
    (config(*DRI, env=f'{HIP}=0,0,1'), f'{HIP}=0,2'),
    (config(*DRI, env=f'{CUDA}=1'), f'{CUDA}=0'),
    (config(*DRI, env=f'{CUDA}=1;{HIP}=0'), None),
    (config(*DRI, env=f'{CUDA}=1;{HIP}='), None),
    (config(*DRI, env=f'{ROCR}=0, 0x1'), f'{ROCR}=0,2'),
    (config(*DRI, env=f'{ROCR}=0,0,1'), None),
    (config(*DRI, env=f'{ROCR}=1,2;{HIP}=1'), None),
    (config(*DRI, env=f'{ROCR}=2,1;{HIP}=1'), f'{HIP}=0'),
    (config(*DRI, env=f'{ROCR}=1;{HIP}=0'), f'{ROCR}=0'),
    (config(*DRI, env=f'{ROCR}=gpu-AB'), f'{ROCR}=0'),
    (config(*DRI, env=f'{ROCR}=GPU-a'), None),
    (config(*DRI, env=f'{HIP}=GPU-ab00000000000002'), f'{HIP}=0'),
    (config(R1, R2, env=f'{HIP}=1'), None),
    (config(R1, env=f'{HIP}=-1'), None),
    (config(R0, R1, '/dev/dri/renderD140', env=f'{HIP}=1'), None),
    (config(mounts=['/dev/dri'], rules=[allow(226)]), None),
    (config(mounts=['/dev/dri'], rules=[allow(226)], env=f'{HIP}=1'), f'{HIP}=0'),
    (config(mounts=['/dev/dri'], rules=[allow(226, 129)]), f'--device {R0}'),
])
def test_hygon(guard: Guard, content: Json, instead: str | None) -> None:
    check(guard(DCUS, content), instead)


def test_one_card(guard: Guard) -> None:
    assert 'No usable card can take its place' in guard([npu(0, 'no')], config(D0))
    assert not guard([npu(0, 'no')], config(D0, privileged=True))
    assert guard([npu(0, 'no')], config(D0, privileged=True, env=f'{RT}=0'))
    assert guard([dcu(0, 'no')], config('/dev/kfd', R0, C0))
    assert not guard([dcu(0, 'no')], config('/dev/kfd', BMC, R0, C0))


def test_rootless_podman_binds_its_devices_and_has_no_rules(guard: Guard) -> None:
    def rootless(**options: Any) -> Json:
        content = config(engine='podman', **options)
        del content['linux']['resources']
        return content

    assert guard(NPUS, rootless(mounts=[D1], capabilities=['CAP_SYS_ADMIN']))
    assert not guard(NPUS, rootless(mounts=[D0, D1, D2], privileged=True))
    assert guard(NPUS, rootless(mounts=['/dev'], env=f'{RT}=1'))


def test_the_hosts_device_numbers_find_a_node_under_any_name(guard: Guard, host: Host) -> None:
    assert not guard(NPUS, config(f'{D1}:/dev/npu'))
    host.path('dev').mkdir(exist_ok=True)
    try:
        os.mknod(host.path('dev/davinci1'), stat.S_IFCHR, os.makedev(ASCEND_MAJOR, 1))
    except PermissionError:
        # A link to a device that every host has gives it a number too.
        host.path('dev/davinci1').symlink_to('/dev/full')
    content = config(f'{D1}:/dev/npu')
    number = host.path('dev/davinci1').stat().st_rdev
    content['linux']['devices'][0] |= {'major': os.major(number), 'minor': os.minor(number)}
    assert guard(NPUS, content)
    content['linux']['devices'][0] |= {'path': D1, 'major': 1, 'minor': 3}
    assert not guard(NPUS, content)


def test_the_cards_after_one_that_has_gone_move_up(guard: Guard) -> None:
    npus = [gone(npu(0, 'no')), npu(1, index=0), npu(2, 'no', index=1)]
    check(guard(npus, whole_host(env=f'{RT}=0')), None)
    check(guard(npus, whole_host(env=f'{RT}=1')), f'{RT}=0')
    check(guard(npus, config(env=f'{ASK}=0')), f'{ASK}=1')
    check(guard(npus, config(D0)), f'--device {D1}')
    dcus = [gone(dcu(0, 'no')), dcu(1, index=0)]
    check(guard(dcus, config(env=f'{HCU}=0')), None)
    check(guard(dcus, config(R0, R1, env=f'{HIP}=0')), None)
    check(guard(dcus, config(env=f'{HCU}=0000:01:00.0')), f'{HCU}=0')


def test_the_toolkit_counts_by_address_and_hip_as_kfd_does(guard: Guard) -> None:
    dcus = [dcu(0, 'no', index=1), dcu(1, index=0)]
    check(guard(dcus, config(env=f'{HCU}=0')), f'{HCU}=1')
    check(guard(dcus, whole_host(env=f'{HIP}=0')), None)
    check(guard(dcus, config(R0, R1, env=f'{HIP}=1')), f'{HIP}=0')


def test_a_duo_has_two_chips(guard: Guard) -> None:
    duo = [npu(0, 'no'), npu(1, 'no', device='0000:01:00.0', chip=1), npu(2), npu(3)]
    check(guard(duo, config(env=f'{ASK}=0-1')), f'{ASK}=2,3')
    assert 'No usable card' in guard(duo, config(env=f'{ASK}=0-2'))


def test_what_is_not_known_starts(guard: Guard) -> None:
    assert not guard([npu(0, 'unknown')], config(D0))
    assert not guard([npu(0, 'no')], config(D0), mode='observe')
    assert not guard([gone(npu(0, 'no')), gone(npu(1))], whole_host(env=f'{RT}=0'))
    assert not guard([npu(0, 'no'), npu(1, index=0)], whole_host(env=f'{RT}=0'))
    assert not guard([gone(dcu(0, 'no')), gone(dcu(1))], config(R0, R1, env=f'{HIP}=0'))
    assert not guard([dcu(0, 'no'), dcu(1, nodes=[R0])], config(R0))


def test_the_best_spare_is_idle_and_sound(guard: Guard) -> None:
    chips = [npu(0, 'no'), npu(1, jobs=[{'pid': 41}]), npu(2, degraded=True), npu(3, 'unknown'),
             npu(4)]
    assert guard(chips, config(D0)).endswith('instead: --device /dev/davinci4\n')
    assert guard(chips[:4], config(D0)).endswith(
        f'{D2}\nAscend 310P 0000:03:00.0 (npu2) is degraded.\n')
    assert guard(chips[:2], config(D0)).endswith(
        f'{D1}\nAscend 310P 0000:02:00.0 (npu1) already has a job.\n')
    assert f'{RT}=' not in guard(chips, config(D0, D1, env=f'{RT}=0'))
    assert f'Leave out {RT},' in guard(chips, config(D0, D1, env=f'{RT}=0'))


def test_many_failed_chips_make_a_short_message(guard: Guard) -> None:
    refusal = guard([npu(number, 'no', returning=True) for number in range(64)],
                    config(env=f'{ASK}=0-63'))
    assert refusal.count('out of service:') == refusal.count('back in service by itself') == 3
    assert 'In all, 64 of its chips' in refusal


def test_its_language_is_the_locales_or_else_the_alerts(guard: Guard, host: Host) -> None:
    bare = {'LANG': '', 'LC_ALL': ''}
    assert '请改用' in guard(NPUS, config(D1), env=bare | {'LANG': 'zh_CN.UTF-8'})
    assert 'instead' in guard(NPUS, config(D1), env=bare)
    host.write('etc/accelward.conf', '[alerts]\nlanguage = zh_CN\n')
    assert f'请改用 Ascend 310P 0000:01:00.0（npu0）：--device {D0}' in guard(
        NPUS, config(D1), env=bare)
    assert '请改用' in guard(NPUS, config(D1), env=bare | {'LANG': 'C.UTF-8'})
    assert 'instead' in guard(NPUS, config(D1), env=bare | {'LANG': 'en_US.UTF-8'})


def test_a_reason_cannot_write_to_the_terminal(guard: Guard) -> None:
    assert '\x1b' not in guard([npu(0, 'no', reason='fan \x1b[2J%s%n')], config(D0))
