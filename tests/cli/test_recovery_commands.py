"""reset and maintenance, against the real daemon over a fixture tree."""
import json

import pytest

from fixture_host import wait_for
from published import NPU

WINDOW = '/var/lib/accelward/maintenance.json'


def words(text):
    return ' '.join(text.split())


def test_reset_needs_the_daemon(ctl, host):
    host.add_card(NPU)
    assert 'the daemon is not running' in words(ctl('reset', NPU, status=2).stderr)
    assert 'name the card' in ctl('reset', status=2).stderr


def test_nothing_in_a_copied_tree_is_reset(ctl, host, daemon):
    host.add_card(NPU)
    daemon()
    answer = ctl.json('reset', '--force', NPU, status=2)
    assert (answer['ok'], answer['device']) == (False, NPU)
    assert 'was not reset' in answer['message']
    assert not host.path('/var/lib/accelward/budgets.json').exists()


def test_maintenance_set_without_the_daemon_holds_from_its_start(ctl, host, daemon):
    host.add_card(NPU)
    assert ctl.json('maintenance') == {'on': False}
    reason = '固件 "update"\x1b[2J'
    answer = ctl.json('maintenance', 'on', '--for', '2h', '--reason', reason)
    assert 'next start' in answer['message']
    assert ctl.json('maintenance')['reason'] == '固件 "update"?[2J'
    daemon()
    wait_for(lambda: ctl.json('status', status=None)['running'], 'the daemon')
    status = ctl.json('status')
    assert status['maintenance']['until'] == json.loads(host.path(WINDOW).read_text())['until']
    assert status['coverage']['memory'] == {'state': 'none', 'reason': 'suspended for maintenance'}
    assert not status['probes']
    assert 'Maintenance is on until' in ctl('status').stdout
    assert 'maintenance is on' in words(ctl('reset', NPU, status=2).stderr)
    assert ctl.json('maintenance', 'off')['on'] is False
    assert 'maintenance' not in ctl.json('status') and not host.path(WINDOW).exists()


@pytest.mark.parametrize('arguments, error', [
    (['on', '--for', '120'], 'not a time with its unit'),
    (['on', '--for', '30d'], 'not between 1s and 7d'),
    (['on', '--for', '-1h'], 'not a time'),
    (['on', '--reason', 'x' * 200], 'longer than 127 bytes'),
    (['off', '--for', '1h'], 'go with maintenance on'),
    (['start'], 'takes on or off'),
    (['on', '0000:77:00.0'], 'no card is called'),
    (['on', '../x'], 'no card is called'),
])
def test_a_bad_maintenance_request_changes_nothing(ctl, host, arguments, error):
    assert error in words(ctl('maintenance', *arguments, status=2).stderr)
    assert not list(host.path('/var/lib').glob('accelward/maintenance*'))


def test_a_damaged_window_does_not_suspend_the_daemon(ctl, host, daemon):
    host.write(WINDOW, '{"format": 1, "until"')
    log = daemon().log
    wait_for(lambda: 'Maintenance is off, since' in log.read_text(), 'the warning')
    assert ctl.json('maintenance') == {'on': False}


def test_without_dcmi_a_chip_is_named_after_its_node(ctl, host, daemon):
    host.write(host.add_card(NPU) + '/devdrv_sysfs_bdf_to_devid', '01:00.0 ---> 3\n')
    daemon()
    wait_for(lambda: ctl('status', 'davinci3', status=None).returncode == 0, 'its name')
    assert 'no card is called "3"' in ctl('status', '3', status=2).stderr


def test_advice_for_an_amdgpu_log_names_the_driver(ctl):
    for line in 'qcm fence wait loop timeout expired', 'PCIe link lost':
        found = ctl.json('diagnose', input=f'amdgpu 0000:43:00.0: amdgpu: {line}\n', status=1)
        assert 'amdgpu driver' in found['incidents'][0]['advice'][0]
