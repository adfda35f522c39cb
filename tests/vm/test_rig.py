"""The rig without the product: each fault that it offers is real to the guest's kernel."""
import errno
import signal

import pytest

from container_support import Engine, ask, devices, wait_answer
from rig import GiB, MiB
from rig.guest import SLOW_BOOT, lockups_before_init, undeclared_warnings

pytestmark = pytest.mark.slow("arm64")


def kernel_count(device, name, error):
    rows = device.vm.read(f"{device.path}/aer_dev_{name}").splitlines()
    return int(dict(row.rsplit(" ", 1) for row in rows)[error])


def test_aer_errors_reach_the_kernels_own_counters(vm):
    card, switched = vm.plug("ascend"), vm.plug("hygon", slot=2)
    card.aer("correctable", count=3)
    switched.aer("nonfatal")
    switched.port.aer("correctable", "RxErr")
    vm.wait(lambda: kernel_count(card, "correctable", "BadTLP") == 3)
    vm.wait(lambda: kernel_count(switched, "nonfatal", "CmpltTO") == 1)
    vm.wait(lambda: kernel_count(switched.port, "correctable", "RxErr") == 1)
    card.aer("correctable", "BadDLLP", firmware_first=True)
    vm.wait_dmesg("aer_status: 0x00000080")
    card.aer("fatal")
    vm.wait_dmesg("link has been reset")


def test_firmware_calls_a_fatal_error_recoverable(vm):
    card = vm.plug("ascend")
    card.aer("fatal", firmware_first=True, sticks=True)
    vm.wait_dmesg(r"(?s)\{1\}\[Hardware Error\]: event severity: recoverable.*"
                  r"aer_status: 0x00040000.*aer_uncor_severity: 0x\w{3}[4-7].*recovery successful")
    card.aer("nonfatal", registers=False)
    assert "{2}[Hardware Error]:   device_id: 0000:01:00.0" in vm.dmesg()
    assert "link has been reset" not in vm.dmesg()
    card.aer("nonfatal", "UnsupReq", reset_flag=True)
    vm.wait_dmesg("(?s)aer_status: 0x00140000.*link has been reset")
    assert vm.dmesg().count("aer_status") == 2


def test_only_the_products_accesses_to_a_dead_card_are_aborts(vm):
    card, other = vm.plug("ascend"), vm.plug("hygon", slot=2)
    vm.put("/tmp/aw-test", '#!/bin/sh\nread -r -n 1 byte <"$1"\ntrue\n')
    vm.sh(f"chmod 755 /tmp/aw-test && /tmp/aw-test {card.path}/config")
    card.die()
    other.port.disable_link()
    assert other.port.link_disabled and card.config(0) == other.config(0) == 0xffff
    assert not card.can_dma() and not other.can_dma() and not vm.aborts()
    vm.sh(f"/tmp/aw-test {card.path}/config; /tmp/aw-test {other.path}/current_link_width")
    assert [(abort.device, abort.task, abort.in_module) for abort in vm.aborts()] == [
        (card.bdf, "aw-test", False), (other.bdf, "aw-test", False)]
    card.revive()
    other.port.disable_link(False)
    assert card.can_dma() and other.can_dma()


def test_dma_is_real_and_stops_with_bus_master(vm):
    card = vm.plug("hygon")
    assert card.can_dma()
    card.iommu_fault()
    vm.wait_dmesg(r"DMAR: .*01:00.0\]|event 0x10 received")
    card.write_config(4, card.config(4) & ~4)
    assert not card.can_dma()
    card.driver_restores()
    assert card.can_dma()


def test_dropouts_read_as_all_ones_until_revived(vm):
    card = vm.plug("ascend")
    for slot_control in (False, True):
        card.drop(slot_control)
        assert card.config(0) == 0xffff
        card.revive()
        assert card.config(0) != 0xffff


def test_a_card_comes_back_as_itself(vm):
    card = vm.plug("ascend")
    card.remove()
    assert not card.present
    vm.rescan()
    assert vm.read(f"{card.path}/device") == "0xd500"
    card.unplug()
    card.replug()
    assert vm.read(f"{card.path}/device") == "0xd500"


def test_link_down_is_seen_by_pciehp(vm):
    vm.plug("ascend").link_down()
    vm.wait_dmesg("pciehp.*(Link Down|Card not present)")
    for slot in (1, 2):
        card = vm.plug("hygon", slot)
        card.surprise_remove()
        assert not card.present


def test_jobs_show_in_the_vendors_files(vm):
    first, second, dcu = vm.plug("ascend"), vm.plug("ascend"), vm.plug("hygon")
    boxed = vm.job(second, 3 * GiB + MiB, name="mindie", container=True, sees=[second])
    assert vm.read(f"/proc/{boxed.pid}/comm") == "mindie"
    assert f"NSpid:\t{boxed.pid}\t1\n" in vm.read(f"/proc/{boxed.pid}/status")
    assert f"docker-{boxed.container}.scope" in vm.read(f"/proc/{boxed.pid}/cgroup")
    row = vm.read(f"/proc/svm/task/{boxed.pid}/summary").splitlines()[-1].split()
    assert (row[0], int(row[4])) == ("dev0", 3 * GiB)

    plain = vm.job(dcu, GiB, opens=[first], uid=65534)
    vram = f"/sys/class/kfd/kfd/proc/{plain.pid}/vram_{dcu.chips[0].id}"
    assert int(vm.read(vram)) == GiB
    with pytest.raises(OSError) as refusal:
        plain.hold(dcu, 65 * GiB)
    assert refusal.value.errno == errno.ENOMEM
    plain.grow(dcu, GiB)
    vm.wait(lambda: int(vm.read(vram)) > GiB)

    boxed.abort("last words\n")
    assert boxed.output == "last words"
    plain.signal()
    assert plain.wait() == -signal.SIGTERM


def test_a_blocked_file_holds_its_reader_in_d_state(vm):
    card = vm.plug("hygon")
    card.set(celsius=71)
    card.block("temp1_input")
    reader = vm.spawn(f"exec cat {card.path}/hwmon/hwmon*/temp1_input >/tmp/read")
    vm.wait(lambda: vm.read(f"/proc/{reader.pid}/stat").split()[2] == "D")
    job = vm.job(card, GiB)
    job.sleep_in_driver(card, 600)
    job.signal(signal.SIGKILL)
    vm.stays(lambda: job.alive, 0.5)
    vm.unblock()
    assert job.wait() == -signal.SIGKILL
    assert (reader.wait(), vm.read("/tmp/read")) == (0, "71000")


def test_warnings_and_forbidden_opens_fail_a_scenario(vm):
    card = vm.plug("hygon")
    vm.sh(f": <{card.path}/pcie_bw")
    with pytest.raises(AssertionError, match="pcie_bw"):
        vm.check_health()
    vm.standin("log", "4WARNING: CPU: 0 PID: 1 at somewhere")
    with pytest.raises(AssertionError, match="the kernel warned"):
        vm.check_health()
    vm.allow_warning("at somewhere")


@pytest.mark.parametrize("lines, undeclared", [
    (["WARNING: ours", "RIP: 0010", "Call Trace:"], 0),
    (["WARNING: ours", "WARNING: ours", "Call trace:", "Call trace:"], 0),
    (["WARNING: ours", "Call Trace:", "page allocation failure", "Call Trace:"], 1),
    (["WARNING: ours", *["eth0: up"] * 40, "Call Trace:"], 1),
    (["Call Trace:", "WARNING: ours"], 1),
    (["WARNING: ours", "WARNING: another", "Call Trace:"], 1),
    (["BUG: printed"], 0),
    (["BUG: printed", "Call Trace:", "BUG: printed"], 2)])
def test_a_declared_warning_excuses_no_other(lines, undeclared):
    assert len(undeclared_warnings("\n".join(lines), ["ours"], ["BUG: printed"])) == undeclared


@pytest.mark.parametrize("task, undeclared", [("swapper/0:1", 0), ("swapper/0:0", 1), ("sh:1", 1)])
def test_only_the_boot_itself_may_be_slow(task, undeclared):
    line = f"watchdog: BUG: soft lockup - CPU#0 stuck for 26s! [{task}]"
    assert len(undeclared_warnings(line, [SLOW_BOOT], [])) == undeclared


def test_a_worker_may_be_slow_only_before_init():
    first, early, late = (f"[{time}] watchdog: BUG: soft lockup - CPU#1 stuck! [kworker/u4:1:25]"
                          for time in (50, 99, 300))
    log = f"{first}\n-- reboot --\n{early}\n[99] Call Trace:\nRun /init as init process\n{late}"
    assert undeclared_warnings(log, lockups_before_init(log), []) == [first, late]


def test_a_process_does_not_inherit_the_exit_of_an_earlier_one_with_its_pid(vm):
    last = vm.sh("for pid in $(seq $$ $(($$ + 200))); do echo 9 >/rig/exits/$pid; done; echo $pid")
    process = vm.spawn("exec sleep 900")
    assert process.pid <= int(last) and process.alive


@pytest.mark.machine(disk=True)
def test_the_watchdog_resets_a_hung_guest_and_the_disk_survives(vm):
    vm.modprobe("i6300esb", "heartbeat=2")
    vm.sh("echo kept >/var/lib/accelward/note && sync")
    vm.spawn("exec 3>/dev/watchdog; while echo >&3; do sleep 0.3; done")
    vm.wait(lambda: vm.read("/sys/class/watchdog/watchdog0/state") == "active")
    vm.hang()
    vm.wait_reboot()
    assert vm.read("/var/lib/accelward/note") == "kept"


@pytest.mark.machine(systemd=True)
def test_a_job_runs_under_runc(vm):
    card = vm.plug("hygon")
    job = vm.job(card, GiB, name="vllm", runc=True)
    assert vm.read(f"/sys/class/kfd/kfd/proc/{job.pid}/vram_{card.chips[0].id}") == str(GiB)
    assert f"{job.container} {job.pid} running" in " ".join(vm.sh("runc list").split())
    job.signal()
    assert job.wait() == 128 + signal.SIGTERM


@pytest.mark.slow
@pytest.mark.machine(systemd=True, containers=True)
@pytest.mark.parametrize("name, model", [("podman", "hygon"), ("docker", "ascend"),
                                         ("containerd", "ascend")])
def test_a_containers_server_works_on_the_card_that_it_is_given(vm, name, model):
    _, card = vm.plug(model), vm.plug(model)
    assert vm.run("pgrep 'dockerd|containerd|podman'").returncode == 1
    Engine(vm, name).run("server", devices(card))
    wait_answer(card)
    card.drop()
    assert not ask(vm)
    card.revive()
    wait_answer(card)
