"""Usage: beside_rasdaemon.py ROUNDS. Latency and memory in one guest, and the module's cost.

The guest's clock counts instructions, a nanosecond each, and skips idle time. So the figures do not
depend on how busy this machine is.
"""
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'vm'))
from rig import Guest, Machine, build, debian, kernel  # noqa: E402
from rig.host import BUILD, NATIVE, TRIPLETS, cached  # noqa: E402

TIMEOUT_S = 3 * 3600
TRACING = '/sys/kernel/debug/tracing'
# QEMU's teaching device, which the module can be told to watch.
EXTRA_CARDS, EXTRA_IDS = 14, '1234:11e8=ascend'
COUNT_S = 20
# A card that fails every few seconds would otherwise have its alerts summarised.
CONFIG = '[policy]\nincident_gap = 1s\nquiet_period = 1s\n'


def machine() -> Machine:
    words = ['-icount', 'shift=0,sleep=off']
    for number in range(EXTRA_CARDS):
        words += ['-device', f'pcie-root-port,id=extra{number},chassis=2,slot={number},'
                  f'io-reserve=0,addr={0x14 + number // 8:x}.{number % 8},multifunction=on',
                  '-device', f'edu,bus=extra{number}']
    return Machine(cpus=1, qemu=words, timeout=TIMEOUT_S)


def run(vm: Guest, command: str, progress: Path | None = None) -> str:
    """The guest's clock runs far ahead of ours, so it cannot keep the timeout."""
    process = vm.spawn(f'{{ {command}; }} >/tmp/out 2>&1')
    while process.alive:
        time.sleep(2 if progress else 0.2)
        if progress:
            progress.write_text(vm.read('/tmp/out', missing='') + '\n')
    if process.returncode:
        sys.exit(f'{command} failed:\n{vm.read("/tmp/out")[-2000:]}')
    return vm.read('/tmp/out')


def processes(vm: Guest, name: str) -> list[str]:
    """The folders in /proc of those whose name matches."""
    files = vm.run(f"grep -slxE '{name}' /proc/[0-9]*/comm").stdout.split()
    return [file.removesuffix('/comm') for file in files]


def module_cost(vm: Guest) -> None:
    print(f'\n{"The module alone, a second":28} thread wake-ups  timer beats a CPU  config reads')
    for cards, parameters in ((2, ''), (2 + EXTRA_CARDS, f'ids={EXTRA_IDS}')):
        vm.load_module(parameters)
        if len(vm.sh('ls /sys/kernel/accelward/cards').split()) != cards:
            sys.exit(f'the module does not watch {cards} cards')
        vm.sh(f'cd {TRACING} && echo p:beats accelward:on_timer >kprobe_events && '
              'echo p:reads standin:overlay_read >>kprobe_events && '
              'echo 1 >events/kprobes/enable')
        counts = (f'grep ^voluntary {processes(vm, "accelward")[0]}/status; '
                  f'cat {TRACING}/kprobe_profile')
        numbers = [int(line.split()[1]) for line in
                   run(vm, f'sleep 2; {counts}; sleep {COUNT_S}; {counts}').splitlines()]
        wakes, beats, reads = ((b - a) / COUNT_S for a, b in zip(numbers, numbers[3:]))
        print(f'{f"{cards} cards":28} {wakes:15.1f} {beats:18.1f} {reads:13.0f}', flush=True)
        vm.sh(f'cd {TRACING} && echo 0 >events/kprobes/enable && echo >kprobe_events')
        vm.unload_module()


def start_both(vm: Guest) -> None:
    root = cached(f'rasdaemon-{NATIVE}', 'fetching rasdaemon', lambda folder: debian.unpack(
        NATIVE, ['rasdaemon', 'libsqlite3-0'], folder))
    library = f'lib/{TRIPLETS[NATIVE]}/libsqlite3.so.0'
    vm.put('/usr/sbin/rasdaemon', root / 'usr/sbin/rasdaemon')
    vm.put(f'/{library}', (root / 'usr' / library).resolve())
    vm.put('/rig/stopwatch', build.program(NATIVE, Path(__file__).with_name('stopwatch.c')))
    vm.install('accelwardd', 'accelwardctl')
    vm.put('/etc/accelward.conf', CONFIG)
    vm.load_module()
    # Since Linux 6.1 it is woken only when its buffer is half full, unless this is 0.
    vm.sh('mkfifo /tmp/ours /tmp/peer && mkdir -p /var/lib/rasdaemon && '
          f'mkdir {TRACING}/instances/rasdaemon && '
          f'echo 0 >{TRACING}/instances/rasdaemon/buffer_percent')
    # As Debian's unit starts it.
    both = [vm.spawn('exec rasdaemon -f -r 1<>/tmp/peer 2>/tmp/errors'),
            vm.spawn('exec accelwardd 2<>/tmp/ours')]
    run(vm, 'sleep 30')
    if not all(process.alive for process in both):
        sys.exit('a daemon has ended:\n' + vm.sh('accelwardd --check-config 2>&1; cat /tmp/errors'))


def memory(vm: Guest, when: str) -> None:
    def measure(pattern: str) -> tuple[int, float, float]:
        rows = [row for folder in processes(vm, pattern)
                for row in vm.run(f'cat {folder}/smaps_rollup').stdout.splitlines()]
        pss, private = ([int(row.split()[1]) for row in rows if row.startswith(key)]
                        for key in ('Pss:', 'Pss_Anon:'))
        return len(pss), sum(pss) / 1024, sum(private) / 1024

    ours, peer = measure('accelwardd|aw-.*'), measure('rasdaemon')
    print(f'Memory {when}: ours {ours[1]:.2f} MiB PSS ({ours[2]:.2f} anonymous) in {ours[0]} '
          f'processes, rasdaemon {peer[1]:.2f} ({peer[2]:.2f}), ratio {ours[1] / peer[1]:.2f}')


def spread(name: str, values: list[float]) -> None:
    cuts = statistics.quantiles(values, n=100, method='inclusive')
    print(f'{name:44} {len(values):7}' + ''.join(
        f'{value:9.2f}' for value in (min(values), cuts[4], cuts[49], cuts[94], max(values))))


def report(lines: list[str]) -> bool:
    """Whether every fault got all its answers."""
    whole = True
    print(f'\n{"Milliseconds from the fault":44} samples    least       5%   median      95%'
          '     most')
    for kind, marks in (('nonfatal', (1, 2)), ('fatal', (0, 1, 2)), ('dropout', (0, 1))):
        rows = [[int(word) / 1000 for word in line.split()[1:]] for line in lines
                if line.split()[0] == kind]
        good = [row for row in rows if all(row[mark] for mark in marks)]
        if len(good) < len(rows):
            print(f'{kind}: {len(rows) - len(good)} of {len(rows)} faults lack an answer')
            whole = False
        if len(good) < 2:
            continue
        for mark in marks:
            spread(f'{kind} to {("fence", "our alert", "the entry of rasdaemon")[mark]}',
                   [row[mark] for row in good])
        if 2 in marks:
            spread('  ratio of ours to its, pair by pair', [row[1] / row[2] for row in good])
        if 0 in marks:
            first = sum(row[0] < min(row[mark] for mark in marks[1:]) for row in good)
            print(f'  the fence came first in {first} of {len(good)}')
    return whole


def main() -> int:
    with Guest(kernel.from_debian(NATIVE), machine()) as vm:
        cards = [vm.plug('ascend'), vm.plug('ascend')]
        print(f'Linux {vm.sh("uname -r")}')
        module_cost(vm)
        start_both(vm)
        print(f'\n{vm.sh("rasdaemon --version")}')
        memory(vm, 'at the start')
        started = time.monotonic()
        samples = run(vm, f'/rig/stopwatch {sys.argv[1]} /tmp/ours /tmp/peer {cards[0]} {cards[1]}',
                      BUILD / 'bench/latency.txt')
        print(f'{len(samples.splitlines())} faults, in {time.monotonic() - started:.0f} s')
        run(vm, 'sleep 30')
        memory(vm, 'after the faults')
        ours = int(vm.read('/sys/module/accelward/coresize')) / 1024
        peer = vm.read(f'{TRACING}/instances/rasdaemon/buffer_size_kb')
        print(f'In the kernel: our module {ours:.0f} KiB, its trace buffer {peer} KiB for each CPU')
        return not report(samples.splitlines())


if __name__ == '__main__':
    sys.exit(main())
