"""The module on a kernel that checks it: `make vm-debug`."""
import os
import re
import shlex
import time
from pathlib import Path

import pytest

from rig import build

ROUNDS = int(os.environ.get("ROUNDS", 200))
CHECKS = ("KASAN", "PROVE_LOCKING", "DEBUG_KMEMLEAK", "DEBUG_ATOMIC_SLEEP")
CARDS, KMEMLEAK = "/sys/kernel/accelward/cards", "/sys/kernel/debug/kmemleak"
RAISE, CPU = "write /sys/kernel/standin/control", "write /sys/devices/system/cpu/cpu1/online"
CHURN = Path(__file__).parent / "module/churn.c"
OUT_OF_TREE = 1 << 12


# Firmware grants AER and hot-plug only to a kernel that has ASPM, which the checking one lacks.
@pytest.mark.slow
@pytest.mark.machine(cmdline="pcie_ports=native", timeout=7200)
def test_loads_and_unloads_race_faults_hot_plug_and_readers(guest_kernel, vm):
    config = (guest_kernel.headers / ".config").read_text()
    if not all(f"CONFIG_{check}=y" in config for check in CHECKS):
        pytest.skip("this kernel lacks the checks; see `make vm-debug`")
    noisy, pluggable, restless, flaky = (vm.plug(model) for model in ("ascend", "hygon") * 2)
    # Uncorrectable errors are all native, so that one thread recovers from them in turn. Two
    # recoveries at once on a card, beside a removal, can hang the PCI core: they take the card's
    # lock and pci_bus_sem in opposite orders.
    races = {
        "faults": f"{RAISE} ghes {noisy} 2 64 1;sleep 150;{RAISE} aer {noisy} 2 64 1;sleep 150;"
                  f"{RAISE} aer {noisy} 0 16384 1;sleep 300;{RAISE} dma_fault {noisy} 1;sleep 300",
        "fatal errors": f"sleep 5000;{RAISE} aer {noisy} 1 262144 1",
        "dropouts": f"sleep 1500;{RAISE} silence {flaky} 400",
        "removes and rescans": f"sleep 4000;write {restless.path}/remove 1;"
                               f"write {restless.port.path}/rescan 1",
        "CPU hot-plugs": f"sleep 15000;{CPU} 0;{CPU} 1",
        "sysfs writes": ";".join(f"write {CARDS}/{card}/fenced {value};sleep 150"
                                 for card in (noisy, restless, pluggable) for value in (1, 0)),
        "sysfs polls": f"hold {CARDS}/{noisy}/state 400;sleep 200",
        "device reads": "storms;hold /dev/accelward 100;sleep 300",
    }
    vm.put("/rig/accelward.ko", build.module(guest_kernel))
    vm.put("/bin/churn", build.program(vm.arch, CHURN, "-static"))
    churn = vm.spawn(f"exec churn {ROUNDS} /rig/accelward.ko {shlex.join(races.values())} "
                     ">/tmp/counts 2>/tmp/log")
    plugs = 0
    try:
        while churn.alive:
            pluggable.unplug()
            pluggable.replug()
            plugs += 1
            time.sleep(20)
    except AssertionError:
        print(vm.run("cd /proc; for task in $(grep -l State:.D */task/*/status); do "
                     "cat ${task%status}stack; done; grep -A60 'WARNING:\\|BUG' /tmp/log").stdout)
        raise
    assert churn.returncode == 0

    log = vm.read("/tmp/log")
    counts = dict(zip([*races, "refused unloads"], map(int, vm.read("/tmp/counts").split())))
    counts.update({"slot hot-plugs": plugs, "storms": log.count("masked a correctable storm")})
    print(f"\n{ROUNDS} rounds beside {counts}")
    report = re.search(r"WARNING:|\bBUG\b|Call Trace:", log)
    assert not report, log[report.start():][:8000]
    # A log that lacks a load's line could lack a warning too.
    assert log.count("accelward: watching") == ROUNDS
    assert all(counts.values())
    # kmemleak reports an object once it is 5 s old and two scans have found it unreferenced.
    time.sleep(6)
    vm.sh(f"for i in 1 2; do echo scan >{KMEMLEAK} || exit; done", timeout=1200)
    assert not vm.read(KMEMLEAK)
    assert re.search(r"debug_locks: +1\b", vm.read("/proc/lockdep_stats"))
    assert int(vm.read("/proc/sys/kernel/tainted")) == OUT_OF_TREE
