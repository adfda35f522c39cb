"""What the daemon leaves undone while nothing happens must never show."""
import json
import struct
import time
from pathlib import Path

from fixture_host import ASCEND, DCU, wait_for
from many_dcus import add_dcus, drop

KFD = '/sys/class/kfd/kfd'
HOLDERS = range(3000000, 3000040)


def test_an_unread_snapshot_rests_and_a_reader_gets_a_new_one(host, daemon, ctl):
    host.add_card('0000:03:00.0')
    daemon()
    file = host.path('/run/accelward/status.json')
    wait_for(lambda: file.exists() and time.time() - file.stat().st_mtime > 3, 'it to rest')
    rested = file.stat().st_mtime
    assert json.loads(ctl('status', '--json').stdout)['running']
    wait_for(lambda: file.stat().st_mtime > rested, 'a new snapshot')
    assert file.stat().st_mtime < rested + 59


def test_a_pulse_keeps_an_old_snapshot_alive(host, published, ctl):
    published.stop()
    published.write(age=30)
    for age, running in ((0, True), (20, False)):
        host.write('/run/accelward/pulse',
                   struct.pack('qq', int((time.monotonic() - age) * 1000), 0))
        assert ctl.json('status', status=None)['running'] == running


def test_many_holders_are_read_again_when_the_card_or_their_list_changes(host, daemon, ctl):
    def hold(pid, memory):
        host.write(f'/proc/{pid}/stat', f'{pid} (vllm) S 1 {pid}' + ' 0' * 20 + '\n')
        host.write(f'{KFD}/proc/{pid}/vram_7', f'{memory}\n')

    def holders():
        cards = ctl.json('status', status=None)['cards']
        return {each['pid']: each['memory'] for card in cards for each in card.get('holders', [])}

    def soon(pid, memory):
        """Well before the reading of them all that comes once a minute."""
        for _ in range(30):
            if holders().get(pid) == memory:
                return True
            time.sleep(0.5)

    card = host.add_card('0000:03:00.0', DCU)
    host.write(f'{card}/mem_info_vram_used', '1000\n')
    host.write(f'{KFD}/topology/nodes/1/gpu_id', '7\n')
    host.write(f'{KFD}/topology/nodes/1/properties', 'simd_count 480\nlocation_id 768\ndomain 0\n')
    host.write('/etc/accelward.conf', '[cards]\nsample_interval = 200ms\n')
    for pid in HOLDERS:
        hold(pid, 1)
    daemon()
    wait_for(lambda: len(holders()) == len(HOLDERS), 'the holders')
    time.sleep(1)
    hold(HOLDERS[0], 2)
    host.write(f'{card}/mem_info_vram_used', '1001\n')
    assert soon(HOLDERS[0], 2)
    time.sleep(1)
    hold(HOLDERS.stop, 3)
    assert soon(HOLDERS.stop, 3)


def test_a_quiet_card_is_asked_less_often_until_a_reading_moves(host, daemon, ctl, monkeypatch):
    def calls():
        """Of the last four runs or so: t for a temperature, m for the memory."""
        names = trace.read_text().split() if trace.exists() else []
        return ''.join('t' if 'temperature' in name else 'm' for name in names
                       if 'temperature' in name or 'memory' in name)[-7:]

    trace = host.path('/calls')
    host.add_dcmi(monkeypatch)
    host.add_card('0000:03:00.0', ASCEND)
    host.write('/proc/svm/task/.none', '')
    lines = ['chip 1.0 0000:03:00.0 2', 'memory * 21527 10', f'trace * {trace}']
    host.set_dcmi(*lines, 'temperature * 50')
    host.write('/etc/accelward.conf', '[cards]\nsample_interval = 100ms\n')
    daemon()
    wait_for(lambda: 'mttmtt' in calls(), 'the memory to be asked at every other run')
    before, since = trace.read_text().count('temperature'), time.monotonic()
    time.sleep(2)
    assert trace.read_text().count('temperature') - before <= (time.monotonic() - since) / 0.5 + 2
    host.set_dcmi(*lines, 'temperature * 53')
    wait_for(lambda: 'mtmtmt' in calls(), 'the full rate')
    assert None not in ctl.json('status')['cards'][0]['past']['temperature']['values']


def test_a_dcu_has_one_process_for_its_memory_and_its_sensors(host, daemon, ctl):
    def helpers():
        children = Path(f'/proc/{process.pid}/task/{process.pid}/children').read_text().split()
        files = (Path(f'/proc/{pid}/comm') for pid in children)
        return [file.read_text().strip() for file in files if file.exists()]

    [address] = add_dcus(host, 1, 0)
    used = f'/sys/bus/pci/devices/{address}/mem_info_vram_used'
    host.write(used, '1000\n')
    process = daemon()
    wait_for(lambda: 'aw-dcu-sensors' in helpers(), 'a probe')
    wait_for(lambda: ctl.json('status', status=None)['cards'][0].get('memory_used'), 'a reading')
    wait_for(lambda: 'aw-dcu-memory' not in helpers(), 'the second process to end')
    host.write(used, '2000\n')
    wait_for(lambda: ctl.json('status')['cards'][0]['memory_used'] == 2000, 'the next reading')
    assert 'aw-dcu-memory' not in helpers()


def test_64_cards_that_drop_at_once_are_each_alerted(host, daemon, ctl):
    addresses = add_dcus(host, 64, 128)
    process = daemon()
    wait_for(lambda: sum(len(card['holders']) for card in ctl.json('status', status=None)['cards'])
             == 128, 'the holders')
    drop(host, addresses)
    wait_for(lambda: process.log.read_text().count('Step sigterm') == 128, 'each holder')
    wait_for(lambda: all(any(address in line and ' Next: ' in line
                             for line in process.log.read_text().splitlines())
                         for address in addresses), 'each alert')
