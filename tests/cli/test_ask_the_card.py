"""What a card says of itself, from DCMI's calls or an export to what an operator reads."""
import json
import time
from pathlib import Path

import pytest

from chinese import ZH, assert_chinese
from fixture_host import wait_for

CARD = '0000:03:00.0'


@pytest.fixture
def dcmi(host, monkeypatch):
    """dcmi(*lines) adds to what the stand-in library says of the one card."""
    lines = [f'chip 1.0 {CARD} 2', f'trace * {host.path("/calls")}']

    def add(*more):
        lines.extend(more)
        host.set_dcmi(*lines)

    host.add_dcmi(monkeypatch, *lines)
    host.add_card(CARD)
    host.write('/proc/svm/task/.none', '')
    host.write('/etc/accelward.conf', '[cards]\nsample_interval = 200ms\nhelper_deadline = 5min\n')
    return add


def card(ctl):
    return ctl.json('status', status=None)['cards'][0]


def wait_reading(ctl, name, value):
    wait_for(lambda: card(ctl).get(name) == value, f'{name} to be {value}')


def flat(text):
    return ' '.join(text.split())


def test_readings_reach_the_status_the_metrics_and_the_recorder(host, dcmi, daemon, ctl):
    dcmi('limits 1 105 115', 'frequency 1 600 1080', 'link_errors 1 700', 'busy 1 100',
         'temperature 1 96')
    daemon()
    wait_reading(ctl, 'link_errors', 700)
    time.sleep(2)
    dcmi('link_errors 1 712')
    wait_reading(ctl, 'link_errors', 712)
    wanted = {'temperature_limit': 105, 'frequency': 600, 'frequency_max': 1080, 'mcu_code': 0}
    assert wanted.items() <= card(ctl).items() and wanted.items() <= card(ctl)['chips'][0].items()
    overview, details = flat(ctl('status').stdout), flat(ctl('status', CARD).stdout)
    assert 'npu1: 600 of 1080 MHz, slowed by heat' in overview
    assert '12 link errors in the last five minutes' in overview
    assert 'limit 105' in details and "712 by the card's own count, 12 in" in details
    assert 'MCU no fault code' in details
    assert_chinese(ctl('status', CARD, env=ZH).stdout.split('\n\n')[-1])
    for line in ('chip_frequency_hertz{%s} 6', 'chip_max_frequency_hertz{%s} 1',
                 'chip_link_errors_total{%s} 712', 'chip_temperature_limit_celsius{%s} 105'):
        assert line % f'device="{CARD}",chip="0"' in ctl('metrics').stdout
    wait_for(lambda: 'slowed to 600 of 1080 MHz' in ctl(
        'postmortem', '--json', host.path('/var/lib/accelward/recorder'), status=None).stdout,
        'the flight recorder to have the clock')
    dcmi('busy 1 0', 'frequency 1 300 1080')
    wait_reading(ctl, 'frequency', 300)
    assert 'slowed by heat' not in ctl('status').stdout


@pytest.mark.parametrize('limits, limit', [('105 115', 105), ('30 20', 90)])
def test_the_setting_is_the_limit_of_a_chip_that_gives_none(host, dcmi, daemon, limits, limit):
    host.write('/etc/accelward.conf', '[warnings]\ntemperature_limit = 90\n')
    dcmi(f'limits 1 {limits}', 'temperature 1 101')
    log = daemon().log
    wait_for(lambda: '101 °C' in log.read_text(), 'the warning')
    assert f'its limit of {limit} °C' in log.read_text()


def test_a_card_that_lacks_every_new_call_is_unknown_and_no_worse(dcmi, daemon, ctl):
    dcmi('mcu 1 absent', 'dcmi_get_device_frequency 1 error -8255',
         'dcmi_get_device_pcie_error_cnt 1 error -8255')
    daemon()
    wait_reading(ctl, 'power', 42.5)
    assert not any(probe['gaps'] for probe in ctl.json('status')['probes']
                   if probe['name'] in ('npu-dcmi', 'npu-mcu'))
    details = flat(ctl('status', CARD).stdout)
    assert all(f'{name} unknown' in details for name in ('Clock', 'Link errors', 'MCU'))
    results = {each['text'].split(' unknown')[0]: each['result']
               for each in ctl.json('doctor')['findings'] if 'not supported' in each['text']}
    assert results == dict.fromkeys(['temperature limit', 'clock', 'maximum clock', 'link errors',
                                     "the MCU's fault codes"], 'unknown')
    assert card(ctl)['state'] == 'ok'


def test_an_mcu_code_alerts_and_ends(dcmi, daemon, ctl):
    log = daemon().log
    wait_reading(ctl, 'mcu_code', 0)
    dcmi('mcu_codes 1 7593')
    [incident] = wait_for(lambda: [each for each in ctl.json('incidents')['incidents']
                                   if each['kind'] == 'device_error'], 'the incident')
    assert (incident['blame'], incident['proven']) == ('power', False)
    assert not incident.get('actions')
    wait_reading(ctl, 'state', 'degraded')
    assert 'MCU its 12 V input is too low' in flat(ctl('status', CARD).stdout)
    assert_chinese(ctl('explain', incident['id'], env=ZH).stdout,
                   quoted=['dcmi_get_device_errorcode_v2'])
    dcmi('mcu_codes 1')
    wait_reading(ctl, 'state', 'ok')
    wait_for(lambda: 'This is over: its 12 V input' in log.read_text(), 'the all-clear')


def test_an_open_incident_keeps_its_readings_across_a_restart(dcmi, daemon, ctl):
    def incident():
        return next((each for each in ctl.json('incidents')['incidents']
                     if each['kind'] == 'device_error'), {})

    dcmi('frequency 1 600 1080', 'mcu_codes 1 7593')
    first = daemon()
    wait_for(incident, 'the incident')
    first.terminate()
    first.wait()
    dcmi('frequency 1 1080 1080', 'mcu_codes 1 7593 7551')
    daemon()
    wait_for(lambda: '7551' in json.dumps(incident()), 'the second code to join it')
    assert (incident()['card']['frequency'], incident()['card']['mcu_code']) == (600, 7593)


@pytest.mark.parametrize('call', ['mcu', 'dcmi_mcu_get_power_info'])
def test_an_mcu_that_hangs_delays_no_reading_of_the_chip(dcmi, daemon, ctl, call):
    def helpers():
        children = Path(f'/proc/{process.pid}/task/{process.pid}/children')
        files = (Path(f'/proc/{pid}/comm') for pid in children.read_text().split())
        return sorted(name for file in files if file.exists()
                      if (name := file.read_text().strip()) in ('aw-npu-dcmi', 'aw-npu-mcu'))

    process = daemon()
    wait_reading(ctl, 'mcu_code', 0)
    dcmi(f'{call} 1 block')
    for celsius in 60, 61, 62:
        dcmi(f'temperature 1 {celsius}')
        wait_reading(ctl, 'temperature', celsius)
    wait_for(lambda: card(ctl)['ages']['power'] >= card(ctl)['ages']['temperature'] + 3,
             'the power alone to age')
    assert len(helpers()) == 2
    assert [probe['state'] for probe in ctl.json('status')['probes']
            if probe['name'] == 'npu-dcmi'] == ['ok']
    assert card(ctl)['state'] == 'ok'


def test_a_lost_card_is_not_asked(host, dcmi, daemon, ctl):
    daemon()
    wait_reading(ctl, 'mcu_code', 0)
    dcmi('heartbeat 1 lost')
    wait_reading(ctl, 'state', 'lost')
    wait_for(lambda: not any('device' in probe for probe in ctl.json('status')['probes']),
             'its readers to stop')
    time.sleep(1)
    calls = host.write('/calls')
    time.sleep(2)
    assert calls.read_text() == ''


def entry(reason, stamp, written='2026-04-09-11:03:40.412007'):
    return (f'[{written}] system exception code [0xA8040001]: ModuleName [AP], '
            f'ExceptionReason [{reason}], TimeStamp [{stamp}-771420].')


@pytest.mark.parametrize('dumped', [False, True])
@pytest.mark.parametrize('reason, blame', [('TSENSOR_EXCEPTION', 'thermal'),
                                           ('PMU_EXCEPTION', 'power'), ('OS_PANIC', 'card')])
def test_diagnose_gives_the_verdict_of_an_exports_black_box(host, ctl, reason, blame, dumped):
    other = 'PMU_EXCEPTION' if blame == 'thermal' else 'TSENSOR_EXCEPTION'
    boxes = '/export/2026-04-09-11-03-40/hisi_logs'
    line = (f'system exception code[0xA8040001]: Device[0], ModuleName[AP], '
            f'ExceptionReason[{reason}], TimeStamp [20260409110233-771420000].'
            if dumped else entry(reason, '20260409110233'))
    host.write(f'{boxes}/device-2/history.log', '\n'.join([
        entry(other, '20260301080000'), '' if dumped else line,
        entry('DEVICE_HBL_EXCEPTION', '20260409110340'), '']))
    host.write(f'{boxes}/device-2/20260409110340-771420/bbox/bbox_info.txt',
               'log info (UTC time):\n' + (line + '\n') * dumped)
    host.write(f'{boxes}/device-3/history.log', entry(other, '20260409110235') + '\n')
    incidents = json.loads(ctl('diagnose', '--json', host.path('/export'),
                               status=None).stdout)['incidents']
    [failure] = [each for each in incidents if 'DEVICE_HBL' in json.dumps(each['events'])]
    assert (failure['blame'], failure['proven']) == (blame, True)
    assert any(line in sentence for sentence in failure['evidence'])
    assert other not in json.dumps(failure) and len(incidents) == 3
