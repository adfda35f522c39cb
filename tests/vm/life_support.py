"""What the scenarios of a half-dead host share."""
import re

import pytest

from hang_support import load_i6300esb, settings, wait_armed
from rig import GiB

DEAD_AFTER_S = 12
TIMEOUT_S = 12
FOR_EVER_S = 3600
# It tells the console, which outlasts the reset. The first line needs no fork, and the second does.
_HOOK = """#!/bin/sh
read -r alert
case $alert in *'test of life'*) ;; *) exit 0 ;; esac
echo "<0>hook: $ACCELWARD_PRIORITY $ACCELWARD_KIND" >/dev/kmsg
echo "<0>hook: $(grep Cpus_allowed_list /proc/self/status)" >/dev/kmsg
"""


def life(vm):
    return vm.status()["coverage"]["life"]


def start(vm, dead_after=f"{DEAD_AFTER_S}s", timeout=TIMEOUT_S, module="", resets=True, more=""):
    """Starts the product with a hook, and returns once the pingers have their orders."""
    vm.allow_warning("soft lockup|detected (expedited )?stall|kthread starved|blocked for more")
    vm.put("/etc/accelward.hooks/tell", _HOOK, mode=0o700)
    load_i6300esb(vm)
    vm.start(settings(f"dead_after = {dead_after}\n{more}", timeout), module)
    wait_armed(vm)
    if resets:
        vm.wait(lambda: re.search(r"for \d+ \w+ is reset", life(vm)["reason"]), "the orders")
    vm.wait(lambda: vm.run("grep -lx aw-hook /proc/[0-9]*/comm").stdout, "the hook's process")


def holder_of(vm, card):
    job = vm.job(card, GiB, name="mindie", container=True)
    card.wait_holder(job)
    return job


def hooked(vm):
    return re.findall(r"hook: (.*)", vm.qemu.console.replace("\r", ""))


def take_no_interrupts(vm, card, job, seconds=FOR_EVER_S):
    job.spin_in_driver(card, 3, seconds, irqs_off=True)


def never_schedule(vm, card, job, seconds=FOR_EVER_S):
    job.spin_in_driver(card, 3, seconds, irqs_off=False)


def block_forks(vm, card, job, seconds=FOR_EVER_S):
    """A move into a cpuset holds up every fork, and waits for the address space of the job."""
    if vm.kernel.release.startswith("3."):
        pytest.skip("before Linux 4.2, a move between cgroups holds up only that process's forks")
    vm.sh("mkdir /run/cpuset && mount -t cgroup -o cpuset cpuset /run/cpuset && cd /run/cpuset && "
          "mkdir job && echo 0 >job/cpuset.cpus && echo 0 >job/cpuset.mems && mkfifo /run/move")
    mover = vm.spawn(f"read -r _ <>/run/move; echo {job.pid} >/run/cpuset/job/cgroup.procs")
    vm.wait(lambda: "/run/move" in vm.run(f"ls -l /proc/{mover.pid}/fd").stdout, "the mover")
    job.sleep_in_driver(card, seconds, mapping=True)
    vm.write("/run/move", "now\n")
