"""What release 0.1.0 stored opens whole, and what it printed is still there."""
import json
import os
import re
import tarfile
from datetime import datetime, timezone
from pathlib import Path

import pytest

from fixture_host import DCU, as_nobody, wait_for

RELEASED = Path(__file__).parent / 'released/0.1.0'
STATE = '/var/lib/accelward'
NPU, K100 = '0000:01:00.0', '0000:02:00.0'
BOOT = '89425a98-2d20-4713-8d17-e3d6264392d7'
STOPPED = datetime(2026, 12, 31, 4, 45, 47, tzinfo=timezone.utc)
JOBS_LINE, KERNELS_LINE = 'KERNEL VMFault !!!!', 'device recovery successful'


def printed(name):
    return json.loads((RELEASED / f'{name}.json').read_text())


def as_if_just_stopped(path):
    """Moves the times of a file, which leaves its format as it is."""
    later = datetime.now(timezone.utc) - STOPPED
    text = re.sub(r'20\d\d-[\d-]+T[\d:]+', lambda time: (
        datetime.fromisoformat(time[0]) + later).strftime('%Y-%m-%dT%H:%M:%S'), path.read_text())
    path.write_text(re.sub(r'(?<="time_ms":)\d+', lambda time: str(
        int(time[0]) + int(later.total_seconds() * 1000)), text))


@pytest.fixture
def released(host):
    with tarfile.open(RELEASED / 'state.tar.gz') as archive:
        archive.extractall(host.root)
    for name in 'budgets.json', 'maintenance.json':
        as_if_just_stopped(host.path(f'{STATE}/{name}'))
    host.write('/proc/sys/kernel/random/boot_id', BOOT + '\n')
    host.write('/sys/bus/pci/slots/1/address', '0000:01:00\n')
    host.add_card(NPU)
    host.add_card(K100, DCU)


def fields(value, path=''):
    if isinstance(value, dict):
        return {name for key in value for name in {f'{path}.{key}'} | fields(
            value[key], f'{path}.{key}')}
    return {name for item in value for name in fields(item, path)} if isinstance(
        value, list) else set()


def test_each_file_opens_whole_and_the_ids_go_on(released, host, ctl, daemon):
    def check_history(**added):
        assert ctl.json('incidents')['incidents'][:5] == [
            {**each, **added} for each in printed('incidents')['incidents']]
        now, then = ctl.json('postmortem'), printed('postmortem')
        assert fields(then) <= fields(now)
        for key in then.keys() - {'file', 'advice'}:
            assert now[key] == then[key], key

    check_history()
    log = daemon().log
    assert ctl.json('drill')['incident'] == 6
    check_history(open=False)
    assert ctl.json('status')['gaps'] == [] and 'unread' not in log.read_text()
    assert not list(host.root.rglob('*.unread'))


def test_its_budget_strike_spool_and_maintenance_still_count(released, host, ctl, daemon,
                                                             monkeypatch, tmp_path):
    host.add_dcmi(monkeypatch, f'chip 1.0 {NPU} 0', 'serial 1 S7001')
    host.add_hook('keep', f'cat >>{tmp_path}/taken')
    with open(host.path('/etc/accelward.conf'), 'a') as config:
        config.write('[hang]\nunclean_boots = 1\n')
    window = json.loads(host.path(f'{STATE}/maintenance.json').read_text())
    daemon()
    assert ctl.json('maintenance') == {**printed('maintenance'), 'since': window['since'],
                                       'until': window['until']}
    wait_for(lambda: ctl.json('status')['hooks']['waiting'] == 0, 'the spool to be delivered')
    taken = [json.loads(line) for line in (tmp_path / 'taken').read_text().splitlines()]
    assert [(each['id'], each['delivery']['attempt']) for each in taken] == [(2, 3), (5, 2), (1, 4)]

    ctl('maintenance', 'off')
    card = wait_for(lambda: (card := ctl.json('status')['cards'][0])['state'] == 'failed' and card,
                    'the quarantine')
    assert 'quarantined' in card['reason'] and card['resets'] == 1


def test_its_budgets_are_kept_whole_when_the_file_is_written_again(released, ctl, host, daemon):
    path = host.path(f'{STATE}/budgets.json')
    before = json.loads(path.read_text())
    daemon()
    ctl('fence', K100, status=None)
    wait_for(lambda: json.loads(path.read_text()) != before, 'the file to be written')
    [reset] = json.loads(path.read_text())['cards'][0]['resets']
    assert reset['time_ms'] == before['cards'][0]['resets'][0]['time_ms']
    assert json.loads(path.read_text())['cards'][0] == {**before['cards'][0], 'resets': [reset]}


@pytest.mark.skipif(os.geteuid() != 0, reason='it takes root to be another user')
def test_the_lines_that_it_left_open_are_closed(released, host, ctl, daemon):
    def leaks():
        return [path.name for path in host.root.rglob('*') if path.is_file()
                and path.stat().st_mode & 0o044
                and any(line.encode() in path.read_bytes() for line in (JOBS_LINE, KERNELS_LINE))]

    assert sorted(leaks()) == ['00000001-watchdog_reset.rec', 'incidents.jsonl', 'recorder']
    process, public = daemon(), host.path(f'{STATE}/public')
    wait_for(lambda: (public / 'incidents.jsonl').exists() and list(public.glob('*/*.rec')),
             'both public copies')
    process.terminate()
    assert process.wait() == 0 and not leaks()
    for command in ['incidents'], ['explain', '1'], ['explain', '5'], ['postmortem']:
        with as_nobody(ctl) as unprivileged:
            text = unprivileged(*command, '--json').stdout
        assert 'reshape_and_cache' in text
        assert JOBS_LINE not in text and KERNELS_LINE not in text
        assert JOBS_LINE in ctl(*command, '--json').stdout


def test_each_of_its_settings_is_taken(host, daemon, ctl):
    host.write('/etc/accelward.conf', (RELEASED / 'every-setting.conf').read_bytes())
    daemon()
    assert ctl.json('status')['gaps'] == []
