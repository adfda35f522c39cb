"""Usage: failover.py ROUNDS GIVE_UP_S. From a card's dropout to the next answered request.

Each run has a guest of its own, with real Podman and two cards. Times are by the guest's clock,
which follows this machine's, so they hold only if that is quiet.
"""
import contextlib
import statistics
import sys
import time
from pathlib import Path
from typing import Iterator, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'vm'))
from container_support import (HEALTHY, Engine, ask, devices, wait_answer,  # noqa: E402
                               wait_job, wait_offer)
from rig import Guest, Machine, kernel  # noqa: E402
from rig.card import Card  # noqa: E402
from rig.host import NATIVE  # noqa: E402

GOAL_S = 10
ASK_EVERY_S = 0.1
SETTLE_S = 5


class Times(NamedTuple):
    """Seconds until the server's process had started, and until it had answered; or None."""
    started: float | None
    answered: float | None


@contextlib.contextmanager
def host() -> Iterator[tuple[Guest, Engine, Card]]:
    with Guest(kernel.from_debian(NATIVE), Machine(systemd=True, containers=True)) as vm:
        card, _ = vm.plug('ascend'), vm.plug('ascend')
        yield vm, Engine(vm, 'podman'), card


def time_answer(vm: Guest, since: float, limit_s: float) -> Times:
    while vm.uptime - since < limit_s:
        if answer := ask(vm):
            return Times(answer['started'] - since, vm.uptime - since)
        time.sleep(ASK_EVERY_S)
    return Times(None, None)


def time_dropout(card: Card, limit_s: float) -> Times:
    time.sleep(SETTLE_S)
    since = card.vm.uptime
    card.drop()
    return time_answer(card.vm, since, limit_s)


def own_start(limit_s: float) -> Times:
    """Its second start, since a restart finds the files cached too."""
    with host() as (vm, podman, card):
        podman.run('server', devices(card))
        wait_answer(card)
        vm.sh('podman stop server')
        time.sleep(SETTLE_S)
        since = vm.uptime
        vm.spawn('podman start server >/dev/null')
        return time_answer(vm, since, limit_s)


def with_accelward(limit_s: float) -> Times:
    """The server outlives its card, so the restart waits for accelward to end it."""
    with host() as (vm, podman, card):
        vm.daemon.start()
        vm.ctl('enable podman')
        wait_offer(card)
        wait_job(card, podman.run('server', f'--restart always {HEALTHY}'))
        wait_answer(card)
        return time_dropout(card, limit_s)


def without_accelward(limit_s: float) -> tuple[Times, int]:
    """The server exits at its first error, which is the most that a restart policy can ask."""
    with host() as (vm, podman, card):
        podman.run('server', f'--restart always {devices(card)}', on_dead_card='exit')
        wait_answer(card)
        time.sleep(SETTLE_S)
        since = vm.uptime
        card.drop()
        answered = time_answer(vm, since, limit_s).answered
        starts = [float(line.split()[3]) for line in podman.logs('server').splitlines()
                  if line.startswith('server: started at')][1:]
        return Times(starts[0] - since if starts else None, answered), len(starts)


def row(name: str, runs: list[Times], limit_s: float) -> None:
    def cell(values: tuple[float | None, ...]) -> str:
        if None in values:
            return f'none in {limit_s:.0f} s ({values.count(None)} of {len(values)})'
        return f'{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})'

    started, answered = map(cell, zip(*runs))
    print(f'{name:38}{len(runs):5}  {started:26}{answered}', flush=True)


def main() -> int:
    rounds, limit_s = int(sys.argv[1]), float(sys.argv[2])
    pairs = [(own_start(limit_s), with_accelward(limit_s)) for _ in range(rounds)]
    own, ours = map(list, zip(*pairs))
    peer, restarts = without_accelward(limit_s)
    print(f'{"Seconds: median (least to most)":38} runs  {"to the process":26}to an answer')
    row('podman start, with no fault', own, limit_s)
    row('A dropout, with accelward', ours, limit_s)
    row('A dropout, without it', [peer], limit_s)
    print(f'\nWithout accelward, Podman restarted the server {restarts} times, on the same card.')
    if any(run.answered is None for run in own + ours):
        return 1
    added = [after.answered - alone.answered for alone, after in pairs]
    print(f"With it, the outage is the server's own start plus {statistics.median(added):.1f} s, "
          f'and at most {max(added):.1f} s. The goal of under {GOAL_S} s is '
          f'{"met" if max(added) < GOAL_S else "MISSED"}.')
    return 0


if __name__ == '__main__':
    sys.exit(main())
