"""Under default settings, what is not proof against a card costs it neither its DMA nor a job."""
import time

import pytest

from hook_support import add_hook, hooked, wait_hooked
from recovery_support import holder
from rig import build

pytestmark = pytest.mark.slow("arm64")
both_ways = pytest.mark.parametrize("module", ["", None], ids=["module", "no_module"])
NO_PCIEHP = "cd /sys/bus/pci_express/drivers/pciehp && for slot in 0*; do echo $slot >unbind; done"
DMAR = ("DMAR: [DMA Read NO_PASID] Request device [01:00.0] fault addr 0xfff00000 "
        "[fault reason 0x06] PTE Read access is not set")
OBSERVE, CONTAIN = "[policy]\nmode = observe\n", "[policy]\nmode = contain\n"
BRIDGE_CONTROL, BUS_RESET = 0x3e, 0x40


def hung_task(vm, comm, pid, *frames):
    """khungtaskd's report. One command writes it, since the daemon waits 200 ms for a trace."""
    lines = [f"INFO: task {comm}:{pid} blocked for more than 120 seconds.", "Call Trace:",
             " <TASK>", " __schedule+0x34d/0x9e0", " schedule+0x5a/0xd0",
             *(f" {frame}" for frame in frames), " </TASK>"]
    vm.allow_warning("blocked for more than")
    vm.sh("\n".join(f"echo 'log 3{line}' >/sys/kernel/standin/control" for line in lines))
    vm.wait_incident(lambda each: any(event.get("pid") == pid for event in each["events"]))


def assert_unharmed(vm, card, *jobs):
    time.sleep(3)
    said = [each["summary"] for each in vm.incidents()]
    status = card.status()
    assert status["state"] not in ("failed", "lost") and not status["fenced"], said
    assert card.can_dma() and all(job.alive for job in jobs), said


def test_a_hung_task_that_waits_for_a_disk_fails_no_card(vm):
    card, _ = vm.plug("ascend"), vm.plug("ascend")
    vm.start()
    job, other_user = holder(card, name="mindie"), holder(card, uid=1001)
    hung_task(vm, "mindie", job.pid, "io_schedule+0x42/0x70", "folio_wait_bit_common+0x13d/0x350",
              "filemap_fault+0x139/0x910", "__get_user_pages+0x1f1/0x660",
              "devmm_get_user_pages+0x8c/0x1f0 [drv_devmm_host]")
    assert_unharmed(vm, card, job, other_user)


def test_a_hung_task_on_a_driver_lock_fails_no_second_card(vm):
    bad, good = vm.plug("ascend"), vm.plug("ascend")
    vm.start()
    job = holder(good, name="mindie")
    bad.drop(slot_control=vm.arch == "arm64")
    bad.wait_state("lost")
    hung_task(vm, "mindie", job.pid, "schedule_preempt_disabled+0x11/0x20",
              "__mutex_lock.constprop.0+0x399/0x700",
              "devdrv_manager_ioctl+0x8c/0x1f0 [drv_devmng_host]")
    assert_unharmed(vm, good, job)


def test_a_hung_display_on_amdgpu_fails_no_dcu(vm):
    card = vm.plug("hygon")
    vm.start()
    job = holder(card)
    hung_task(vm, "Xorg", 4242, "dma_fence_default_wait+0x1a6/0x220",
              "amdgpu_cs_wait_ioctl+0x8c/0x1f0 [amdgpu]")
    assert_unharmed(vm, card, job)


def test_one_nonfatal_error_beside_an_nfs_wait_fails_no_card(vm):
    card = vm.plug("ascend")
    vm.start()
    job = holder(card)
    hung_task(vm, "rsync", 4242, "io_schedule+0x42/0x70", "nfs_wait_on_request+0x33/0x40 [nfs]")
    card.aer("nonfatal")
    card.wait_state("degraded")
    hung_task(vm, "tar", 4343, "io_schedule+0x42/0x70", "nfs_wait_on_request+0x33/0x40 [nfs]")
    assert_unharmed(vm, card, job)


def test_a_paused_container_is_no_stall(vm):
    """docker pause under cgroup v1. From Linux 6.1 a frozen sleeper keeps its own stack."""
    card = vm.plug("hygon")
    vm.start("[hang]\nblocked = 2s\n")
    job = holder(card)
    vm.sh("mkdir /run/fz && mount -t cgroup -o freezer none /run/fz && mkdir /run/fz/a")
    vm.put("/rig/sleeper", build.program(vm.arch, build.GUEST_SOURCES / "sleeper.c"))
    sleeper = vm.spawn(f"echo $$ >/run/fz/a/cgroup.procs; "
                       f"exec /rig/sleeper /dev/kfd {card.chips[0].id}")
    card.wait_holder(sleeper)
    vm.write("/run/fz/a/freezer.state", "FROZEN")
    vm.wait(lambda: "(sleeper) D" in vm.read(f"/proc/{sleeper.pid}/stat"), "the freeze")
    vm.stays(lambda: not vm.incidents(), 10, "no alert")
    card.aer("nonfatal")
    assert_unharmed(vm, card, job, sleeper)


@pytest.mark.only("amd64")
def test_a_bus_reset_8_s_after_an_unbind_is_no_dropout(vm):
    card = vm.plug("ascend")
    vm.sh(NO_PCIEHP)
    vm.start()
    card.unbind()
    time.sleep(8)
    control = card.port.config(BRIDGE_CONTROL)
    card.port.write_config(BRIDGE_CONTROL, control | BUS_RESET)
    time.sleep(0.5)
    card.port.write_config(BRIDGE_CONTROL, control)
    time.sleep(1)
    card.remove()
    vm.rescan()
    assert_unharmed(vm, card)


@pytest.mark.only("amd64")
@both_ways
def test_a_card_may_be_silent_while_its_driver_probes(vm, module):
    card = vm.plug("ascend")
    vm.start("[faults]\nrecovery_time = 5s\n", module)
    card.unbind()
    time.sleep(6)
    card.probe_takes(3)
    card.bind()
    assert_unharmed(vm, card)


@pytest.mark.only("amd64")
@both_ways
def test_linked_dcus_may_be_reset_again_and_again(vm, module):
    asker, peer = vm.plug("hygon"), vm.plug("hygon")
    asker.link_to(peer)
    vm.start(module=module)
    jobs = holder(asker), holder(peer)
    for _ in range(2):
        asker.driver_reset(2)
        asker.wait_state("recovering")
        asker.wait_state("degraded")
    assert_unharmed(vm, asker, *jobs)
    assert_unharmed(vm, peer)


@pytest.mark.only("amd64")
def test_what_a_vm_did_to_a_card_does_not_fence_it_back_on_the_host(vm):
    card = vm.plug("ascend")
    vm.start()
    card.give_to_vm()
    vm.wait(lambda: card.status().get("assigned"), "the daemon to see that")
    for _ in range(3):
        vm.printk(DMAR)
        time.sleep(2.3)
    card.all_ones(1)
    time.sleep(1.5)
    card.take_from_vm()
    job = holder(card)
    vm.daemon.stop()
    vm.daemon.start()
    assert_unharmed(vm, card, job)


@both_ways
def test_nothing_is_latched_while_a_function_belongs_to_a_vm(vm, module):
    card = vm.plug("ascend")
    function = card.add_function()
    vm.start(module=module)
    job = holder(card)
    function.give_to_vm()
    vm.wait(lambda: card.status().get("assigned"), "the daemon to see that")
    card.aer("fatal")
    vm.wait_incident(kind="aer", device=card.bdf)
    function.take_from_vm()
    vm.wait(lambda: not card.status().get("assigned"), "the hand-back")
    assert_unharmed(vm, card, job)


@pytest.mark.only("amd64")
@pytest.mark.parametrize("module", ["mode=observe", None], ids=["module", "no_module"])
@pytest.mark.parametrize("by", ["reload", "restart"])
def test_leaving_observe_clears_a_dropout_that_passed_and_contains_a_failure(vm, module, by):
    well, failed = vm.plug("ascend"), vm.plug("ascend")
    add_hook(vm)
    vm.start(OBSERVE, module)
    well.all_ones(2)
    well.wait_state("lost")
    failed.aer("fatal")
    failed.wait_state("failed")
    for card in (well, failed):
        wait_hooked(vm, device=card.bdf)
    vm.wait(lambda: well.config(0) != 0xffff, "its answer")
    job, victim = holder(well), holder(failed)
    if by == "reload":
        vm.daemon.reload(CONTAIN)
    else:
        vm.daemon.stop()
        vm.daemon.start(CONTAIN)
    assert victim.wait() == -15 and not failed.can_dma()
    vm.wait(lambda: any("Fenced" in each["summary"] for each in hooked(vm, device=failed.bdf)),
            "an alert of the fence")
    assert "back in service" in vm.wait_incident(device=well.bdf, kind="recovery")["summary"]
    assert_unharmed(vm, well, job)


@pytest.mark.only("amd64")
def test_a_card_that_answers_again_after_300_ms_needs_no_power_cycle(vm):
    card = vm.plug("ascend")
    vm.start()
    holder(card)
    card.all_ones(0.3)
    incident = vm.wait_incident(lambda each: "answers on the bus again" in each["summary"])
    assert "power cycle" not in str([incident["summary"], incident["advice"]])
    assert card.status()["state"] == "lost" and not card.can_dma()
