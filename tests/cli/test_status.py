"""status, with a daemon and without."""
import os

import pytest

import fixture_host
from fixture_host import wait_for
from published import DCU, DROPOUT, DUO, NPU, SECRET, load_module, now, record, row


def test_readings_have_units_and_ages(ctl, published):
    text = ctl('status').stdout
    assert text.startswith('3 cards: 3 ok. Mode: contain.\n')
    assert row(text, NPU) == f'{NPU} npu1 Ascend 310P ok 18.0 of 21.0 GiB 71 °C 2 s 54 W 4'
    assert row(text, DCU).endswith('2.0 MiB of 64.0 GiB 40 °C (old) 4 min')
    assert row(text, DUO).endswith('ok unknown unknown')
    assert 'mindie 17.0 GiB rising container 3f2a9c1b 推理服务 Qwen3-8B' in row(text, f'{NPU} 4121')
    assert '\x1b' not in text


def test_holders_bound_the_memory_of_a_card_that_gives_none(ctl, published):
    del published.cards[NPU]['memory_used']
    published.write()
    assert 'ok at least 17.0 GiB' in row(ctl('status').stdout, NPU)


def test_json_is_the_snapshot(ctl, published):
    status = ctl.json('status')
    assert status['running'] and 'problem' not in status
    assert status['cards'][1] == published.cards[DUO]
    assert '"temperature": 71.3,' in ctl('status', '--json').stdout


def test_only_root_sees_command_lines(ctl, published):
    assert (SECRET in ctl('status').stdout) == (os.geteuid() == 0)


def test_trouble_is_spelled_out(ctl, host, published):
    published.cards[NPU].update(state='lost', fenced=True, reason='its link went down', incident=7,
                                counters={'aer_fatal': 1, 'iommu_faults': 2})
    published.status['coverage']['iommu'] = {'state': 'none', 'reason': 'the IOMMU is off'}
    published.status['probes'] = [{'name': 'dcmi', 'vendor': 'ascend', 'state': 'stuck'}]
    published.status['processes'] = [{'pid': 9, 'comm': 'vllm', 'unattributed': True}] * 2
    published.write()
    record(host, dict(DROPOUT, id=6, summary='Long ago.'), dict(DROPOUT, time=now()))
    text = ctl('status').stdout
    assert text.startswith('3 cards: 1 lost, 2 ok; 1 fenced.')
    assert 'lost: its link went down. Next: accelwardctl explain 7' in text
    assert '1 fatal PCIe error, 2 IOMMU faults' in text
    assert row(text, 'ascend') == 'ascend the dcmi reader is stuck'
    assert row(text, 'iommu') == 'iommu not covered the IOMMU is off'
    assert 'Memory unknown: vllm (pid 9).' in text
    assert 'dropped off the bus' in text and 'Long ago' not in text


def test_no_holder_is_claimed_only_when_memory_can_be_seen(ctl, published):
    published.cards[NPU]['holders'] = []
    published.write()
    assert 'No process holds device memory' in ctl('status').stdout
    published.status['coverage']['memory'] = {'state': 'none', 'reason': 'no driver files'}
    published.write()
    assert 'Unknown: no driver files' in ctl('status').stdout


def test_a_process_name_cannot_drive_the_terminal(ctl, published):
    published.cards[NPU]['holders'][0]['comm'] = 'a\x1b]0;x\x07\nb%n'
    published.write()
    assert ' a?]0;x??b%n ' in ctl('status').stdout


@pytest.mark.parametrize('name, device', [
    ('0000:8A:00.0', DUO), ('8a:00.0', DUO), ('03:00.0', DCU), ('npu6', DUO), ('NPU 6', DUO),
    ('npu6.1', DUO), ('6', DUO), ('dcu1', DCU), ('HCU1', DCU), ('npu1', NPU),
])
def test_a_card_answers_to_its_names(ctl, published, name, device):
    assert [card['device'] for card in ctl.json('status', name)['cards']] == [device]


@pytest.mark.parametrize('name, message', [
    ('1', f'fits several cards: {NPU} (npu1), {DCU} (dcu1)'), ('npu', 'no card is called'),
    ('0000:03:00.0', f'the cards are {NPU} (npu1)'), ('', 'no card is called'),
])
def test_a_name_must_fit_one_card(ctl, published, name, message):
    assert message in ctl('status', name, status=2).stderr


def test_a_dead_daemons_good_news_is_not_repeated(ctl, published):
    published.cards[DCU]['state'] = 'failed'
    published.stop()
    text = ctl('status', status=2).stdout
    assert text.startswith('Not watching: the daemon is not running; it last wrote')
    assert ' ok' not in text
    status = ctl.json('status', status=2)
    assert [card.get('state') for card in status['cards']] == [None, None, 'failed']
    assert {item['state'] for item in status['coverage'].values()} == {'none'}


def test_without_the_daemon_the_module_speaks(ctl, host):
    host.add_card('0000:02:00.0')
    load_module(host, NPU, 'lost', fenced=1)
    text = ctl('status', status=2).stdout
    assert 'lost, fenced' in row(text, NPU) and '1 fatal PCIe error' in text
    assert row(text, '0000:02:00.0') == '0000:02:00.0 Ascend 310P unknown unknown unknown'


@pytest.mark.parametrize('content, message', [
    ('{"format": 1, "car', 'it is damaged'), ('{"format": 2}', 'newer release'),
    ('{"format": 1, "cards": [3, {"device": "../x", "ages": 1, "chips": [[]]}]}', 'not running'),
])
def test_an_unreadable_snapshot_is_never_health(ctl, host, content, message):
    host.write('/run/accelward/status.json', content)
    assert message in ctl('status', status=2).stderr


def test_it_reads_what_the_real_daemon_publishes(ctl, host, daemon):
    card = host.add_card(DCU, fixture_host.DCU, iommu=None)
    host.write(f'{card}/mem_info_vram_used', f'{2**30}\n')
    host.write(f'{card}/mem_info_vram_total', f'{2**36}\n')
    process = daemon()
    wait_for(lambda: '1.0 of 64.0 GiB' in ctl('status', status=None).stdout, 'a reading')
    text = ctl('status').stdout
    assert text.startswith('1 card: 1 ok. Mode: observe')
    assert row(text, 'iommu').startswith('iommu not covered the IOMMU is off')
    process.terminate()
    process.wait()
    assert ' unknown ' in row(ctl('status', status=2).stdout, DCU)
