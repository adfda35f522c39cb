"""The module alone: a stuck CPU is reported while it is stuck, and a busy or absent one is not."""
import os
import signal
import time

import pytest

import module as aw
from module import Module

# The shortest that the module takes, to make a false report as likely as it can be.
HASTY = dict(stall_ms=1000)


@pytest.mark.parametrize("cpu", [0, 1])
def test_a_cpu_with_interrupts_off_is_reported_while_it_is_stuck(vm, cpu):
    module = Module(vm)
    vm.stick_cpu(cpu, 8)
    stall = module.wait("stall")
    assert (stall.cpu, stall.flags, stall.device) == (cpu, aw.IRQS_OFF, None)
    assert 4000 <= stall.duration_ms <= 5000
    end = module.wait("stall_end", cpu=cpu, flags=aw.IRQS_OFF)
    assert end.duration_ms > stall.duration_ms and end.comm.startswith("kworker")
    assert len(module.records()) == 2
    assert vm.dmesg().count(f"accelward: CPU {cpu} has taken no interrupts for") == 1


@pytest.mark.only("amd64")
def test_a_stall_is_logged_by_a_cpu_that_is_itself_waiting_for_the_stuck_one(vm):
    Module(vm)
    vm.stick_cpu(1, 8)
    time.sleep(1)
    vm.standin("call", 1)
    vm.wait_dmesg(r"accelward: CPU 1 has taken no interrupts for [45] s")


def test_a_cpu_that_does_not_schedule_is_reported_with_its_task_and_driver(vm):
    card = vm.plug("hygon")
    module = Module(vm, **HASTY)
    vm.stick_cpu(1, 4, irqs_off=False)
    stall = module.wait("stall", cpu=1, flags=0)
    assert (stall.device, stall.status) == (card.bdf, 2)
    assert vm.read(f"/proc/{stall.pid}/comm").startswith(stall.comm)
    module.wait("stall_end", cpu=1, flags=0)
    vm.wait_dmesg(r"accelward: CPU 1 has not scheduled for \d s")

    vm.plug("hygon")
    module.forget()
    vm.stick_cpu(1, 4, irqs_off=False)
    stall = module.wait("stall", cpu=1)
    assert (stall.device, stall.status) == (None, 2)


@pytest.mark.slow("arm64")
@pytest.mark.machine(cpus=4)
def test_a_cpu_that_stays_stuck_fails_only_the_card_that_erred(vm):
    erred, probed, quiet = (vm.plug("hygon") for _ in range(3))
    module = Module(vm)
    vm.write("/proc/sys/kernel/watchdog_thresh", 60)
    vm.write("/sys/module/rcupdate/parameters/rcu_cpu_stall_suppress", 1)
    erred.aer("nonfatal")
    probed.aer("nonfatal", "UnsupReq")
    probed.wait_sysfs("aer_nonfatal", 1)
    vm.stick_cpu(3, 24, irqs_off=False)
    module.wait("stall_end", cpu=3)
    first, second, latch = (r for r in module.records() if r.type in ("stall", "latch"))
    assert first.duration_ms < 20000 <= second.duration_ms and second.status == 2
    assert (latch.device, latch.state, latch.cause) == (erred.bdf, "failed", "stuck_cpu")
    assert quiet.bus_master and probed.bus_master


@pytest.mark.slow
def test_a_cpu_that_stays_stuck_with_interrupts_off_is_reported_again(vm):
    card = vm.plug("hygon")
    module = Module(vm)
    vm.write("/proc/sys/kernel/watchdog_thresh", 60)
    vm.write("/sys/module/rcupdate/parameters/rcu_cpu_stall_suppress", 1)
    card.aer("nonfatal")
    vm.stick_cpu(1, 24)
    module.wait("stall_end", cpu=1)
    first, second = module.records(type="stall", flags=aw.IRQS_OFF)
    assert first.duration_ms < 20000 <= second.duration_ms and not module.records(type="latch")


@pytest.mark.machine(cpus=4)
def test_offline_cpus_are_stepped_over_and_watched_again(vm):
    module = Module(vm, stall_ms=2000)
    for cpu in (1, 2):
        vm.write(f"/sys/devices/system/cpu/cpu{cpu}/online", 0)
    vm.stays(lambda: not module.records(), 3)
    for cpu in (3, 1):
        vm.write(f"/sys/devices/system/cpu/cpu{cpu}/online", 1)
        vm.stick_cpu(cpu, 5)
        module.wait("stall_end", cpu=cpu)
    assert [record.cpu for record in module.records(type="stall")] == [3, 1]


@pytest.mark.parametrize("where", ["user", "kernel"])
def test_a_real_time_task_on_a_busy_host_is_no_stall(vm, where):
    module = Module(vm)
    vm.write("/proc/sys/kernel/sched_rt_runtime_us", -1)
    vm.sh("taskset -p 1 $PPID")
    for _ in range(4):
        vm.spawn("exec cat /dev/zero >/dev/null")
    assert vm.spawn(f"exec taskset 2 poke hog {where}").wait() == 0
    assert not module.records()


def test_a_paused_vm_is_no_stall(vm):
    module = Module(vm, stall_ms=2000)
    vm.qemu.qmp("stop")
    time.sleep(3)
    vm.qemu.qmp("cont")
    # Frozen from outside, unlike above, the guest finds that its clock has moved on.
    qemu = vm.qemu.qmp("query-cpus-fast")[0]["thread-id"]
    os.kill(qemu, signal.SIGSTOP)
    try:
        time.sleep(3)
    finally:
        os.kill(qemu, signal.SIGCONT)
    vm.stays(lambda: not module.records(), 1)


@pytest.mark.only("amd64")
def test_a_suspend_is_no_stall_and_no_dropout(vm):
    card = vm.plug("ascend")
    # A newer pciehp finds QEMU's own ids after a resume, and takes the card for a replacement.
    vm.sh("cd /sys/bus/pci_express/drivers/pciehp && for slot in 0*; do echo $slot >unbind; done")
    module = Module(vm, stall_ms=2000)
    vm.spawn("sleep 0.3; echo mem >/sys/power/state")
    vm.wait(lambda: vm.qemu.qmp("query-status")["status"] == "suspended", "the suspend")
    time.sleep(3)
    vm.qemu.qmp("system_wakeup")
    vm.wait_dmesg("Restarting tasks")
    vm.stays(lambda: [record.type for record in module.records()] == ["add"], 1)
    assert card.sysfs("state") == "ok"


@pytest.mark.only("amd64")
@pytest.mark.machine(cmdline="isolcpus=1 nohz_full=1")
def test_an_isolated_cpu_is_left_alone(guest_kernel, vm):
    has_tick = "CONFIG_NO_HZ_FULL=y" not in (guest_kernel.headers / ".config").read_text()
    module = Module(vm, **HASTY)
    timers = vm.read("/proc/timer_list").split("\ncpu: ")[1:]
    assert [", on_timer" in text for text in timers] == [True, has_tick]
    vm.stays(lambda: not module.records(), 2)
