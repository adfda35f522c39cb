"""accelwardctl guard lets a container start whatever goes wrong. Each test spoils a refusal."""
import json
import os
import signal
import subprocess
from pathlib import Path
from typing import Any

import pytest

from fixture_host import PATIENCE, Host, Program, wait_for
from guard_support import config, state, write_bundle
from usable_support import USABLE, npu, write_usable

STATE = state('/run/bundle')
CONFIG = 'run/bundle/config.json'
LIMIT = 4 << 20


@pytest.fixture(autouse=True)
def refusal(host: Host, ctl: Program) -> None:
    write_usable(host.root, [npu(0, 'no')])
    write_bundle(host.path('run/bundle'), config('/dev/davinci0'))
    assert ctl.json('guard', input=STATE, status=1) == {'refused': True, 'returning': False}


def error_of(ctl: Program, **options: Any) -> str:
    result = ctl('guard', '--json', **options)
    assert not result.stderr
    return json.loads(result.stdout).get('error', '')


def test_a_bundle_may_be_outside_the_root(ctl: Program, tmp_path: Path) -> None:
    write_bundle(tmp_path / 'outside', config('/dev/davinci0'))
    ctl('guard', input=state(tmp_path / 'outside'), status=1)
    ctl('guard', input=state('outside'), cwd=tmp_path, status=1)
    ctl('guard', input=json.dumps({'bundlePath': '/run/bundle'}), status=1)


def test_a_list_that_is_stale_damaged_or_missing(host: Host, ctl: Program) -> None:
    path = host.path(USABLE)
    whole = json.loads(path.read_text())
    whole['writer']['monotonic_ms'] -= 60_000
    for text in (json.dumps(whole), path.read_text()[:-9], '[]', '{"format": 2}'):
        path.write_text(text)
        assert not ctl('guard', input=STATE).stderr
    path.unlink()
    assert 'No such file' in error_of(ctl, input=STATE)


def test_bad_states(ctl: Program) -> None:
    for text in ('', STATE[:-1], STATE + STATE, '[]', '{"bundle": 7}', '{"bundle": ""}',
                 '[' * 100_000, state('/nowhere'), state('/' + 'x' * 9000),
                 state('/run/bundle', 'stopped'), STATE + ' ' * LIMIT):
        assert error_of(ctl, input=text), text[:80]


def test_bad_configs(host: Host, ctl: Program) -> None:
    path = host.path(CONFIG)
    whole = path.read_bytes()
    for content in (b'', whole[:-1], b'\xff' + whole, whole + b' ' * LIMIT):
        path.write_bytes(content)
        assert error_of(ctl, input=STATE)
    path.write_text('{"process": {"env": [1, null]}, "linux": {"devices": [[], {"major": 1e99}]},'
                    ' "mounts": {"a": 1}}')
    assert not error_of(ctl, input=STATE)
    path.unlink()
    os.mkfifo(path)
    assert error_of(ctl, input=STATE) == 'Invalid argument'


def test_input_that_never_ends(ctl: Program) -> None:
    with open('/dev/zero', 'rb') as zeros:
        assert error_of(ctl, stdin=zeros) == 'File too large'
    assert error_of(ctl, preexec_fn=lambda: os.close(0))


def test_a_file_that_hangs(host: Host, ctl: Program) -> None:
    host.path(USABLE).unlink()
    os.mkfifo(host.path(USABLE))
    assert 'timed out' in error_of(ctl, input=STATE)


def test_bad_arguments(ctl: Program) -> None:
    for arguments in (['--nonsense'], ['prestart'], ['--root'], ['--root', '/nowhere']):
        assert ctl('guard', *arguments, input=STATE).stderr.startswith('accelwardctl: ')


@pytest.mark.parametrize('victim, number', [('child', signal.SIGKILL), ('child', signal.SIGSTOP),
                                            ('parent', signal.SIGSEGV)])
def test_a_crash_or_a_hang_of_its_own(ctl: Program, victim: str, number: int) -> None:
    """Its input is left open, so that it is still at work."""
    with ctl.start('guard', stdin=subprocess.PIPE, stderr=subprocess.PIPE) as guard:
        children = Path(f'/proc/{guard.pid}/task/{guard.pid}/children')
        wait_for(children.read_text, 'the child')
        os.kill(int(children.read_text()) if victim == 'child' else guard.pid, number)
        assert guard.wait(PATIENCE) == 0
        assert guard.stderr.read() == b''
