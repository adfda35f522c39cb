"""A fault is contained on a host that is unwell itself, and what had to wait arrives afterwards."""
import contextlib
import json
import re
import signal

import pytest

from hook_support import add_hook, go_offline, go_online, hooked, wait_hooked
from recovery_support import holder
from rig.host import ROOT

pytestmark = pytest.mark.only("amd64")
STATE = "/var/lib/accelward"


def fail_and_see_it_contained(card, job):
    card.aer("fatal")
    card.wait_sysfs("fenced", 1)
    assert job.wait() < 0


def gap(vm, name):
    coverage = vm.status()["coverage"].get(name, {"state": "full"})
    return coverage["reason"] if coverage["state"] != "full" else ""


def on_disk(vm, card):
    lines = vm.read(f"{STATE}/incidents.jsonl", missing="").splitlines()
    return any(json.loads(line).get("device") == card.bdf for line in lines if line.endswith("}"))


@contextlib.contextmanager
def full(vm):
    # To the last block: a large request is refused while a small one still fits.
    vm.sh(f"cd {STATE} && for size in 64M 32M 16M 8M 4M 2M 1M 256K 64K 16K 4K 1K; do "
          "while fallocate -l $size filler$((n += 1)); do :; done; done 2>/dev/null")
    yield "No space left"
    vm.sh(f"rm {STATE}/filler*")


@contextlib.contextmanager
def read_only(vm):
    """As after an error: files that are open for writing do not prevent it."""
    vm.write("/proc/sysrq-trigger", "u")
    vm.wait_dmesg("Emergency Remount complete")
    yield "Read-only"
    vm.sh(f"mount -o remount,rw {STATE}")


@contextlib.contextmanager
def stalled(vm):
    def throttle(bytes_per_s):
        vm.qemu.qmp("block_set_io_throttle", device="disk", bps=bytes_per_s, bps_rd=0, bps_wr=0,
                    iops=0, iops_rd=0, iops_wr=0)

    throttle(1)
    writer = vm.spawn(f"for n in 1 2 3; do echo >{STATE}/probe; sync {STATE}/probe; done")
    yield "timed out"
    assert writer.alive
    throttle(0)
    writer.wait()


@pytest.mark.machine(disk=True)
@pytest.mark.parametrize("trouble", [
    full, pytest.param(read_only, marks=pytest.mark.slow),
    pytest.param(stalled, marks=pytest.mark.slow)])
def test_the_disk_is(vm, trouble):
    card = vm.plug("ascend")
    add_hook(vm)
    vm.start()
    job = holder(card)
    with trouble(vm) as reason:
        fail_and_see_it_contained(card, job)
        vm.daemon.wait_log(f"{card.bdf}.*pid {job.pid}")
        assert wait_hooked(vm, device=card.bdf)["state"] == "failed"
        vm.wait(lambda: reason in gap(vm, "history"), "status to show the gap")
        if trouble is not stalled:
            assert vm.incidents(device=card.bdf) and not on_disk(vm, card)
            vm.daemon.kill()
            vm.daemon.start()
    vm.wait(lambda: not gap(vm, "history") and on_disk(vm, card), "the incident to reach the disk")
    vm.wait(lambda: not gap(vm, "recorder"), "the recorder to write again")
    assert len(vm.incidents(device=card.bdf)) == len(hooked(vm, device=card.bdf)) == 1


def test_the_clock_is_stepped_and_a_holder_is_unkillable(vm):
    card = vm.plug("ascend")
    add_hook(vm)
    go_offline(vm)
    vm.start("[policy]\nkill_grace = 2s\n")
    stubborn, stuck = holder(card, ignore_term=True), holder(card)
    stuck.sleep_in_driver(card, 600)
    card.aer("fatal")
    vm.sh("date -s 2001-01-01")
    assert stubborn.wait() == -signal.SIGKILL and card.sysfs("fenced") == "1"
    vm.sh("date -s 2037-01-01")
    incident = vm.wait_incident(lambda each: "stuck in the kernel" in str(each["actions"]))
    assert [each["pid"] for each in incident["actions"] if each["result"] == "failed"
            and each["action"] == "sigkill"] == [stuck.pid]
    assert vm.status()["running"] and stuck.alive

    go_online(vm)
    [alert] = vm.wait(lambda: [each for each in hooked(vm, id=incident["id"])
                               if "outlives SIGKILL" in str(each["advice"])][:1], "the hook")
    assert alert["delivery"]["waited"] < vm.uptime
    vm.unblock()
    assert stuck.wait() < 0


@pytest.mark.slow
def test_host_memory_is_exhausted(vm):
    card = vm.plug("ascend")
    add_hook(vm)
    # The daemon inherits what the unit would give it.
    unit = (ROOT / "packaging/accelward.service").read_text()
    vm.write("/proc/1/oom_score_adj", re.search("^OOMScoreAdjust=(.*)", unit, re.MULTILINE)[1])
    vm.start()
    job = holder(card, ignore_term=True)
    vm.allow_warning("oom-killer")
    vm.sh(f"for pid in 1 {job.pid}; do echo -1000 >/proc/$pid/oom_score_adj; done")
    # The daemon is picked last. Between two hogs, it would be all that the kernel can pick.
    vm.spawn("for i in $(seq 20); do (echo 0 >/proc/self/oom_score_adj; exec sleep 900) & done")
    vm.wait(lambda: vm.sh("pidof sleep | wc -w") == "20", "other processes to pick")
    # Memory that no kill gives back, and two processes that take all the rest, again and again.
    vm.sh("mount -t tmpfs -o size=100% tmpfs /mnt && fallocate /mnt/ballast -l "
          "$(awk '/MemAvailable/ { print $2 - 12000 }' /proc/meminfo)K")
    hogs = [vm.spawn("while :; do (echo 0 >/proc/self/oom_score_adj; exec tail /dev/zero); done")
            for _ in range(2)]
    vm.wait_dmesg("Out of memory: Killed process")
    fail_and_see_it_contained(card, job)
    vm.daemon.wait_log(f"{card.bdf}.*pid {job.pid}")
    for hog in hogs:
        hog.signal(signal.SIGKILL)
    vm.sh("umount /mnt")
    assert wait_hooked(vm, device=card.bdf)["state"] == "failed"
    vm.wait(lambda: on_disk(vm, card), "the incident to reach the disk")
    assert "(accelwardd)" not in vm.dmesg() and "(aw-" not in vm.dmesg()


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_journald_is_frozen(vm):
    card = vm.plug("ascend")
    add_hook(vm)
    vm.daemon.install()
    pid, job = vm.daemon.pid, holder(card)
    journald = vm.sh("systemctl show --value -p MainPID systemd-journald")
    vm.sh(f"kill -STOP {journald}")
    # Its socket takes some hundreds of entries before a writer has to wait.
    for _ in range(4):
        vm.spawn("seq 600 | logger -d -u /run/systemd/journal/socket")
    vm.wait(lambda: vm.ctl("drill --severity info") and gap(vm, "alerts"), "the log to block")
    fail_and_see_it_contained(card, job)
    summary = wait_hooked(vm, kind="aer")["summary"]
    assert not vm.daemon.journal("ACCELWARD_KIND=aer")

    vm.sh(f"kill -CONT {journald}")
    [entry] = vm.wait(lambda: vm.daemon.journal("ACCELWARD_KIND=aer"), "the alert")
    assert (entry["MESSAGE"], vm.daemon.pid) == (summary, pid)
    vm.wait(lambda: not gap(vm, "alerts"), "the gap to close")
