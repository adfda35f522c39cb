"""Usage: many_cards.py BUILD. How long the last alert takes when every card drops out at once."""
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'cli'))
from fixture_host import Host, wait_for  # noqa: E402
from many_dcus import add_dcus, drop  # noqa: E402

# The smallest is the peer: the others are given as ratios to it.
SIZES = [(1, 12), (16, 200), (64, 800)]
RUNS = 3
SETTLE_S = 6


def last_alert_s(build: Path, cards: int, holders: int) -> float:
    with tempfile.TemporaryDirectory(dir='/dev/shm') as folder:
        host, log = Host(Path(folder, 'host')), Path(folder, 'log')
        addresses = add_dcus(host, cards, holders)
        with open(log, 'w') as errors, subprocess.Popen(
                [build / 'accelwardd', '--root', host.root], stderr=errors) as daemon:
            try:
                time.sleep(SETTLE_S)
                dropped = time.monotonic()
                drop(host, addresses)
                wait_for(lambda: log.read_text().count(' Next: ') >= cards, 'the alerts')
                return time.monotonic() - dropped
            finally:
                daemon.terminate()


def main() -> None:
    print(f'{"cards, holders":16} seconds to the last alert (range), and against one card')
    one = None
    for cards, holders in SIZES:
        runs = [last_alert_s(Path(sys.argv[1]), cards, holders) for _ in range(RUNS)]
        median = statistics.median(runs)
        one = one or median
        print(f'{f"{cards}, {holders}":16} {median:.2f} ({min(runs):.2f} to {max(runs):.2f}) '
              f'{median / one:6.1f}', flush=True)


if __name__ == '__main__':
    main()
