"""The record of each card: swaps, what follows a card or stays with a slot, and the command."""
import json
import os
import shutil
import tarfile
import uuid

import pytest

from chinese import ZH, assert_chinese
from fixture_host import as_nobody, wait_for
from fixture_recorder import LINK_DOWN, PORT, Recording
from published import DROPOUT, NPU, SECRET, record, row
from rack import FIRST, SECOND, Rack

FILE = '/var/lib/accelward/cards.json'


@pytest.fixture
def rack(host, daemon, ctl):
    return Rack(host, daemon, ctl)


def told(incident):
    return ' '.join(incident['evidence'] + incident['suspected'] + incident['advice'])


def test_a_new_card_has_not_failed_before(rack):
    rack.boot('OLD1', 'B2')
    rack.fail(FIRST)
    rack.boot('NEW3', 'B2')
    assert 'This card failed' not in told(rack.fail(FIRST))


def test_a_swap_is_told_once_and_the_old_cards_advice_stays_with_it(rack, ctl):
    rack.boot('OLD1', 'B2')
    old = rack.fail(FIRST)
    assert 'If it fails again, exchange it' in old['advice'][-1]
    rack.boot('NEW3', 'B2')
    [swap] = wait_for(lambda: rack.incidents('card_swapped'), 'the notice')
    assert (swap['priority'], swap['device']) == ('notice', FIRST)
    assert swap['card']['versions']['serial'] == 'NEW3' and 'serial OLD1' in swap['summary']
    assert 'suspect the slot' in swap['advice'][0]
    rack.boot('NEW3', 'B2')

    assert 'Record 0 failures, 0 resets, 0 soaks.' in row(ctl('status', FIRST).stdout, 'Record')
    assert ctl('check').stdout.startswith('ACCELWARD OK')
    assert '(card since replaced)' in row(ctl('status').stdout, f'{old["id"]} ')
    assert 'serial NEW3, and the advice is not for that one' in ctl('explain').stdout
    assert 'replaced' not in ctl.json('explain', swap['id'])
    new, gone = rack.card(FIRST), rack.card('old1')
    assert (new['serial'], new['present'], new['advice']) == ('NEW3', True, [])
    assert [each['entry'] for each in new['others_in_slot']] == ['placed', 'failure']
    assert (gone['present'], gone['failures']) == (False, 1)
    assert 'another card, serial NEW3, was put in slot 1' in told(gone)
    assert len(rack.settled()) == 1


def test_a_fault_that_stays_with_the_slot(rack, ctl):
    rack.boot('A1', 'B2')
    rack.fail(FIRST)
    rack.boot('B2', 'A1')
    assert len(wait_for(lambda: rack.incidents('card_swapped')[1:], 'both notices')) == 1
    second = rack.fail(FIRST)
    assert 'Another card, serial A1, has failed in slot 1 too' in told(second)
    assert any('stay with the slot' in line for line in second['suspected'])
    assert 'follow the card' not in told(second) and second['blame'] == 'unknown'
    rack.stop()
    assert row(ctl('cards').stdout, 'B2') == f'B2 {FIRST} 1 Hygon K100 here 1 0 0 slot'
    for command in ['cards'], ['cards', 'B2'], ['cards', 'A1'], ['explain'], ['incidents']:
        assert_chinese(ctl(*command, env=ZH).stdout)


def test_a_fault_that_follows_the_card_is_known_without_the_history(rack, host):
    rack.boot('A1', 'B2')
    first = rack.fail(FIRST)
    rack.stop()
    for path in list(host.root.rglob('incidents.jsonl*')):
        path.unlink()
    rack.boot('B2', 'A1')
    second = rack.fail(SECOND)
    assert second['id'] > first['id']
    assert 'serial A1, has failed in slot 2 and also in slot 1' in told(second)
    assert any('follow the card' in line for line in second['suspected'])
    assert 'replace the card with serial A1' in second['advice'][-1]
    rack.stop()
    assert (rack.card('A1')['suspects'], rack.card('B2')['suspects']) == (['card'], [])


@pytest.mark.parametrize('serial', ['', 'N/A', b'\xff\x01A1', 'To be filled by O.E.M.'])
def test_a_serial_number_that_is_none_is_no_swap_and_no_card(rack, ctl, serial):
    rack.boot('A1', 'B2')
    rack.fail(FIRST)
    rack.boot(serial, 'B2')
    assert 'unknown' in row(ctl('status', FIRST).stdout, 'Record')
    assert 'may be those of one card or of several' in told(rack.fail(FIRST))
    wait_for(lambda: rack.card(FIRST)['failures'], 'the record')
    assert 'serial' not in rack.card(FIRST) and 'present' not in rack.card('A1')
    rack.boot('A1', 'B2')
    assert rack.settled() == [] and rack.card('A1')['failures'] == 1


def test_a_serial_number_that_comes_late_is_no_swap(rack, host):
    rack.boot('A1', 'B2')
    rack.boot('', 'B2')
    host.write(f'{rack.folders[FIRST]}/serial_number', 'A1\n')
    rack.process.send_signal(1)
    wait_for(lambda: rack.status()[0]['record'].get('serial') == 'A1', 'the serial number')
    assert rack.settled() == []


def test_a_serial_number_that_two_cards_show_names_neither(rack, ctl):
    rack.boot('0123456789', '')
    for _ in range(2):
        rack.boot('0123456789', '0123456789')
    assert rack.settled() == []
    assert [card.get('serial') for card in ctl.json('cards')['cards']] == [None, None]


def test_a_card_that_is_plugged_in_is_not_the_one_that_left(rack, host):
    def replug(serial):
        host.path(f'/sys/bus/pci/devices/{FIRST}').unlink()
        shutil.rmtree(host.path(rack.folders[FIRST]))
        wait_for(lambda: not rack.status()[0]['present'], 'the removal')
        host.write(f'{rack.folders[FIRST]}/serial_number', serial)
        host.write(f'{rack.folders[FIRST]}/config', b'\x94\x1d\xb7\x62\x06'.ljust(256, b'\0'))
        shutil.copytree(host.path(rack.folders[SECOND]), host.path(rack.folders[FIRST]),
                        symlinks=True, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns('serial_number', 'config'))
        host.link(f'/sys/bus/pci/devices/{FIRST}', rack.folders[FIRST])
        wait_for(lambda: rack.status()[0]['state'] == 'ok', 'the card')

    rack.boot('A1', 'B2')
    replug('C3')
    wait_for(lambda: rack.incidents('card_swapped'), 'the notice')
    replug('')
    assert rack.status()[0]['record'] == {}
    rack.fail(FIRST)
    assert len(rack.settled()) == 1
    assert (rack.card('C3')['failures'], rack.card(FIRST)['failures']) == (0, 1)


def past_failure(number, device, serial, **holder):
    card = dict(DROPOUT['card'], device=device, slot=device[6], versions={'serial': serial},
                path=[f'0000:00:{device[5:7]}.0'])
    return dict(DROPOUT, id=number, time=f'2025-03-{number:02}T08:00:00.000Z', device=device,
                card=card, holders=[dict(DROPOUT['holders'][0], device=device, **holder)])


def test_an_upgrade_takes_the_past_from_the_history(rack, host, ctl):
    reset = dict(past_failure(3, FIRST, 'A1'), kind='recovery', priority='notice', state='degraded',
                 events=[{'kind': 'recovery', 'signature': 'reset_done'}])
    again = dict(past_failure(4, FIRST, 'A1'), kind='card_failed',
                 events=[{'kind': 'card_failed', 'signature': 'quarantine'}])
    record(host, past_failure(2, FIRST, 'A1'), past_failure(2, FIRST, 'A1'), reset, again,
           dict(past_failure(5, FIRST, 'A1'), kind='soak'),
           past_failure(7, SECOND, 'B2', container='0badc0de' * 8))
    for _ in range(2):
        rack.boot('A1', 'B2')
    assert rack.settled() == []
    card = rack.card('A1')
    assert [(each['entry'], each.get('incident')) for each in card['entries']] == [
        ('placed', None), ('failure', 2), ('reset', 3)]
    assert card['suspects'] == ['job'] and 'The same model was on 2 cards' in told(card)
    assert not any(word in host.path(FILE).read_text() for word in (SECRET, 'Qwen', 'mindie'))


@pytest.mark.skipif(os.geteuid() != 0, reason='it takes root to be another user')
def test_anybody_reads_it_and_the_bundle_has_it(rack, host, ctl, tmp_path):
    record(host, past_failure(7, FIRST, 'A1'))
    rack.boot('A1', 'B2')
    rack.stop()
    with as_nobody(ctl) as unprivileged:
        assert unprivileged('cards', 'A1').stdout == ctl('cards', 'A1').stdout
    assert 'failed (aer, blame: thermal)' in ctl('cards', '01:00.0').stdout
    ctl('bundle', '-o', tmp_path / 'ticket.tar')
    with tarfile.open(tmp_path / 'ticket.tar') as archive:
        [name] = [name for name in archive.getnames() if name.endswith('/cards.json')]
        assert json.load(archive.extractfile(name))['cards'][0]['failures'] == 1


def test_a_crash_of_the_host_counts_against_the_card_that_it_blames(host, daemon, ctl, monkeypatch):
    host.add_card(NPU)
    host.write('/proc/sys/kernel/random/boot_id', f'{uuid.uuid4()}\n')
    earlier = dict(past_failure(1, NPU, 'SN11'), time='2025-01-01T08:00:00.000Z')
    record(host, earlier)
    host.write('/var/lib/accelward/recorder',
               bytes(Recording().run().event(LINK_DOWN, 'link down', device=PORT)))
    process = daemon()
    [crash] = wait_for(lambda: ctl.json('incidents')['incidents'][1:], 'the post-mortem')
    assert crash['kind'] == 'unclean_boot'
    assert 'Another card, serial SN11, has failed' in told(crash)
    wait_for(lambda: 'stay with the slot' in ctl('postmortem').stdout, 'the record')
    assert ctl.json('cards', 'SN77')['cards'][0]['failures'] == 1
    assert 'Replaced' not in ctl('postmortem').stdout

    crashed = ctl.json('postmortem')['file']
    host.add_dcmi(monkeypatch, f'chip 1.0 {NPU} 0', 'serial 1 SN88')
    process.terminate()
    process.wait()
    daemon()
    wait_for(lambda: 'serial SN88, and the advice is not for' in ctl('postmortem', crashed).stdout,
             'the swap')


@pytest.mark.parametrize('text, why', [('{"format": 1, "entries": [{}]}', 'it is damaged'),
                                       ('{"format": 2}', 'a later release wrote it')])
def test_a_file_that_cannot_be_read_is_set_aside_and_made_again(rack, host, ctl, text, why):
    record(host, past_failure(7, FIRST, 'A1'))
    host.write(FILE, text)
    assert why in ctl('cards', status=2).stderr
    rack.boot('A1', 'B2')
    wait_for(lambda: 'cards.json' in str(ctl.json('status')['gaps']), 'the gap')
    rack.stop()
    assert host.path(f'{FILE}.unread').read_text() == text and rack.card('A1')['failures'] == 1


def test_with_no_record_and_with_no_such_card(ctl):
    assert ctl('cards').stdout == 'No card is on record.\n'
    assert 'has no record' in ctl('cards', 'SN9', status=2).stderr
