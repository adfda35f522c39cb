"""A tree that stands for a host whose cards serve containers, and where nothing happens."""
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'cli'))
from fixture_host import ASCEND, DCU, Host  # noqa: E402

GIB = 1 << 30
# Above every real pid.
FIRST_PID = 3000000
KFD = '/sys/class/kfd/kfd'
STATUS = ('Name:\t{name}\nUmask:\t0022\nState:\tS (sleeping)\nTgid:\t{pid}\nPid:\t{pid}\nPPid:\t1\n'
          'Uid:\t0\t0\t0\t0\nGid:\t0\t0\t0\t0\nGroups:\t0\nNSpid:\t{pid}\t1\nThreads:\t1\n'
          'voluntary_ctxt_switches:\t9\nnonvoluntary_ctxt_switches:\t9\n')
SUMMARY = ('Mem stats(Bytes):\nDevid Mem_type Module_name Module_id Current_alloced_size '
           'Alloced_peak_size Alloc_cnt Free_cnt\n'
           'NA HOST_MEM RUNTIME 7 2097152 2097152 1 0\n'
           f'dev0 MEM_DEV_HUGE_DDR APP 33 {GIB} {GIB} 4 0\n')


def symlink(host: Host, path: str, target: str) -> None:
    host.path(path).parent.mkdir(parents=True, exist_ok=True)
    host.path(path).symlink_to(target)


def add_process(host: Host, pid: int, holds: bool) -> None:
    name, folder = 'vllm' if holds else 'sleep', f'/proc/{pid}'
    host.write(f'{folder}/stat', f'{pid} ({name}) S 1 {pid}' + ' 0' * 16 + ' 77 0 0\n')
    if not holds:
        return
    for status in ('status', f'task/{pid}/status'):
        host.write(f'{folder}/{status}', STATUS.format(name=name, pid=pid))
    host.write(f'{folder}/comm', name + '\n')
    host.write(f'{folder}/cmdline', 'vllm\0serve\0/models/Qwen3-8B\0')
    host.write(f'{folder}/cgroup', f'0::/system.slice/docker-{pid:064x}.scope\n')
    symlink(host, f'{folder}/ns/mnt', f'mnt:[{pid}]')
    symlink(host, f'{folder}/root', str(host.root))
    log = host.write(f'/var/log/{pid}.log', 'INFO: started\n')
    for fd in (1, 2):
        symlink(host, f'{folder}/fd/{fd}', str(log))


def add_dcus(host: Host, cards: dict[str, list[int]]) -> None:
    """As in KFD, each process has a file for every card."""
    for index, (bdf, pids) in enumerate(cards.items()):
        folder, gpu_id = host.add_card(bdf, DCU), 1000 + index
        host.write(f'{KFD}/topology/nodes/{index}/gpu_id', f'{gpu_id}\n')
        host.write(f'{KFD}/topology/nodes/{index}/properties',
                   f'simd_count 480\nlocation_id {int(bdf[5:7], 16) << 8}\ndomain 0\n')
        files = {'mem_info_vram_total': 64 * GIB, 'mem_info_vram_used': len(pids) * GIB,
                 'gpu_busy_percent': 0, 'serial_number': f'S{index}',
                 'hwmon/hwmon0/power1_average': 90000000, 'hwmon/hwmon0/temp1_crit': 100000,
                 **{f'hwmon/hwmon0/temp{sensor}_input': 50000 for sensor in (1, 2, 3)}}
        for name, value in files.items():
            host.write(f'{folder}/{name}', f'{value}\n')
        for pid in sum(cards.values(), []):
            host.write(f'{KFD}/proc/{pid}/vram_{gpu_id}', f'{GIB * (pid in pids)}\n')


def add_npus(host: Host, cards: dict[str, list[int]], library: Path) -> None:
    ids = ''.join(f'{bdf} ---> {index}\n' for index, bdf in enumerate(cards))
    spaces, chips = '', ''
    for index, (bdf, pids) in enumerate(cards.items()):
        host.write(f'{host.add_card(bdf, ASCEND)}/devdrv_sysfs_bdf_to_devid', ids)
        chips += f'chip {index}.0 {bdf} {index}\nmemory {index}.0 21527 {len(pids) * 1024}\n'
        for pid in pids:
            host.write(f'/proc/svm/task/{pid}/summary', SUMMARY)
            spaces += (f'ns_id {pid} identify 0 root_tgid {pid} dev_num 1\n'
                       f'logic_devid udevid\n0 {index}\n')
    host.write('/proc/uda/namespace_node', spaces)
    host.write('/dcmi', chips + 'temperature * 50\npower * 300\n')
    symlink(host, '/usr/local/dcmi/libdcmi.so', str(library.resolve()))


def make(root: Path, vendor: str, card_count: int, holders: int, processes: int,
         library: Path) -> Host:
    host = Host(root)
    pids = [*range(FIRST_PID, FIRST_PID + holders)]
    cards = {f'0000:{index + 1:02x}:00.0': pids[index::card_count] for index in range(card_count)}
    for number in range(processes):
        add_process(host, FIRST_PID + number, number < holders)
    symlink(host, '/proc/1/ns/mnt', 'mnt:[1]')
    for name in ('meminfo', 'loadavg', 'pressure', 'sys'):
        if os.path.exists(f'/proc/{name}'):
            symlink(host, f'/proc/{name}', f'/proc/{name}')
    if vendor == 'hygon':
        add_dcus(host, cards)
    else:
        add_npus(host, cards, library)
    # As often as the module reads the links. Its polls for a dropout are counted in a guest.
    host.write('/etc/accelward.conf', '[policy]\nmode = observe\n[cards]\npoll_interval = 3s\n')
    return host
