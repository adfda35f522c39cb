"""A fixture host with many DCUs and holders."""
from fixture_host import DCU

KFD = '/sys/class/kfd/kfd'
# Above every real pid.
FIRST_PID = 3000000


def add_dcus(host, cards, holders):
    """Returns their addresses. The holders are dealt out in turn."""
    addresses = [f'{i // 30:04x}:{i % 30 + 1:02x}:00.0' for i in range(cards)]
    for i, address in enumerate(addresses):
        host.add_card(address, DCU)
        host.write(f'{KFD}/topology/nodes/{i + 1}/gpu_id', f'{1000 + i}\n')
        host.write(f'{KFD}/topology/nodes/{i + 1}/properties',
                   f'location_id {i % 30 + 1 << 8}\ndomain {i // 30}\n')
    for pid in range(FIRST_PID, FIRST_PID + holders):
        host.write(f'{KFD}/proc/{pid}/vram_{1000 + pid % cards}', f'{1 << 28}\n')
        host.write(f'/proc/{pid}/comm', 'vllm\n')
        host.write(f'/proc/{pid}/cmdline', 'vllm\0')
        host.write(f'/proc/{pid}/stat', f'{pid} (vllm) S 1 {pid} {pid} 0 -1 0 ' + '0 ' * 43)
        host.write(f'/proc/{pid}/status', 'State:\tS\nUid:\t1000\t1000\t1000\t1000\nThreads:\t1\n')
        host.write(f'/proc/{pid}/cgroup', '0::/user.slice\n')
    return addresses


def drop(host, addresses):
    for address in addresses:
        with open(host.path(f'/sys/bus/pci/devices/{address}/config'), 'r+b') as file:
            file.write(b'\xff' * 256)
