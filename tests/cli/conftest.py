"""Fixtures for tests that run the sanitised binaries on this machine, over made-up hosts."""
import os
import subprocess

import pytest

from browser import browser  # noqa: F401
from fixture_host import BINARIES, Host, Program, assert_worded
from published import Published


def binary(name):
    path = BINARIES / name
    if not path.exists():
        pytest.fail(f'{path} is missing: run "make unit-build"', pytrace=False)
    return path


@pytest.fixture(autouse=True)
def english(monkeypatch):
    """For what a test starts by other means than a Program, which inherits nothing."""
    for name in [name for name in os.environ if name.startswith(('LANG', 'LC_'))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv('LANG', 'C.UTF-8')


@pytest.fixture
def host(tmp_path):
    """An empty host: a tree that stands for /. What a group can write to would be refused."""
    before = os.umask(0o022)
    yield Host(tmp_path / 'host')
    os.umask(before)


@pytest.fixture
def ctl(host):
    """accelwardctl, on the host: ctl('status').stdout, ctl.json('status')."""
    return Program(binary('accelwardctl'), '--root', host.root)


@pytest.fixture
def published(host):
    """The snapshot of a made-up daemon with three cards."""
    with Published(host) as snapshot:
        yield snapshot


@pytest.fixture
def daemon(host, tmp_path):
    """daemon(*arguments) starts accelwardd on the host, where it can only observe.

    Returns the process once it has published a snapshot. Its .log is the path of its output.
    """
    started = []

    def start(*arguments):
        program = Program(binary('accelwardd'), '--root', host.root)
        log = tmp_path / f'daemon{len(started)}.log'
        with open(log, 'w') as output:
            process = program.start(*arguments, stdout=output, stderr=subprocess.STDOUT)
        process.log = log
        started.append(process)
        host.wait_for_daemon(process)
        return process

    yield start
    for process in started:
        process.terminate()
    for process in started:
        try:
            process.wait(timeout=60)
        finally:
            process.kill()
        assert 'Sanitizer' not in process.log.read_text(errors='replace')
        assert_worded(process.log.read_bytes())
