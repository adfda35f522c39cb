"""What the daemon leaves undone while nothing happens must never show."""
import json
import struct
import time

from fixture_host import DCU, wait_for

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
