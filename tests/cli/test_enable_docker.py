"""enable docker and enable containerd, and their wrapper as containerd's shim calls it.

tests/vm/test_docker.py has the real engines.
"""
import json
import os
import signal
import subprocess
import time

import pytest

from fixture_host import Program, wait_for
from usable_support import USABLE, npu, write_usable

WRAPPER = '/usr/local/sbin/runc'
ID = 'c0ffee00' * 8
LOST = [npu(0, 'no'), npu(1)]


def program(host, path, text):
    file = host.write(path, f'#!/bin/sh\n{text}\n')
    file.chmod(0o755)
    return file


@pytest.fixture(autouse=True)
def runc(host):
    """Prints its arguments, one a line."""
    return program(host, '/usr/sbin/runc', 'printf "%s\\n" runc "$@"')


def on(ctl):
    return [each['name'] for each in ctl.json('enable')['targets'] if each['on']]


def files(host):
    return {path: path.read_bytes() for path in host.root.rglob('*') if path.is_file()}


class Shim:
    """Calls the wrapper for one container on the first card, whose init is a process of ours."""

    def __init__(self, host, ctl, engine='docker', namespace='moby', node='/dev/davinci0'):
        self.host = host
        self.bundle = host.path(f'/run/containerd/io.containerd.runtime.v2.task/{namespace}/{ID}')
        self.bundle.mkdir(parents=True)
        (self.bundle / 'config.json').write_text(json.dumps(
            {'process': {'env': []}, 'linux': {'devices': [{'path': node, 'type': 'c'}]}}))
        self.record()
        write_usable(host.root, LOST)
        ctl('enable', engine)
        # The wrapper runs accelwardctl on the real host, so this one leads it into the tree.
        self.ctl = program(host, '/ctl', f'exec {" ".join(ctl.command)} "$@"')
        self.wrapper = host.path(WRAPPER)
        self.wrapper.write_text(self.wrapper.read_text().replace(
            os.path.realpath(ctl.command[0]), str(self.ctl)))

    def record(self, policy='no', most=0, ran=False, restarts=0, error='', stopped=False):
        folder = f'/var/lib/docker/containers/{ID}'
        self.host.write(f'{folder}/hostconfig.json', json.dumps(
            {'RestartPolicy': {'Name': policy, 'MaximumRetryCount': most}}))
        return self.host.write(f'{folder}/config.v2.json', json.dumps(
            {'State': {'Running': restarts > 0, 'Restarting': restarts > 0, 'Error': error},
             'RestartCount': restarts, 'HasBeenStartedBefore': ran,
             'HasBeenManuallyStopped': stopped}))

    def call(self, *words, env=None):
        """'ran' if runc got just these arguments, 'refused' or 'held'."""
        words = ['--root', '/run/docker/runtime-runc/moby', '--log', f'{self.bundle}/log.json',
                 '--log-format', 'json', '--systemd-cgroup', *words]
        path = f'{self.wrapper.parent}:{self.host.path("/usr/sbin")}:/usr/bin'
        done = Program(self.wrapper)(*words, status=None, env={'PATH': path, **(env or {})})
        assert done.stderr == ''
        if done.stdout:
            assert (done.returncode, done.stdout.splitlines()) == (0, ['runc', *words])
            return 'ran'
        return {0: 'held', 1: 'refused'}[done.returncode]

    def create(self, **options):
        return self.call('create', '--bundle', str(self.bundle), '--pid-file',
                         f'{self.bundle}/init.pid', ID, **options)

    def start(self, init, **options):
        (self.bundle / 'init.pid').write_text(str(init.pid))
        self.host.path(f'/proc/{init.pid}').symlink_to(f'/proc/{init.pid}')
        return self.call('start', ID, **options)

    def error(self):
        entry = json.loads((self.bundle / 'log.json').read_text().splitlines()[-1])
        assert entry['level'] == 'error'
        return entry['msg']


@pytest.fixture
def shim(host, ctl):
    return Shim(host, ctl)


@pytest.fixture
def init():
    with subprocess.Popen(['sleep', '60'], stderr=subprocess.PIPE, encoding='utf-8') as process:
        yield process
        process.kill()


def test_the_engines_share_one_file_and_the_last_takes_it_away(host, ctl):
    host.write('/etc/docker/daemon.json', '{ "data-root": "/data" }\n')
    before = files(host)
    for engine in ('docker', 'containerd', 'docker'):
        assert WRAPPER in ctl('enable', engine).stdout
    assert on(ctl) == ['docker', 'containerd']
    assert files(host) == before | {host.path(WRAPPER): host.path(WRAPPER).read_bytes()}
    ctl('disable', 'docker')
    assert on(ctl) == ['containerd']
    ctl('disable', 'all')
    assert files(host) == before
    assert ctl('disable', 'all').stdout == ''


@pytest.mark.parametrize('arguments, message', [
    (['enable', 'dokcer'], 'the targets are: docker, containerd'),
    (['enable', 'docker', 'podman'], 'unexpected argument "podman"'),
    (['disable'], 'name a target, or all'),
])
def test_a_mistake_is_named(ctl, arguments, message):
    assert message in ctl(*arguments, status=2).stderr
    assert on(ctl) == []


def test_a_real_runc_in_the_wrappers_place_is_left_alone(host, ctl):
    host.write(WRAPPER, b'\x7fELF')
    assert 'move it to /usr/local/bin' in ctl('enable', 'docker', status=2).stderr
    ctl('disable', 'all')
    assert host.path(WRAPPER).read_bytes() == b'\x7fELF'


@pytest.mark.parametrize('mode', [0o775, 0o2755])
def test_no_wrapper_goes_where_huaweis_runtime_would_reject_it(host, ctl, mode):
    host.path('/usr/local/sbin').mkdir(parents=True)
    host.path('/usr/local').chmod(mode)
    assert '/usr/local: ' in ctl('enable', 'docker', status=2).stderr
    assert on(ctl) == []


def test_it_is_not_enabled_where_it_would_guard_nothing(host, ctl, runc):
    def containerd(pid, path):
        host.write(f'/proc/{pid}/comm', 'containerd\n')
        host.write(f'/proc/{pid}/environ', f'LANG=C\0PATH={path}\0')

    program(host, '/opt/kube/bin/runc', '')
    containerd(7, '/opt/kube/bin:/usr/local/sbin:/usr/sbin')
    assert 'pid 7 is not covered' in ctl('enable', 'docker', status=2).stdout
    containerd(8, '/usr/local/sbin:/usr/sbin')
    assert 'pid 7 is not covered' in ctl('enable', 'docker').stdout
    ctl('disable', 'docker')
    for pid in (7, 8):
        host.path(f'/proc/{pid}/comm').unlink()
    runc.unlink()
    assert 'found no runc' in ctl('enable', 'docker', status=2).stderr


def test_runtimes_that_may_miss_the_wrapper_are_named(host, ctl):
    def notes():
        return ' '.join(ctl.json('enable', 'docker')['notes'][1:])

    runtimes = {'ascend': {'path': '/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime'},
                'hcu': {'path': 'hcu-container-runtime'}, 'direct': {'path': '/usr/sbin/runc'}}
    host.write('/etc/docker/daemon.json', json.dumps({'runtimes': runtimes}))
    assert notes() == 'The runtime "direct" is not covered, unless it looks for runc in PATH.'
    host.write('/run/docker.pid', '9')
    host.write('/proc/9/cmdline', 'dockerd\0--add-runtime\0c=/bin/crun\0--config-file=/d.json\0')
    host.write('/d.json', '{\n"debug": true,\n}')
    assert 'runtime "c" is not covered' in notes()
    assert '/d.json is not JSON at line 3' in notes()
    assert on(ctl) == ['docker']


def test_docker_runc_is_wrapped_too_and_may_go_in_an_upgrade(host, ctl):
    old = program(host, '/usr/bin/docker-runc', 'echo old')
    ctl('enable', 'docker')
    wrapper = Program(host.path('/usr/local/sbin/docker-runc'))
    path = ':'.join(str(host.path(f'/usr/{each}')) for each in ('local/sbin', 'sbin', 'bin'))
    assert wrapper('list', env={'PATH': path}).stdout == 'old\n'
    old.unlink()
    assert wrapper('list', env={'PATH': path}).stdout == 'runc\nlist\n'
    ctl('disable', 'docker')
    assert list(host.path('/usr/local/sbin').iterdir()) == []


def test_a_start_on_a_lost_card_is_refused_through_runcs_log(host, shim):
    assert shim.create() == 'refused'
    assert shim.error().startswith('accelward: ')
    assert 'npu0' in shim.error() and 'davinci1' in shim.error()
    assert shim.call('exec', '--process', 'a b', ID, 'create', '*', '') == 'ran'
    write_usable(host.root, [npu(0), npu(1, 'no')])
    assert shim.create() == 'ran'


@pytest.mark.parametrize('engine, namespace, outcome', [
    ('docker', 'k8s.io', 'ran'), ('containerd', 'k8s.io', 'refused'), ('containerd', 'moby', 'ran'),
])
def test_only_the_engine_that_is_enabled_is_guarded(host, ctl, engine, namespace, outcome):
    assert Shim(host, ctl, engine, namespace).create() == outcome


@pytest.mark.parametrize('harm', [
    lambda shim: shim.ctl.unlink(),
    lambda shim: shim.ctl.write_text('#!/bin/sh\nkill -KILL $$\n'),
    lambda shim: shim.ctl.write_text('#!/bin/sh\necho cannot load >&2; exit 1\n'),
    lambda shim: shim.host.write(USABLE, '{"format": 1, "chi'),
    lambda shim: write_usable(shim.host.root, LOST, current=False),
    lambda shim: write_usable(shim.host.root, LOST, mode='observe'),
    lambda shim: shim.record().write_text(''),
    lambda shim: (shim.bundle / 'log.json').mkdir(),
], ids='missing killed failing damaged stopped observe no-record no-log'.split())
def test_runc_runs_whatever_goes_wrong(shim, harm):
    harm(shim)
    assert shim.create() == 'ran'


@pytest.mark.parametrize('record, returning, outcome', [
    ({'policy': 'always'}, False, 'refused'),
    ({'ran': True}, True, 'refused'),
    ({'policy': 'always'}, True, 'held'),
    ({'policy': 'unless-stopped', 'ran': True}, False, 'held'),
    ({'policy': 'on-failure', 'ran': True, 'restarts': 9}, False, 'held'),
    ({'policy': 'on-failure', 'most': 3, 'ran': True, 'restarts': 2}, False, 'held'),
    ({'policy': 'on-failure', 'most': 3, 'ran': True, 'restarts': 3}, False, 'ran'),
])
def test_no_restart_policy_is_ended(host, shim, init, record, returning, outcome):
    shim.record(**record)
    write_usable(host.root, [npu(0, 'no', returning=returning)])
    assert ('refused' if shim.create() == 'refused' else shim.start(init)) == outcome


@pytest.mark.parametrize('release', [
    lambda host, ctl: write_usable(host.root, [npu(0)]),
    lambda host, ctl: write_usable(host.root, LOST, mode='observe'),
    lambda host, ctl: ctl('disable', 'docker'),
], ids=['back', 'observe', 'disabled'])
def test_a_held_container_is_told_why_and_ended_for_its_restart(host, ctl, shim, init, release):
    shim.record('always', ran=True)
    assert shim.start(init) == 'held'
    assert 'Docker will restart it' in init.stderr.readline()
    assert 'npu0' in init.stderr.readline()
    release(host, ctl)
    assert wait_for(init.poll, 'the end of the init') == -signal.SIGKILL


def test_it_stays_held_when_the_cards_ids_go_and_when_the_daemon_is_late(host, shim, init):
    shim.record('always', ran=True)
    assert shim.start(init, env={'LC_ALL': 'zh_CN.UTF-8'}) == 'held'
    assert '重启' in init.stderr.readline()
    time.sleep(0.6)
    write_usable(host.root, [npu(0, 'no', physical_id=None, index=None, nodes=[])])
    time.sleep(0.7)
    write_usable(host.root, LOST, current=False)
    time.sleep(0.7)
    assert init.poll() is None


def waiters(host):
    return subprocess.run(['pgrep', '-f', f'{host.root}( runtime|/usr/sbin/docker)'],
                          stdout=subprocess.PIPE).stdout.split()


@pytest.mark.parametrize('record, started', [
    ({'error': 'no such file'}, True),
    ({'error': 'no such file', 'stopped': True}, False),
    ({'error': 'no such file', 'restarts': 1}, False),
    ({}, False),
])
def test_a_restart_that_failed_during_our_reset_is_made_up_for(host, shim, record, started):
    calls = host.write('/calls')
    program(host, '/usr/sbin/docker', f'echo "$@" >>{calls}')
    write_usable(host.root, [npu(0, 'no', returning=True)])
    shim.record('always', ran=True)
    assert shim.call('delete', ID) == 'ran'
    assert waiters(host)
    shim.record('always', ran=True, **record)
    write_usable(host.root, [npu(0)])
    wait_for(lambda: calls.read_text() or not started and not waiters(host), 'the waiter')
    assert calls.read_text() == (f'start -- {ID}\n' if started else '')


def test_doctor_advises_it_only_where_there_is_an_engine(host, ctl):
    def findings():
        return [(each['result'], each.get('fix')) for each in ctl.json('doctor')['findings']
                if each['check'] == 'containers']

    assert findings() == []
    program(host, '/usr/sbin/dockerd', '')
    [(result, fix)] = findings()
    assert result == 'gap' and 'sudo accelwardctl enable docker' in fix
    ctl('enable', 'docker')
    assert findings() == [('ok', None)]
