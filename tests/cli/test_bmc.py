"""The BMC's readings in each output. A script replays what ipmitool printed in a guest."""
import os
import signal
import time
from pathlib import Path

import pytest

from chinese import ZH, assert_chinese
from exposition import Metrics
from fixture_host import DCU, wait_for
from fixture_recorder import INPUT_LOST, WORKS, Recording
from many_dcus import drop
from test_bundle import unpack

SAVED = Path(__file__).parent / 'bmc'
CARD = '0000:03:00.0'
QUICK = '[cards]\nsample_interval = 100ms\n'
LOST = 'supply "PS2 Status" has lost its input'


def add_bmc(host, reading=f'cat {SAVED}/readings', config=QUICK):
    """Returns a function that lists the tool's runs."""
    log = host.write('/runs')
    host.write('/dev/ipmi0')
    host.write('/etc/accelward.conf', config)
    host.write('/usr/bin/ipmitool', f'#!/bin/sh\necho "$*" >>{log}\n'
               f'if [ "$4" = dump ]; then cp {SAVED}/records "$5"; else {reading}; fi\n'
               ).chmod(0o755)
    return lambda: log.read_text().splitlines()


def add_card(host, busy):
    folder = host.add_card(CARD, DCU)
    host.write(f'{folder}/gpu_busy_percent', f'{busy}\n')
    return folder


def wait_reason(ctl, text):
    wait_for(lambda: text in ctl.json('status', status=None)['coverage']['bmc']['reason'], text)


def finding(ctl):
    [found] = [each for each in ctl.json('doctor')['findings'] if each['check'] == 'bmc']
    return found


def test_the_readings_are_in_the_status_the_metrics_and_the_bundle(host, daemon, ctl, tmp_path):
    add_card(host, 0)
    runs = add_bmc(host)
    daemon()
    wait_reason(ctl, 'are read')
    assert all(run.startswith('-I open ') for run in runs())
    rows = [' '.join(line.split()) for line in ctl('status', status=None).stdout.splitlines()]
    assert 'BMC inlet 24 °C, fans at 9000 rpm, host power 240 W, 1 supply ok' in rows
    assert f'BMC {LOST}' in rows and not any('FAN2' in row for row in rows)
    assert '电源“PS2 Status”输入丢失' in ctl('status', status=None, env=ZH).stdout
    metrics = Metrics(ctl('metrics').stdout)
    assert metrics('bmc_inlet_temperature_celsius') == 24 and metrics('bmc_power_watts') == 240
    assert metrics.all('bmc_fan_speed_rpm') == [({'fan': f'FAN{n} Speed'}, 9000) for n in (1, 3, 4)]
    assert metrics.all('bmc_supply_failed') == [({'supply': 'PS1 Status'}, 0),
                                                ({'supply': 'PS2 Status'}, 1)]
    files = unpack(tmp_path / ctl.json('bundle', cwd=tmp_path)['archive'])
    assert files['bmc.txt'] == (SAVED / 'readings').read_text() and LOST in files['summary.txt']
    assert finding(ctl)['result'] == 'ok' and not ctl.json('incidents')['incidents']


def test_old_readings_leave_the_metrics_and_fans_of_one_name_stay_apart(ctl, published):
    fans = [{'name': 'Fan', 'speed': speed, 'unit': 'percent', 'failed': False}
            for speed in (30, 50)]
    published.status['bmc'] = {'age': 1, 'fans': fans}
    published.write()
    assert Metrics(ctl('metrics').stdout).all('bmc_fan_speed_ratio') == [
        ({'fan': 'Fan'}, 0.3), ({'fan': 'Fan #2'}, 0.5)]
    published.status['bmc']['age'] = 400
    published.write()
    metrics = Metrics(ctl('metrics').stdout)
    assert metrics('bmc_reading_age_seconds') >= 400 and not metrics.all('bmc_fan_speed_ratio')
    assert 'fans at 40% (7 min earlier)' in ctl('status').stdout


@pytest.mark.parametrize('spoil, reason, fix', [
    (lambda host: host.path('/dev/ipmi0').unlink(), 'there is no /dev/ipmi0', 'modprobe'),
    (lambda host: host.path('/usr/bin/ipmitool').unlink(), 'not installed', 'install'),
    (lambda host: host.path('/usr/bin/ipmitool').chmod(0o777), 'others than root', 'install'),
    (lambda host: host.write('/etc/accelward.conf', '[bmc]\nread_sensors = off\n'),
     'switched off', ''),
])
def test_what_is_missing_is_stated_and_raises_no_alert(host, daemon, ctl, spoil, reason, fix):
    add_card(host, 90)
    runs = add_bmc(host)
    spoil(host)
    daemon()
    wait_reason(ctl, reason)
    status = ctl.json('status', status=None)
    assert status['coverage']['bmc']['state'] == 'none' and 'bmc' not in status
    assert reason in finding(ctl)['text'] and fix in finding(ctl).get('fix', '')
    assert not status['gaps'] and not ctl.json('incidents')['incidents'] and not runs()


def test_a_resting_host_is_seldom_read_and_a_busy_one_often(host, daemon, ctl):
    folder = add_card(host, 0)
    runs = add_bmc(host, config='[cards]\nsample_interval = 500ms\n')
    daemon()
    wait_reason(ctl, 'are read')
    time.sleep(4)
    assert len(runs()) == 2
    host.write(f'{folder}/gpu_busy_percent', '90\n')
    since = time.monotonic()
    wait_for(lambda: len(runs()) == 4, 'two more readings')
    assert time.monotonic() - since < 50, 'that is as seldom as at rest'
    assert sum('dump' in run for run in runs()) == 1


def test_a_tool_that_outlives_its_daemon_gets_no_company(host, daemon, ctl):
    add_card(host, 90)
    pid = host.path('/pid')
    runs = add_bmc(host, f'[ -e {pid} ] || {{ echo $$ >{pid}; exec sleep 100; }}; '
                         f'cat {SAVED}/readings')
    first = daemon()
    stuck = int(wait_for(lambda: pid.exists() and pid.read_text(), 'the tool'))
    try:
        first.kill()
        first.wait()
        daemon()
        wait_reason(ctl, 'does not answer')
        assert len(runs()) == 2
    finally:
        os.kill(stuck, signal.SIGKILL)
    wait_reason(ctl, 'are read')


def test_an_incident_keeps_what_the_bmc_said_across_a_restart(host, daemon, ctl):
    def incident():
        return next(iter(ctl.json('incidents')['incidents']), {})

    config = host.path(add_card(host, 90)) / 'config'
    alive = config.read_bytes()
    add_bmc(host)
    first = daemon()
    wait_reason(ctl, 'are read')
    drop(host, [CARD])
    before = wait_for(incident, 'the dropout')
    assert f'Power: the BMC says that {LOST}.' in before['suspected']
    assert 9000 in before['bmc']['past']['fan_speed']['values']
    first.kill()
    first.wait()
    host.path('/dev/ipmi0').unlink()
    daemon()
    with open(config, 'r+b') as file:
        file.write(alive)
    wait_for(lambda: incident()['summary'] != before['summary'], 'a new verdict')
    assert (incident()['suspected'], incident()['bmc']) == (before['suspected'], before['bmc'])


def recorded(celsius=lambda share: 60, rpm=lambda share: 4000, supply=lambda share: WORKS,
             until=1):
    recording = Recording()
    for second in range(1, 181):
        recording.second(celsius=celsius(share := second / 180))
        if second % 5 == 0 and share <= until:
            recording.bmc(int(rpm(share)), supply(share))
    return bytes(recording)


def heats(share):
    return 45 + 45 * share


@pytest.mark.parametrize('history, blame, proven, words, advises', [
    (dict(celsius=heats), 'thermal', False, 'to 90 °C and no fan sped up (4000 rpm)', True),
    (dict(celsius=heats, rpm=lambda share: 4000 + 4000 * share), 'thermal', False,
     'and the fans sped up from 4111 rpm to 8000 rpm', False),
    (dict(celsius=heats, rpm=lambda share: 15000), 'thermal', False, 'already fast', False),
    (dict(celsius=heats, until=0.5), 'thermal', False, '1 supply ok (90 s earlier)', False),
    (dict(supply=lambda share: INPUT_LOST), 'power', False, '"PS1" has lost its input', False),
    (dict(celsius=heats, rpm=lambda share: 15000,
          supply=lambda share: INPUT_LOST if share > 0.9 else WORKS), 'power', True,
     'in the last minute the BMC began to say', False),
    ({}, 'unknown', False, 'The BMC read: inlet 24 °C, fans at 4000 rpm, host power 240 W', False),
])
def test_the_postmortem_weighs_fans_and_supplies(ctl, history, blame, proven, words, advises):
    found = ctl.json('postmortem', '-', input=recorded(**history))
    assert (found['blame'], found['proven']) == (blame, proven)
    assert words in ' '.join(found['evidence'] + found['suspected'])
    assert any('fan mode' in line for line in found['advice']) == advises
    assert_chinese(ctl('postmortem', '-', input=recorded(**history), env=ZH).stdout.decode())


def test_the_postmortem_charts_the_readings_up_to_its_end(ctl):
    records = recorded(rpm=lambda share: 4000 if share < 0.2 else 6000, until=0.5)
    values = ctl.json('postmortem', '-', input=records)['bmc']['past']['fan_speed']['values']
    assert values[0] == 4000 and values[-46:] == [6000] + [None] * 45
    text = ctl('postmortem', '-', input=records).stdout.decode()
    rows = [line.split() for line in text.splitlines()]
    assert any(row[:3] == ['Fans,', 'rpm', '4000'] and row[-1] == '6000' for row in rows)
