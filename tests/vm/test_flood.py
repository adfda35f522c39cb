"""A hundred thousand events, and a flood of other kernel lines beside them."""
import contextlib
import re
import statistics
import time
from collections import namedtuple

import pytest

from rig import GiB

EVENTS, PER_FEED = 100_000, 1000
CONTROL, TRACING = "/sys/kernel/standin/control", "/sys/kernel/debug/tracing"
AMD_FAULT = "AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000d address=0xdead0000 flags=0x0020]"
FAULT_LINES, NOISE_LINES = 100, 2000
HELPERS_END_S = 12
CORRECTABLE, NONFATAL, BAD_TLP, RECEIVER, UNSUPPORTED = 2, 0, 1 << 6, 1, 1 << 20
Memory = namedtuple("Memory", "daemon kernel")


def traced(vm) -> int:
    """The AER events that reached the tracepoint, by the kernel's own tracer."""
    stats = vm.sh(f"cat {TRACING}/per_cpu/cpu*/stats")
    return sum(map(int, re.findall(r"^(?:entries|overrun): (\d+)", stats, re.MULTILINE)))


def counted(cards) -> int:
    return sum(int(card.sysfs(f"aer_{severity}")) for card in cards
               for severity in ("correctable", "nonfatal", "fatal"))


def processes_kib(vm) -> list[tuple[str, int]]:
    """The anonymous memory of the daemon and of each helper. A page that they share counts once."""
    found = []
    for path in vm.run("grep -lsxE 'accelwardd|aw-.*' /proc/[0-9]*/comm").stdout.split():
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            rollup = vm.read(path.replace("comm", "smaps_rollup"))
            found.append((vm.read(path), int(re.search(r"Pss_Anon:\s+(\d+)", rollup)[1])))
    return found


def total_kib(processes: list[tuple[str, int]]) -> int:
    """Less one aw-recheck: the first lost event starts it, and chance decides when that is."""
    return sum(kib for _, kib in processes) - dict(processes).get("aw-recheck", 0)


def settled_kib(vm) -> Memory:
    """Of all the daemon's processes, once those that end when idle have; and of the kernel."""
    time.sleep(HELPERS_END_S)
    # A helper can start or end between two reads, which moves the others' shares.
    totals = [total_kib(processes_kib(vm)) for _ in range(5)]
    print(f"\nKiB: {processes_kib(vm)}")
    return Memory(statistics.median(totals),
                  int(re.search(r"SUnreclaim:\s+(\d+)", vm.read("/proc/meminfo"))[1]))


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.machine(timeout=3600)
def test_a_flood_hides_no_fatal_error_and_costs_no_memory(vm):
    cards = noisy, victim, faulty = vm.plug("ascend"), vm.plug("ascend"), vm.plug("hygon")
    # A mask would spare the hook most of the flood.
    vm.start("[faults]\nstorm_rate = 0")
    job, spared = vm.job(victim, GiB), vm.job(noisy, GiB)
    victim.wait_holder(job)
    # The reader of jobs' output makes its tables when the first job ends.
    first = vm.job(faulty, GiB)
    faulty.wait_holder(first)
    first.abort("RuntimeError: HIP out of memory.\n")
    vm.wait_incident(kind="device_oom")
    vm.write(f"{TRACING}/events/ras/aer_event/enable", 1)
    feeds = [
        f"echo aer {noisy} {CORRECTABLE} {BAD_TLP} {PER_FEED} >{CONTROL}",
        f"echo aer {faulty.port} {CORRECTABLE} {RECEIVER} {PER_FEED} >{CONTROL}",
        f"echo ghes {noisy} {NONFATAL} {UNSUPPORTED} {PER_FEED // 4} >{CONTROL}; "
        f"echo ghes {faulty} {CORRECTABLE} {BAD_TLP} {PER_FEED // 4} >{CONTROL}",
        f"for i in $(seq {NOISE_LINES}); do echo log 4eth0: noise $i; done >{CONTROL}; for i in "
        f"$(seq {FAULT_LINES}); do echo 'device_log {faulty} {AMD_FAULT}'; done >{CONTROL}",
    ]
    rounds, early, after, struck = 0, None, None, False
    while (so_far := traced(vm)) < EVENTS:
        feeders = [vm.spawn(feed) for feed in feeds]
        if so_far >= EVENTS // 2 and not struck:
            vm.wait(lambda: traced(vm) > so_far + 100, "the flood")
            victim.aer("fatal")
            struck = True
            assert job.wait() == -15
        assert [feeder.wait(timeout=600) for feeder in feeders] == [0] * len(feeds)
        rounds += 1
        if so_far >= EVENTS // 5 and not early:
            early = settled_kib(vm)
        if so_far >= EVENTS * 3 // 5 and not after:
            after = settled_kib(vm)
    late = settled_kib(vm)

    vm.wait(lambda: counted(cards) == traced(vm), "every traced event to be counted")
    faulty.wait_sysfs("iommu_faults", rounds * FAULT_LINES)
    vm.wait(lambda: noisy.status()["counters"]["aer_correctable"] ==
            int(noisy.sysfs("aer_correctable")), "the daemon's counters")
    incident = vm.wait_incident(device=victim.bdf, state="failed")
    assert incident["holders"][0]["pid"] == job.pid
    assert not victim.bus_master and spared.alive and noisy.bus_master
    lines = len(vm.daemon.log.splitlines())
    print(f"\n{traced(vm)} AER events, {rounds * FAULT_LINES} IOMMU faults, "
          f"{rounds * NOISE_LINES} other lines: {len(vm.incidents())} incidents, {lines} log "
          f"lines; KiB {early} -> {after} -> {late}")
    assert lines < 100
    assert late.kernel - early.kernel < 2048
    # The fatal error has the card's DCMI helper started anew, which then shares fewer pages.
    assert late.daemon - early.daemon < 1024
    assert late.daemon - after.daemon < 256
    assert dict(processes_kib(vm)).get("aw-recheck", 0) < 1024
