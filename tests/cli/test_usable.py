"""The list of usable cards, and one card's maintenance, with the daemon over a fixture tree."""
import json

import pytest

from fixture_host import DCU, wait_for
from usable_support import USABLE, npu, write_usable

FIRST, SECOND, THIRD = '0000:01:00.0', '0000:02:00.0', '0000:03:00.0'


@pytest.fixture
def two_cards(host):
    """The driver has numbered them against the order of their addresses."""
    for bdf in FIRST, SECOND:
        host.write(host.add_card(bdf) + '/devdrv_sysfs_bdf_to_devid',
                   '01:00.0 ---> 5\n02:00.0 ---> 2\n')


def chips(ctl):
    done = ctl('usable', '--json', status=None)
    return {chip['device']: chip for chip in json.loads(done.stdout or '{"chips": []}')['chips']}


def wait_usable(ctl, *answers):
    wait_for(lambda: [chip['usable'] for chip in chips(ctl).values()] == list(answers), answers)


def test_each_chip_has_its_vendors_ids(ctl, host, daemon, two_cards):
    folder = host.add_card(THIRD, DCU)
    for name in 'card1', 'renderD128', 'controlD65':
        host.path(f'{folder}/drm/{name}').mkdir(parents=True)
    daemon()
    wait_for(lambda: 'index' in chips(ctl).get(FIRST, {}), 'the ids')
    found = chips(ctl)
    assert [(found[bdf]['physical_id'], found[bdf]['nodes']) for bdf in (FIRST, SECOND)] == [
        (5, ['/dev/davinci5']), (2, ['/dev/davinci2'])]
    assert found[THIRD]['nodes'] == ['/dev/dri/renderD128', '/dev/dri/card1']
    assert 'index' not in found[THIRD], 'KFD does not list it'


@pytest.mark.parametrize('how', ['terminate', 'kill'])
def test_without_the_daemon_a_card_that_was_out_is_unknown(ctl, daemon, two_cards, how):
    process = daemon()
    wait_for(lambda: 'physical_id' in chips(ctl).get(FIRST, {}), 'the ids')
    ctl('maintenance', 'on', FIRST)
    assert chips(ctl)[FIRST]['usable'] == 'no'
    getattr(process, how)()
    process.wait()
    answer = ctl.json('usable')
    assert answer['current'] is False
    assert [(chip['usable'], chip['physical_id'], 'why' in chip) for chip in answer['chips']] == [
        ('unknown', 5, False), ('unknown', 2, False)]
    assert 'no job is kept off any card' in ctl('usable').stdout


@pytest.mark.parametrize('text, error', [
    ('', 'it is damaged'),
    ('{"format": 1, "chips": [{"usable": "no"}]}', 'it is damaged'),
    ('{"format": 2, "chips": []}', 'a later release wrote it'),
    (json.dumps({'format': 1, 'chips': [npu(0)] * 129}), 'it is damaged'),
], ids=['empty', 'no_address', 'later', 'too_many'])
def test_a_list_that_cannot_be_read_names_no_card(ctl, host, text, error):
    host.write(USABLE, text)
    done = ctl('usable', '--json', status=2)
    assert error in done.stderr and not done.stdout


def test_a_word_of_a_later_release_is_unknown(ctl, host):
    write_usable(host.root, [npu(0, 'maybe'), npu(1, 'no', reason='gone\x1b[2J')])
    assert [chip['usable'] for chip in ctl.json('usable')['chips']] == ['unknown', 'no']
    assert 'gone?[2J' in ctl('usable').stdout


def test_the_daemon_mends_a_damaged_list(ctl, host, daemon, two_cards):
    daemon()
    wait_usable(ctl, 'yes', 'yes')
    host.write(USABLE, '{"format": 1, "chi')
    wait_usable(ctl, 'yes', 'yes')


def test_one_cards_maintenance_lasts_through_a_restart(ctl, host, daemon, two_cards):
    process = daemon()
    assert 'The other cards are still watched' in ' '.join(
        ctl('maintenance', 'on', '02:00.0', '--reason', '换风扇').stdout.split())
    process.terminate()
    process.wait()
    [stored] = ctl.json('maintenance')['cards']
    assert (stored['device'], stored['reason']) == (SECOND, '换风扇')

    daemon()
    wait_usable(ctl, 'yes', 'no')
    assert chips(ctl)[SECOND]['why'] == 'maintenance'
    assert ctl.json('maintenance') == {'on': False, 'cards': [stored]}
    status = ctl.json('status')
    assert 'maintenance' not in status and status['card_maintenance'] == [stored]
    assert {probe['device'] for probe in status['probes'] if 'device' in probe} == {FIRST}
    assert f'{SECOND} in maintenance until' in json.dumps(ctl.json('check', status=1))
    assert f'accelward_card_maintenance{{device="{SECOND}"}} 1' in ctl('metrics').stdout
    assert f'{SECOND} is in maintenance' in ctl('maintenance', 'off').stdout

    ctl('maintenance', 'off', SECOND)
    assert chips(ctl)[SECOND]['usable'] == 'yes' and ctl.json('maintenance') == {'on': False}
    assert not list(host.path('/var/lib/accelward').glob('maintenance*'))


def test_a_cards_maintenance_ends_by_itself(ctl, host, daemon, two_cards):
    daemon()
    ctl('maintenance', 'on', '--for', '1s', FIRST)
    wait_for(lambda: not list(host.path('/var/lib/accelward').glob('maintenance*')), 'its end')
    wait_usable(ctl, 'yes', 'yes')


def test_a_damaged_window_takes_no_card_away(ctl, host, daemon, two_cards):
    host.write(f'/var/lib/accelward/maintenance-{FIRST}.json', '{"format": 1, "until"')
    log = daemon().log
    wait_for(lambda: "A card's maintenance is off, since" in log.read_text(), 'the warning')
    wait_usable(ctl, 'yes', 'yes')
