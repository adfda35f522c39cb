"""Stalls that are caught while the host still runs, and what is saved for later."""
import re
import time

import pytest

from hang_support import HISTORY, hangs
from module import Module
from rig import GiB
from rig.shell import PATIENCE_S

TOOL = "/usr/local/Ascend/driver/tools/msnpureport"
# What docs/configuration.md promises for the default `stall`.
REPORTED_WITHIN_S = 5
# Just short of the kernel's own detectors. No scenario waits for its end.
LONG_STALL_S = 19


def pids_of(vm, names: str) -> list[str]:
    return re.findall(r"\d+", vm.run(f"grep -lsxE '{names}' /proc/[0-9]*/comm").stdout)


def confine(vm, cpus: list[int], *pids: object) -> None:
    mask = sum(1 << cpu for cpu in cpus)
    vm.sh(" && ".join(f"taskset -p {mask:x} {pid}" for pid in pids))


def start_on(vm, cpu: int) -> None:
    """The module's thread, the daemon and its helpers run on no other CPU."""
    vm.plug("ascend"), vm.plug("ascend")
    # The kernel's errors go to the console, since dmesg would need a fork during the stall.
    vm.write("/proc/sys/kernel/printk", 4)
    vm.load_module()
    confine(vm, [cpu], "$PPID", *pids_of(vm, "accelward"))
    vm.daemon.start()


def stick(vm, cpu: int, seconds: float) -> float:
    """Returns the uptime at which the stall begins, and marks it in the kernel's log."""
    vm.stick_cpu(cpu, seconds)
    # The stand-in waits as long. A slow host can only make the mark late.
    time.sleep(0.1)
    vm.printk("the stall begins")
    return vm.uptime


def logged_after(vm, cpu: int) -> float:
    """Seconds from the mark to the module's line, by the log's clock, which is not the uptime."""
    pattern = (r"(?s)([\d.]+)\] the stall begins.*?"
               rf"([\d.]+)\] accelward: CPU {cpu} has taken no interrupts for 4 s")
    found = vm.wait(lambda: re.search(pattern, vm.qemu.console), "the module's line")
    return float(found[2]) - float(found[1])


def last_seen_without(vm, path: str, text: str) -> float:
    """Waits for the text, and returns the last uptime at which the file still lacked it."""
    began = lacked = now = vm.uptime
    while text not in vm.read(path, missing=""):
        assert now - began < PATIENCE_S, f"{path} never had {text!r}"
        time.sleep(0.05)
        lacked, now = now, vm.uptime
    return lacked


@pytest.mark.parametrize("cpu", [0, 1])
def test_a_cpu_with_interrupts_off_is_alerted_within_5_s(vm, cpu):
    start_on(vm, 1 - cpu)
    # Unless the daemon brings them to its own CPU, these are woken on the stuck one.
    confine(vm, [cpu], *pids_of(vm, "aw-log|aw-disk"))
    started = stick(vm, cpu, LONG_STALL_S)
    alerted = last_seen_without(vm, "/rig/accelwardd.log", f"CPU {cpu} has taken no interrupts")
    stored = last_seen_without(vm, HISTORY, "host_lockup")
    logged = logged_after(vm, cpu)
    print(f"logged after {logged:.2f} s, alerted after {alerted - started:.2f} s")
    assert logged < REPORTED_WITHIN_S and alerted - started < REPORTED_WITHIN_S
    # The history has no deadline, but does not wait for the CPU.
    assert stored - started < LONG_STALL_S - 1
    assert "heartbeat-hard" not in vm.read(HISTORY)


@pytest.mark.slow
def test_a_daemon_that_waits_for_the_stuck_cpu_alerts_once_it_runs_again(vm):
    start_on(vm, 1)
    stick(vm, 1, 8.5)
    assert logged_after(vm, 1) < REPORTED_WITHIN_S
    vm.daemon.wait_log("Host: CPU 1")
    incident = vm.wait_incident(lambda each: "CPU 1 ran again after" in each["summary"])
    assert vm.incidents() == [incident] and incident["stuck_seconds"] >= 8


def test_the_module_moves_its_sleeping_reader_off_the_stuck_cpu(vm):
    def state_and_cpu() -> tuple[str, int]:
        fields = vm.read(f"/proc/{reader.pid}/stat").rpartition(") ")[2].split()
        return fields[0], int(fields[36])

    confine(vm, [0], "$PPID")
    # With no card and no report of the stall, nothing else wakes the reader.
    Module(vm, stall_ms=0)
    reader = vm.spawn("exec taskset 2 poke read 128 block")
    vm.wait(lambda: "accelward" in vm.run(f"ls -l /proc/{reader.pid}/fd").stdout and
            state_and_cpu() == ("S", 1), "the reader to sleep")
    confine(vm, [0, 1], reader.pid)
    vm.stick_cpu(1, LONG_STALL_S)
    vm.wait(lambda: state_and_cpu() == ("S", 0), "the reader to be moved", LONG_STALL_S)
    assert "Cpus_allowed_list:\t0-1" in vm.read(f"/proc/{reader.pid}/status")


def test_a_holder_asleep_inside_the_driver_is_only_reported(vm):
    card, _ = vm.plug("ascend"), vm.plug("ascend")
    vm.start("[hang]\nblocked = 2s\n")
    job = vm.job(card, GiB, name="mindie")
    card.wait_holder(job)
    job.sleep_in_driver(card, 80)
    [incident] = vm.wait(lambda: hangs(vm), "the alert")
    event = incident["events"][0]
    assert (event["lockup"], event["pid"], event["device"]) == ("hung_task", job.pid, card.bdf)
    assert "[standin]" in event["text"]
    card.aer("nonfatal")
    card.wait_state("degraded")
    vm.stays(lambda: card.bus_master and not hangs(vm)[0]["actions"], 3, "no action")
    vm.unblock()


@pytest.mark.slow
@pytest.mark.machine(cpus=4)
def test_a_cpu_that_stays_in_the_driver_after_an_error_fails_that_card(vm):
    card, other = vm.plug("hygon"), vm.plug("hygon")
    vm.start()
    vm.write("/proc/sys/kernel/watchdog_thresh", 60)
    vm.write("/sys/module/rcupdate/parameters/rcu_cpu_stall_suppress", 1)
    job, bystander = vm.job(card, GiB), vm.job(other, GiB)
    other.wait_holder(bystander)
    card.aer("nonfatal")
    card.wait_state("degraded")
    vm.stick_cpu(3, 26, irqs_off=False)
    vm.stays(lambda: job.alive and card.bus_master, 15, "no action")
    assert job.wait() == -15 and not card.can_dma()
    assert "stuck" in vm.wait_incident(state="failed")["summary"]
    assert other.bus_master and bystander.alive


def test_the_private_log_is_saved_when_an_ascend_card_is_lost(vm):
    card = vm.plug("ascend")
    vm.put(TOOL, '#!/bin/sh\nmkdir -p now/slog/host && echo "$1" >now/slog/host/host_kernel.log\n',
           mode=0o755)
    vm.start()
    card.chips[0].lose_heartbeat()
    folder = vm.daemon.wait_log(r"private log is saved in (\S+)")[1]
    assert vm.read(f"{folder}/now/slog/host/host_kernel.log") == "-f"
    vm.wait_incident(lambda incident: folder in str(incident), device=card.bdf)


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_the_vendors_log_tool_is_not_run_during_maintenance(vm):
    card = vm.plug("ascend")
    vm.put(TOOL, "#!/bin/sh\ntouch /run/exported\n", mode=0o755)
    vm.start()
    vm.ctl("maintenance on")
    card.chips[0].lose_heartbeat()
    card.wait_state("lost")
    vm.stays(lambda: not vm.exists("/run/exported"), 4, "no export")


@pytest.mark.only("amd64")
def test_a_stuck_cpu_fails_the_check_and_is_one_incident_with_its_duration(vm):
    vm.plug("ascend")
    vm.start()
    vm.stick_cpu(1, 12, irqs_off=False)
    vm.wait(lambda: '"stuck_cpus":[{"cpu":1' in vm.read("/run/accelward/status.json"), "the status")
    assert vm.read("/run/accelward/check/npd").startswith("2 CPU 1 is stuck")
    incident = vm.wait_incident(lambda each: "CPU 1 ran again after" in each["summary"])
    assert vm.incidents() == [incident] and incident["stuck_seconds"] >= 10
    vm.wait(lambda: vm.run("accelwardctl check").returncode == 0, "check to pass")
