"""Usage: idle.py BUILD WARM_S WINDOW_S. The daemon's CPU and memory while nothing happens."""
import collections
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import idle_host

SIZES = [(2, 8, 200), (16, 256, 5000)]
WINDOWS = 5
GOAL_PERCENT = 0.25


def family(pid: int) -> list[int]:
    return [pid, *map(int, Path(f'/proc/{pid}/task/{pid}/children').read_text().split())]


def cpu_seconds(pid: int) -> collections.Counter:
    """By process name. Helpers that have ended count only in clock ticks."""
    seconds = collections.Counter()
    for member in family(pid):
        with contextlib.suppress(OSError):
            name = Path(f'/proc/{member}/comm').read_text().strip()
            seconds[name] += int(Path(f'/proc/{member}/schedstat').read_text().split()[0]) / 1e9
    ended = Path(f'/proc/{pid}/stat').read_text().split()[15:17]
    seconds['ended'] = sum(map(int, ended)) / os.sysconf('SC_CLK_TCK')
    return seconds


def pss_mib(pid: int) -> float:
    kib = 0
    for member in family(pid):
        with contextlib.suppress(OSError, IndexError):
            totals = Path(f'/proc/{member}/smaps_rollup').read_text()
            kib += int(totals.split('\nPss:')[1].split()[0])
    return kib / 1024


def check(build: Path, host: idle_host.Host, cards: int, holders: int) -> None:
    """A daemon that sees nothing would be cheap too."""
    status = json.loads(subprocess.check_output(
        [build / 'accelwardctl', '--root', host.root, 'status', '--json']))
    seen = [holder for card in status['cards'] for holder in card['holders']
            if 'container' in holder]
    warm = sum('temperature' in card and card['state'] == 'ok' for card in status['cards'])
    if (warm, len(seen), status['coverage']['memory']['state']) != (cards, holders, 'full'):
        sys.exit(f'{host.root.name}: the daemon reads {warm} cards and {len(seen)} holders: '
                 f'{status["coverage"]["memory"]["reason"]}')


def report(name: str, pid: int, marks: list[tuple[float, collections.Counter]]) -> float:
    shares = [100 * (after.total() - before.total()) / (end - start)
              for (start, before), (end, after) in zip(marks, marks[1:])]
    parts = (marks[-1][1] - marks[0][1]).most_common(8)
    span = marks[-1][0] - marks[0][0]
    # With the module loaded there is no poller, as test_verdicts.py shows.
    pollers = sum(Path(f'/proc/{each}/comm').read_text() == 'aw-config\n' for each in family(pid))
    print(f'{name:24} {statistics.mean(shares):6.3f} ({min(shares):.3f} to {max(shares):.3f}) '
          f'{len(family(pid)) - pollers:9} {pollers:7} {pss_mib(pid):7.1f}  '
          + ', '.join(f'{part} {100 * seconds / span:.3f}' for part, seconds in parts))
    return statistics.mean(shares)


def main() -> None:
    build, warm_s, window_s = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir='/dev/shm')))
        runs = {}
        for vendor in ('ascend', 'hygon'):
            for size in SIZES:
                host = idle_host.make(folder / f'{vendor}-{size[0]}', vendor, *size,
                                      build / 'tests/dcmi/libdcmi.so')
                log = stack.enter_context(open(build / f'bench/idle-{host.root.name}.log', 'w'))
                daemon = stack.enter_context(subprocess.Popen(
                    [build / 'accelwardd', '--root', host.root], stderr=log,
                    env={'DCMI_STANDIN': str(host.path('/dcmi'))}))
                stack.callback(daemon.terminate)
                runs[vendor, size] = host, daemon.pid, []
        print(f'Idle cost: {warm_s} s to fill the trends, then {WINDOWS} windows of {window_s} s',
              flush=True)
        for pause_s in [warm_s] + [window_s] * WINDOWS:
            time.sleep(pause_s)
            for _, pid, marks in runs.values():
                marks.append((time.monotonic(), cpu_seconds(pid)))
        print(f'{"cards, holders":24} {"% of a core (range)":23} processes pollers PSS MiB  '
              'largest shares')
        shares = []
        for (vendor, (cards, holders, _)), (host, pid, marks) in runs.items():
            check(build, host, cards, holders)
            shares.append(report(f'{cards} {vendor}, {holders}', pid, marks))
        print(f'Goal, under {GOAL_PERCENT}% of a core:',
              'met' if max(shares) < GOAL_PERCENT else 'missed')


if __name__ == '__main__':
    main()
