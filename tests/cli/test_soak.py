"""accelwardctl soak beside a daemon, with programs as the load. tests/vm has the servers."""
import json
import os
import pathlib
import signal
import subprocess

import pytest

from chinese import ZH, assert_chinese
from fixture_host import DCU, as_nobody, wait_for
from test_server_probe import KEY, server  # noqa: F401

CARD, OTHER = '0000:01:00.0', '0000:02:00.0'
CHIPS = [f'chip 6.0 {CARD} 0', f'chip 7.0 {OTHER} 1', 'temperature * 40', 'power * 150', 'busy * 0']
LOG = '/var/lib/accelward/soaks/current.jsonl'


@pytest.fixture
def running(host, ctl, daemon, monkeypatch):
    host.add_card(CARD)
    host.add_card(OTHER)
    host.add_dcmi(monkeypatch, *CHIPS)
    process = daemon()
    wait_for(lambda: all('temperature' in card for card in ctl.json('status')['cards']),
             'the readings')
    return process


def script(host, path, text):
    host.write(path, f'#!/bin/sh\n{text}\n').chmod(0o755)
    return host.path(path)


def is_alive(pid):
    return pathlib.Path(f'/proc/{pid}').exists()


class Stubborn:
    """A soak whose load ignores SIGTERM, and has a grandchild that left its session and parent."""

    def __init__(self, host, ctl):
        pids = host.path('/pids')
        load = script(host, '/load', f"""trap '' TERM
            cp {host.path(LOG)} {host.path('/seen')}
            (setsid sh -c 'echo $$ >>{pids}; exec sleep 600' &)
            echo $$ >>{pids}; exec sleep 600""")
        self.process = ctl.start('soak', '--yes', '--json', '--time', '20s', '--load', load,
                                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.pids = wait_for(lambda: pids.exists() and len(found := pids.read_text().split()) == 2
                             and found, 'the load')

    def report(self, status):
        output = self.process.communicate(timeout=120)[0]
        assert self.process.returncode == status, output
        assert not any(map(is_alive, self.pids))
        return json.loads(output)


def test_ctrl_c_leaves_no_load_and_the_phase_was_on_disk_first(host, ctl, running):
    soak = Stubborn(host, ctl)
    assert 'another soak is running' in ctl('soak', '-y', '--load', 'true', status=2).stderr
    assert ctl.json('soak', '--last', status=3)['summary'] == 'The soak has not ended yet.'
    soak.process.send_signal(signal.SIGINT)
    assert soak.report(3)['summary'].endswith('heat phase: it was interrupted.')
    phases = [line for line in map(json.loads, host.path('/seen').read_text().splitlines())
              if line['type'] == 'phase']
    assert (phases[-1]['phase'], phases[-1]['end']) == ('heat', 'open')
    assert ctl.json('incidents')['incidents'][-1]['kind'] == 'soak'
    with as_nobody(ctl) as nobody:
        assert 'only root' in nobody('soak', '--last', status=2).stderr


def test_a_soak_that_is_killed_leaves_no_load_and_is_no_crash(host, ctl, running):
    soak = Stubborn(host, ctl)
    soak.process.kill()
    soak.process.communicate()
    wait_for(lambda: not any(map(is_alive, soak.pids)), 'the load to end')
    wait_for(lambda: not host.path(LOG).exists(), 'the daemon to notice')
    assert "own process was killed" in ctl.json('soak', '--last', status=3)['summary']


def test_the_heat_of_any_card_stops_it(host, ctl, running):
    soak = Stubborn(host, ctl)
    host.set_dcmi(*CHIPS, 'temperature 7.0 90')
    report = soak.report(1)
    assert (report['cause'], report['device']) == ('heat', OTHER)


def test_a_power_fault_that_the_card_reported_before_is_not_ruled_out(host, ctl, running):
    host.set_dcmi(*CHIPS, 'mcu_codes 7 7593')
    wait_for(lambda: ctl.json('status')['cards'][1]['state'] == 'degraded', 'the code')
    report = ctl.json('soak', '-y', '--time', '20s', '--load', 'false', status=1)
    assert (report['cause'], report['device'], report['proven']) == ('power', OTHER, False)


def test_it_stops_when_the_daemon_does(host, ctl, running):
    soak = Stubborn(host, ctl)
    running.terminate()
    assert 'the daemon is not running' in soak.report(3)['summary']


def test_a_load_that_nobody_watches_ends_by_itself(host, ctl, running):
    soak = Stubborn(host, ctl)
    soak.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: not any(map(is_alive, soak.pids)), 'the load to end')
    soak.process.send_signal(signal.SIGCONT)
    assert 'the soak itself was held up' in soak.report(3)['summary']


def test_the_vendors_tool_is_the_load_where_it_is_installed(host, ctl, running):
    assert 'ascend-dmi is not installed' in ctl('soak', '-y', status=2).stderr
    calls = host.path('/calls')
    script(host, '/usr/local/Ascend/toolbox/latest/Ascend-DMI/bin/ascend-dmi',
           f'echo "$*" >>{calls}; echo "libascendcl.so: cannot open shared object file"; exit 127')
    report = ctl.json('soak', '-y', '--time', '20s', 'npu7', status=3)
    assert calls.read_text().splitlines() == ['--bw -t h2d -q -d 1', '-f -t fp16 --et 80 -q -d 1']
    assert [phase['result'] for phase in report['phases']] == \
        ['pass', 'skipped', 'skipped', 'unreached', 'skipped', 'skipped']
    assert report['failures'][0]['text'].startswith('libascendcl.so')
    assert 'libascendcl' not in json.dumps(ctl.json('incidents'))


def test_the_tools_number_follows_the_physical_ids_and_not_the_addresses(host, ctl, daemon,
                                                                         monkeypatch):
    host.add_card(CARD)
    host.add_card(OTHER)
    host.add_dcmi(monkeypatch, f'chip 6.0 {CARD} 5', f'chip 7.0 {OTHER} 2', *CHIPS[2:])
    script(host, '/usr/local/Ascend/toolbox/latest/Ascend-DMI/bin/ascend-dmi',
           f'echo "$*" >>{host.path("/calls")}; exit 1')
    daemon()
    wait_for(lambda: all('temperature' in card for card in ctl.json('status')['cards']),
             'the readings')
    ctl('soak', '-y', '--time', '20s', OTHER, status=3)
    assert [call[-4:] for call in host.path('/calls').read_text().splitlines()] == ['-d 0'] * 2


def test_a_tool_that_loads_every_dcu_is_not_run_for_one(host, ctl, daemon):
    host.add_card(CARD, DCU)
    host.add_card(OTHER, DCU)
    script(host, '/opt/hyhal/bin/dcgmi', 'exit 1')
    daemon()
    assert 'dcgmi cannot be kept off the other cards' in ctl('soak', CARD, status=2).stderr
    assert 'dcgmi' in ctl('soak', status=2).stderr.splitlines()[1]


def test_a_key_is_read_as_editors_save_it_and_shown_nowhere(ctl, running, tmp_path,
                                                            server):  # noqa: F811
    def ask(content):
        (tmp_path / 'key').write_bytes(content)
        server.keys.clear()
        said = ctl('soak', '--server', server.url, '--key-file', tmp_path / 'key', status=2).stderr
        assert KEY not in said
        return said

    for content in KEY.encode(), f' {KEY}\r\n\r\n'.encode('utf-8-sig'):
        assert 'qwen' in ask(content) and server.keys == {f'Bearer {KEY}'}
    assert 'not in UTF-8' in ask(KEY.encode('utf-16-le')) and not server.keys
    assert 'the key alone' in ask(b'\n')
    assert not server.requests


def test_it_asks_first_and_refuses_what_it_cannot_do(host, ctl, running):
    load = script(host, '/load', f'touch {host.path("/ran")}')
    for answer in '', 'n\n', '\n', 'yesterday\n':
        said = ctl('soak', '--load', load, input=answer, status=2).stderr
        assert 'It may crash this host' in said and 'no soak was started' in said
    assert_chinese(ctl('soak', '--load', load, status=2, env=ZH).stderr)
    for arguments, message in {
        ('--load', f'{load}; true'): 'no shell', ('--load', f'true $({load})'): 'no shell',
        ('--load', '"a'): 'not closed', ('--load', ' '): 'empty',
        ('--load', load, '--time', '1s'): '--time', ('--load', load, '--tokens', '99'): '--server',
        ('--load', load, '--server', 'x'): 'not both', ('--load', load, 'npu9'): 'no card is',
        ('--load', load, '--html', '/none/x.html'): '/none', ('--last',): 'no soak is on record',
        ('--server', 'x', '--tokens', '1e9'): '--tokens takes', ('--server', 'x') * 17: 'at most',
    }.items():
        assert message in ctl('soak', '-y', *arguments, status=2).stderr
    ctl('maintenance', 'on')
    assert 'during maintenance' in ctl('soak', '-y', '--load', load, status=2).stderr
    running.terminate()
    running.wait()
    assert "needs the daemon's readings" in ctl('soak', '-y', '--load', load, status=2).stderr
    assert not os.path.exists(host.path('/ran')) and not host.path(LOG).exists()
