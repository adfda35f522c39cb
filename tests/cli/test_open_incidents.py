"""Open and closed incidents, acks and the filters, with the real daemon over a made-up host."""
import json
import os
import shutil
import signal

import pytest

from chinese import ZH, assert_chinese
from exposition import Metrics
from fixture_host import as_nobody, wait_for
from published import DCU, DROPOUT, NPU, now, record, row
from rack import FIRST, SECOND, Rack

STATE = '/var/lib/accelward'
FILE = f'{STATE}/resolutions.json'
REASON = '工单 4711: "$(x)" <b>%s'


@pytest.fixture
def rack(host, daemon, ctl, tmp_path):
    host.add_hook('keep', f'test ! -e {tmp_path}/offline || exit 1\ncat >>{tmp_path}/taken\n'
                          f'echo "$ACCELWARD_UPDATE/$ACCELWARD_CLOSED" >>{tmp_path}/words')
    return Rack(host, daemon, ctl)


@pytest.fixture
def taken(tmp_path):
    """taken(count) waits for so many runs of the hook, and gives all their inputs and keywords."""
    def lines(name):
        return (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []

    def wait(count):
        wait_for(lambda: len(lines('words')) >= count, 'the hook')
        return [json.loads(line) for line in lines('taken')], lines('words')
    return wait


def ids(ctl, *arguments):
    return [each['id'] for each in ctl.json('incidents', *arguments)['incidents']]


def closing(ctl, number):
    return wait_for(lambda: ctl.json('explain', number).get('closed'), 'the closing')['how']


def test_a_failure_is_open_everywhere_until_a_reboot_brings_its_card_back(rack, ctl, taken):
    rack.boot('A1', 'B2')
    assert rack.fail(FIRST)['open'] and taken(1)[0][0]['open']
    ctl('drill')
    assert ids(ctl, '--open') == [1] and ' open ' in row(ctl('incidents').stdout, '1 ')
    assert 'Open incidents: 1.' in ctl('status').stdout
    assert 'open until the card is back' in row(ctl('explain').stdout, 'Status:')
    rack.stop()
    shutil.rmtree(rack.host.path('/run/accelward'))
    metrics = Metrics(ctl('metrics').stdout)
    assert metrics('incidents_open', priority='critical') == 1
    [(labels, _)] = metrics.all('open_incident_timestamp_seconds')
    assert labels == dict(id='1', kind='card_lost', priority='critical', device=FIRST,
                          blame=ctl.json('explain')['blame'])

    rack.boot('A1', 'B2')
    (alert, _, update), words = taken(3)
    assert words == ['/', '/', 'closed/back_in_service'] and closing(ctl, 1) == 'back_in_service'
    assert (update['id'], update['priority'], update['state']) == (1, 'info', 'ok')
    assert (update['serial'], update['slot'], update['over']) == ('A1', '1', True)
    assert alert.keys() - update.keys() == {'awaits', 'cards_out'}
    assert ctl('incidents', '--open').stdout == 'No incidents are open.\n'
    assert 'What to do' not in ctl('explain').stdout
    status = ctl.json('status')
    assert status['alerts'] == {} and status['open_incidents']['count'] == 0
    rack.boot('A1', 'B2')
    ctl('drill')
    assert taken(4)[1][3:] == ['/'] and ids(ctl) == [1, 2, 3]


def test_an_ack_is_on_disk_when_it_is_answered_and_puts_no_card_back(rack, ctl, taken, tmp_path):
    rack.boot('A1', 'B2')
    rack.fail(FIRST)
    taken(1)
    assert 'there is no incident 9' in ctl('ack', 1, 9, status=2).stderr and ids(ctl, '--open')
    answer = ctl('ack', 1, '--reason', REASON + '\x1b').stdout
    assert f'Acknowledged and closed: 1. Still out of service: {FIRST}.' in answer
    assert '4711' in rack.host.path(FILE).read_text()
    assert rack.status()[0]['state'] == 'lost' and ids(ctl, '--open') == []
    again = ctl.json('ack', 1, '--reason', 'other')
    assert (again['acknowledged'], again['not_open']) == ([], [1])
    (_, update), words = taken(2)
    assert words[1] == 'closed/acknowledged' and REASON in update['summary']
    wait_for(lambda: ctl.json('status')['hooks']['waiting'] == 0, 'an empty spool')
    rack.stop()

    ctl('bundle', '-o', tmp_path / 'b.tar')
    ctl('explain', '--html', tmp_path / 'page.html')
    assert '&#60;b&#62;%s' in (tmp_path / 'page.html').read_text()
    with as_nobody(ctl) as nobody:
        for text in (nobody('explain').stdout, ctl('explain', tmp_path / 'b.tar').stdout):
            assert f'{REASON}?. Not back in service: {FIRST}.' in row(text, 'Status: closed at')
    assert_chinese(ctl('explain', env=ZH).stdout)
    assert 'needs the daemon' in ctl('ack', 1, status=2).stderr
    rack.boot('A1', 'B2')
    assert taken(3)[1][2:] == ['card_back/acknowledged']
    assert ctl.json('explain', 1)['ack']['reason'] == REASON + '?'


def test_an_ack_that_the_disk_refuses_is_not_called_done(rack, ctl):
    rack.boot('A1', 'B2')
    rack.fail(FIRST)
    path = rack.host.path(FILE)
    wait_for(lambda: path.exists() and 'card_lost' in path.read_text(), 'the file')
    path.unlink()
    (path / 'in the way').mkdir(parents=True)
    assert 'not on disk' in ctl('ack', 1, status=2).stderr
    shutil.rmtree(path)
    wait_for(lambda: ctl('ack', 1, status=None).returncode == 0, 'the disk')
    assert 'acknowledged' in path.read_text()


@pytest.mark.parametrize('arguments, words', [
    ([], 'name an incident'), (['1,2'], "not an incident's number"),
    (['1', '--reason', 'x' * 201], 'too long'), (range(1, 258), 'unexpected argument')])
def test_a_bad_ack_is_refused(ctl, arguments, words):
    assert words in ctl('ack', *arguments, status=2).stderr


def test_a_replaced_card_needs_no_repair_and_its_closing_follows_its_alert(rack, ctl, taken,
                                                                           tmp_path):
    (tmp_path / 'offline').touch()
    rack.boot('OLD1', 'B2')
    advice = rack.fail(FIRST)['advice'][-1]
    assert advice in ctl('explain', 1).stdout
    rack.boot('NEW3', 'B2')
    assert closing(ctl, 1) == 'replaced'
    ctl('explain', 1, '--html', tmp_path / 'page.html')
    for text in (ctl('explain', 1).stdout, (tmp_path / 'page.html').read_text()):
        assert 'the card has been replaced' in text and 'exchange it' not in text
    spool = rack.host.path('/run/accelward/hooks.jsonl')
    wait_for(lambda: spool.read_text().count('"addressed":true') == 2, 'both in the spool')
    rack.stop()
    assert json.loads(spool.read_text().splitlines()[1])['hooks'][0]['tries'] == 0
    (tmp_path / 'offline').unlink()
    rack.boot('NEW3', 'B2')
    (_, update), words = taken(2)
    assert words == ['/', 'closed/replaced'] and update['serial'] == 'OLD1'
    rack.fail(FIRST)
    assert (ids(ctl, '--serial', 'old1'), ids(ctl, '--serial', 'NEW3')) == ([1], [2, 3])
    assert ids(ctl, '--serial', 'NEW3', '--card', FIRST, '--open', '--since', '1h') == [3]
    assert ids(ctl, '--serial', 'NEW3', '--card', SECOND) == []


def test_a_card_that_stays_away_is_open_until_it_is_forgotten(rack, ctl, taken):
    rack.boot('A1', 'B2')
    rack.fail(SECOND)
    rack.stop()
    rack.host.path(f'/sys/bus/pci/devices/{SECOND}').unlink()
    shutil.rmtree(rack.host.path(rack.folders.pop(SECOND)))
    rack.boot('A1')
    wait_for(lambda: ids(ctl, '--open') == [1, 2], 'the missing card')
    assert ids(ctl, '--serial', 'B2') == [1, 2]
    taken(2)
    ctl('forget', SECOND)
    (*_, first, second), words = taken(4)
    assert words[2:] == ['closed/forgotten'] * 2
    assert 'told_in' not in first and second['told_in'] == first['id']


def test_a_fence_that_outlives_a_reboot_keeps_its_incident_open(rack, ctl):
    rack.boot('A1', 'B2')
    rack.fail(SECOND)
    ctl('fence', FIRST, status=None)
    wait_for(lambda: ids(ctl, '--open') == [1, 2], 'the fence')
    rack.boot('A1', 'B2')
    assert closing(ctl, 1) == 'back_in_service' and ctl.json('explain', 2)['open']


def test_an_all_clear_is_the_closing(rack, ctl, taken):
    rack.boot('A1', 'B2')
    for count, text in enumerate(['[policy]\nmode = contian\n', ''], 1):
        rack.host.write('/etc/accelward.conf', text)
        rack.process.send_signal(signal.SIGHUP)
        taken(count)
        assert ids(ctl, '--open') == ([1] if text else [])
    ctl('drill')
    assert taken(3)[1] == ['/', 'closed/all_clear', '/']


def test_an_open_incident_outlasts_the_history(rack, ctl):
    rack.boot('A1', 'B2')
    summary = rack.fail(FIRST)['summary']
    rack.stop()
    for path in rack.host.path(STATE).rglob('incidents.jsonl'):
        path.unlink()
    [left] = ctl.json('incidents', '--open', '--serial', 'A1')['incidents']
    assert (left['summary'], left['rotated_out']) == (summary, True)
    assert 'no longer has the details' in ctl('explain').stdout
    rack.process = rack.daemon()
    assert ctl.json('ack', 1)['acknowledged'] == [1] and ctl.json('drill')['incident'] == 2


def test_an_upgrade_opens_only_what_is_wrong_now(rack, ctl, taken):
    record(rack.host, *(dict(DROPOUT, id=n, device=FIRST, card={}) for n in (1, 2)),
           dict(id=3, kind='unclean_boot', priority='critical', time=now()),
           dict(id=4, kind='vm_fault', priority='error', time=now()))
    assert 'not known which incidents are open' in ctl('incidents', '--open', status=2).stderr
    rack.boot('A1', 'B2')
    assert ids(ctl, '--open') == [] and rack.fail(FIRST)['id'] == 5
    taken(1)
    rack.stop()
    for folder in (STATE, '/run/accelward'):
        os.unlink(rack.host.path(f'{folder}/resolutions.json'))
    rack.process = rack.daemon()
    assert ids(ctl, '--open') == [5]
    rack.boot('A1', 'B2')
    runs, words = taken(2)
    assert ([each['id'] for each in runs], words[1]) == ([5, 5], 'closed/back_in_service')


def test_since_combines_with_the_other_filters(ctl, host):
    record(host, DROPOUT, dict(DROPOUT, id=8, time='2025-03-02T00:00:00.000Z', device=DCU),
           dict(DROPOUT, id=9, time=now()), {'id': 10, 'kind': 'host_panic'})
    assert ids(ctl, '--since', '2025-03-01 08:15') == [7, 8, 9]
    assert ids(ctl, '--since', '2025-03-02') == [8, 9] and ids(ctl, '--since', '2h') == [9]
    assert ids(ctl, '--since', '2025-03-01', '--card', NPU, '-n', 2) == [7, 9]
    assert 'such as 2h or 7d' in ctl('incidents', '--since', '7', status=2).stderr
    assert ctl('incidents', '--serial', 'none').stdout == 'No incident on record matches.\n'


def test_a_flood_of_open_incidents_is_counted_whole_and_listed_in_part(ctl, host, daemon):
    host.write(FILE, '{"format": 1, "closed_up_to": 0, "incidents": []}')
    record(host, dict(id=1, kind='host_panic', priority='critical', time=now()),
           *(dict(id=n, kind='vm_fault', priority='error', time=now()) for n in range(2, 81)))
    daemon()
    metrics = Metrics(ctl('metrics').stdout)
    assert sum(value for _, value in metrics.all('incidents_open')) == 80
    listed = [int(labels['id']) for labels, _ in metrics.all('open_incident_timestamp_seconds')]
    assert sorted(listed) == [1, *range(32, 81)]
    assert 'and 70 more' in ctl('status').stdout
    assert ctl.json('ack', *range(1, 81))['acknowledged'] == list(range(1, 81))
