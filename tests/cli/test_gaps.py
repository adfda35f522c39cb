"""A host that accelward cannot see all of never looks healthy."""
import json
import shutil
import signal

import pytest

from exposition import Metrics
from fixture_host import DCU, wait_for

FIRST, SECOND = '0000:01:00.0', '0000:02:00.0'
STATE = '/var/lib/accelward'


def stop(process):
    process.terminate()
    assert process.wait() == 0


def boot(host, number):
    shutil.rmtree(host.path('/run/accelward'), ignore_errors=True)
    host.write('/proc/sys/kernel/random/boot_id', f'{number:08}-2222-3333-4444-555555555555\n')


def incidents(ctl, kind):
    return [each for each in ctl.json('incidents')['incidents'] if each['kind'] == kind]


def lost_areas(ctl):
    return {labels['area'] for labels, value in Metrics(ctl('metrics').stdout).all('coverage_lost')
            if value}


def assert_gap(ctl, area, words):
    [alert] = wait_for(lambda: incidents(ctl, 'coverage_lost'), 'the alert')
    assert words in alert['summary'] and alert['priority'] == 'error' and alert['advice']
    assert words in ctl('check', status=1).stdout and words in ctl('status').stdout
    assert lost_areas(ctl) == {area}


def assert_closed(ctl):
    wait_for(lambda: ctl('check', status=None).returncode == 0, 'check to pass')
    wait_for(lambda: incidents(ctl, 'coverage_lost')[0].get('over'), 'the all-clear')
    assert len(incidents(ctl, 'coverage_lost')) == 1 and not lost_areas(ctl)


def test_cards_beyond_64_are_said_to_be_unwatched(host, daemon, ctl):
    for number in range(80):
        host.add_card(f'{number // 30:04x}:{number % 30 + 1:02x}:00.0', DCU)
    daemon()
    assert_gap(ctl, 'cards', "16 of the host's 80 cards are not watched")


@pytest.mark.parametrize('old, new, why', [('"format":1', '"format":2', 'a later release wrote it'),
                                           ('"cards"', '"car', 'it is damaged')])
def test_a_latch_file_that_cannot_be_read_is_kept_and_alerted(host, daemon, ctl, old, new, why):
    boot(host, 1)
    config = host.path(host.add_card(FIRST, DCU) + '/config')
    host.write('/etc/accelward.conf', '[cards]\npoll_card = on\n')
    healthy, first = config.read_bytes(), daemon()
    config.write_bytes(b'\xff' * 256)
    wait_for(lambda: 'Next: ' in first.log.read_text(), 'the alert')
    stop(first)
    config.write_bytes(healthy)
    latches = host.path('/run/accelward/latches.json')
    latches.write_text(text := latches.read_text().replace(old, new))
    second = daemon()
    assert_gap(ctl, 'state', 'latches.json')
    assert f'latches.json: {why}' in second.log.read_text()
    assert host.path('/run/accelward/latches.json.unread').read_text() == text

    stop(second)
    third = daemon()
    assert_gap(ctl, 'state', 'latches.json')
    host.path('/run/accelward/latches.json.unread').unlink()
    third.send_signal(1)
    assert_closed(ctl)


@pytest.mark.parametrize('name', ['quarantine.json', 'maintenance.json', 'expected.json',
                                  'budgets.json', 'hooks.jsonl', 'resolutions.json'])
def test_each_damaged_state_file_is_a_gap(host, daemon, ctl, name):
    host.add_card(FIRST)
    host.write(f'{STATE}/{name}', '{"format": 1, "ca\n')
    daemon()
    assert_gap(ctl, 'state', name)
    assert any(path.read_text() == '{"format": 1, "ca\n' for path in host.path(STATE).glob(
        f'{name}*'))


def test_ids_of_a_newer_release_are_not_given_again(host, daemon, ctl):
    host.add_card(FIRST)
    host.write(f'{STATE}/incidents.jsonl', json.dumps({'format': 2, 'id': 7}) + '\n')
    first = daemon()
    assert_gap(ctl, 'state', 'a part of the history could not be read')
    assert incidents(ctl, 'coverage_lost')[0]['id'] == 8
    ctl('forget', 'history')
    assert_closed(ctl)
    stop(first)
    daemon()
    assert ctl.json('status')['gaps'] == []


def test_a_card_whose_every_call_fails_is_degraded_until_it_answers(host, daemon, ctl, monkeypatch):
    chips = f'chip 1.0 {FIRST} 0', f'chip 2.0 {SECOND} 1'
    for device in FIRST, SECOND:
        host.add_card(device)
    host.add_dcmi(monkeypatch, *chips)
    host.write('/etc/accelward.conf', '[cards]\nsample_interval = 200ms\n')
    first = daemon()
    wait_for(lambda: all('temperature' in card for card in ctl.json('status')['cards']), 'readings')
    host.set_dcmi(*chips, 'any 1 error -8005')
    assert_gap(ctl, 'vendor', "every call to the vendor's driver or library fails")
    assert [card['state'] for card in ctl.json('status')['cards']] == ['degraded', 'ok']
    first.kill()
    first.wait()
    daemon()
    wait_for(lambda: incidents(ctl, 'daemon_crash'), 'the new daemon to settle')
    assert ctl.json('status')['cards'][0]['state'] == 'degraded'
    host.set_dcmi(*chips)
    assert_closed(ctl)


@pytest.fixture
def one_card_fewer(host, daemon, ctl):
    """The daemon of the second boot."""
    for device in FIRST, SECOND:
        host.add_card(device)
    boot(host, 1)
    stop(daemon())
    host.path(f'/sys/bus/pci/devices/{SECOND}').rename(host.path('/sys/bus/pci/away'))
    boot(host, 2)
    assert f'{SECOND} is missing' in ctl('check', status=2).stdout
    return daemon()


def test_a_missing_card_is_critical_in_every_boot_until_it_returns(one_card_fewer, host, daemon,
                                                                   ctl):
    assert f'CRITICAL: {SECOND} is missing' in ctl('check', status=2).stdout
    assert '1 card missing' in ctl('status').stdout
    assert Metrics(ctl('metrics').stdout).all('cards_missing') == [({}, 1)]
    [alert] = wait_for(lambda: incidents(ctl, 'card_missing'), 'the alert')
    assert alert['priority'] == 'critical' and f'forget {SECOND}' in alert['advice'][0]
    stop(one_card_fewer)
    boot(host, 3)
    third = daemon()
    [_, again] = wait_for(lambda: (found := incidents(ctl, 'card_missing'))[1:] and found, 'more')
    assert (again['device'], again['priority']) == (SECOND, 'critical')
    ctl('check', status=2)
    host.path('/sys/bus/pci/away').rename(host.path(f'/sys/bus/pci/devices/{SECOND}'))
    third.send_signal(1)
    wait_for(lambda: '2 cards ok' in ctl('check', status=None).stdout, 'the card')


@pytest.mark.parametrize('running', [True, False])
def test_a_card_that_is_forgotten_stays_so(one_card_fewer, host, daemon, ctl, running):
    assert 'no missing card is called' in ctl('forget', FIRST, status=2).stderr
    if not running:
        stop(one_card_fewer)
    assert ctl.json('forget', '02:00.0')['ok']
    assert 'missing' not in ctl('check', status=0 if running else 1).stdout
    if running:
        stop(one_card_fewer)
        boot(host, 3)
    log = daemon().log
    if not running:
        wait_for(lambda: 'did not come back' in log.read_text(), 'the post-mortem')
    assert 'none to forget' in ctl('forget', SECOND, status=2).stderr
    assert 'nothing to forget' in ctl('forget', 'module', status=2).stderr


@pytest.mark.parametrize('name, folder', [('module', '/sys/kernel/accelward/cards'),
                                          ('watchdog', '/sys/class/watchdog/watchdog0')])
def test_without_a_daemon_only_what_is_missing_is_forgotten(host, ctl, name, folder):
    expected = host.write(f'{STATE}/expected.json', json.dumps(
        {'format': 1, 'module': True, 'watchdog': True, 'unread_lines': 0, 'cards': []}))
    host.write(f'{folder}/nowayout', '0\n')
    assert 'That is not missing' in ctl('forget', name, status=2).stderr
    assert json.loads(expected.read_text())[name]
    host.path(folder).rename(host.path('/sys/away'))
    assert 'no longer expected' in ctl('forget', name).stdout
    assert not json.loads(expected.read_text())[name]


def test_the_pods_file_has_the_answer_of_check(one_card_fewer, host, ctl):
    line = ctl('check', '--format', 'npd', status=1).stdout
    wait_for(host.path('/run/accelward/check/npd').exists, 'the file')
    assert host.path('/run/accelward/check/npd').read_text() == f'1 {line}'
    ctl('forget', SECOND)
    assert host.path('/run/accelward/check/npd').read_text().startswith('0 1 card ok')
    stop(one_card_fewer)
    assert host.path('/run/accelward/check/npd').read_text() == '2 the daemon is not running\n'


def test_a_card_that_only_the_recorder_knew_is_missing_too(host, daemon, ctl):
    """As after an upgrade from release 0.1.0, and a reboot."""
    for device in FIRST, SECOND:
        host.add_card(device)
    boot(host, 1)
    stop(daemon())
    host.path(f'{STATE}/expected.json').unlink()
    host.path(f'/sys/bus/pci/devices/{SECOND}').unlink()
    boot(host, 2)
    daemon()
    wait_for(lambda: incidents(ctl, 'card_missing'), 'the alert')
    assert f'{SECOND} is missing' in ctl('check', status=2).stdout


def test_what_a_host_never_had_is_shown_and_is_no_warning(host, daemon, ctl):
    host.add_card(FIRST)
    host.write('/sys/devices/system/cpu/nohz_full', '2-7\n')
    host.write('/usr/sbin/kysec_set')
    daemon()
    found = {each['check']: each for each in ctl.json('doctor')['findings']}
    assert 'CPUs 2-7' in found['stalls']['text'] and 'kysec_set' in found['kysec']['fix']
    assert found['module']['result'] == 'gap' and ctl('check').stdout.startswith('ACCELWARD OK')


def test_an_answer_that_cannot_be_replaced_ages(host, daemon):
    host.add_card('0000:03:00.0')
    process = daemon()
    file, pulse = host.path('/run/accelward/check/npd'), host.path('/run/accelward/pulse')
    wait_for(lambda: pulse.exists() and file.read_text().startswith('0 '), 'the answer')
    host.path('/run/accelward/check/npd.new').mkdir()
    host.write('/etc/accelward.conf', '[policy]\nmode = contian\n')
    process.send_signal(signal.SIGHUP)
    wait_for(lambda: pulse.stat().st_mtime > file.stat().st_mtime + 3, 'the answer to age')
    assert file.read_text().startswith('0 ')
