"""The ladder on emulated cards: from a failure back to ok, or to a clear stop."""
import errno
import json

import pytest

from recovery_support import (QUICK, RESETS, boots, holder, hy_smi, in_band_reset, library, mortal,
                              refusal, resets, script, steps, wait_back, wait_need)
from rig import GiB
from test_vendor import Dcmi


@pytest.mark.parametrize("module", ["", pytest.param(None, marks=pytest.mark.slow)],
                         ids=["module", "no_module"])
@pytest.mark.only("amd64")
def test_a_failed_card_comes_back_by_a_bus_reset(vm, module):
    come_back_by_a_bus_reset(vm, module)


@pytest.mark.slow
@pytest.mark.only("arm64")
def test_a_failed_card_comes_back_on_arm64(vm):
    come_back_by_a_bus_reset(vm, "")


def come_back_by_a_bus_reset(vm, module):
    card, neighbour = (mortal(vm.plug("ascend", slot)) for slot in (2, 3))
    vm.start(RESETS, module)
    job, bystander = holder(card, container=True), holder(neighbour)
    card.aer("fatal")
    job.wait()
    wait_back(card, 1)
    failure, recovery = vm.wait(lambda: (found := vm.incidents())[-1].get("over") and found, "news")
    assert steps(failure) == ["fence done", "sigterm done", "drain done", "reset done",
                              "check done", "clear done"]
    assert (recovery["kind"], steps(recovery)[-1]) == ("recovery", "probation done")
    assert f"Step reset, {card}: done: unbind, bus reset and rescan." in vm.daemon.log
    holder(card)
    assert card.can_dma() and not card.status()["fenced"] and card.status()["resets"] == 1
    assert module is None or card.sysfs("state") == "ok"
    assert bystander.alive and neighbour.can_dma() and boots(neighbour) == 0


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_a_module_that_is_loaded_during_a_reset_does_not_fence_the_card(vm):
    card = mortal(vm.plug("ascend"))
    library(vm, card)
    script(vm, f"/rig/reset{Dcmi.id(card)}",
           f"touch /run/begun\nuntil [ -e /run/go ]; do sleep 0.2; done\n{in_band_reset(card)}")
    vm.start(RESETS, module=None)
    vm.wait(lambda: card.status()["versions"].get("serial"), "its serial number")
    card.aer("fatal")
    vm.wait(lambda: vm.exists("/run/begun"), "the reset")
    vm.load_module()
    vm.daemon.wait_log("Working with the kernel module")
    assert card.sysfs("fenced") == "0"
    vm.put("/run/go", "")
    wait_back(card, 1)
    assert card.can_dma()


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_the_stand_in_needs_a_probe_and_dma_for_it(vm):
    card = mortal(vm.plug("ascend"))
    vm.load_module()
    card.aer("fatal")
    card.wait_sysfs("fenced", 1)
    vm.wait_dmesg("resume of top business")
    with pytest.raises(OSError) as refused:
        vm.job(card, GiB)
    assert refused.value.errno == errno.EIO
    card.unbind()
    with pytest.raises(OSError):
        card.bind()
    vm.wait_dmesg("cannot boot without DMA")


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.machine(disk=True)
def test_a_card_that_keeps_failing_stays_fenced_across_a_reboot(vm):
    card, other = mortal(vm.plug("ascend")), vm.plug("ascend")
    library(vm, card, other)
    config = RESETS + "reset_budget = 2\n"
    vm.start(config)
    vm.wait(lambda: card.status()["versions"].get("serial"), "its serial number")
    for attempt in 1, 2:
        card.aer("fatal")
        wait_back(card, attempt)
    card.aer("fatal")
    assert "2 resets within 24 h" in wait_need(card, "repair")
    assert "--force" in refusal(vm, f"reset {card}")
    vm.wait(lambda: json.loads(vm.read("/var/lib/accelward/budgets.json"))["cards"][0]["spent"],
            "the verdict to be stored")
    assert resets(vm) == [card.bdf] * 2

    # The reset button, and the card in another slot.
    vm.reset()
    other = vm.plug("ascend", 0, serial=other.serial)
    card = vm.plug("ascend", 1, serial=card.serial)
    library(vm, card, other)
    vm.start(config)
    card.wait_sysfs("fenced", 1)
    wait_need(card, "repair")
    vm.stays(lambda: not card.bus_master and not resets(vm), 5, "the fence")
    assert other.status()["state"] == "ok" and other.bus_master
    assert "on probation" in " ".join(vm.ctl(f"reset --force {card}").split())
    card.wait_state("ok")
    assert card.status()["record"] == {"serial": f"S{card.serial}", "failures": 3, "resets": 3,
                                       "soaks": 0}
    assert other.status()["record"]["failures"] == 0
    assert sorted(each["device"] for each in vm.incidents(kind="card_swapped")) == [
        other.bdf, card.bdf]


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.parametrize("module", ["", None], ids=["module", "no_module"])
def test_a_dcu_gets_only_the_vendors_reset_by_its_own_index(vm, module):
    card, other = mortal(vm.plug("hygon")), vm.plug("hygon")
    vm.start(QUICK, module)
    job = holder(card)
    assert f"pid {job.pid}) has memory on it" in refusal(vm, f"reset {card.bdf}")
    vm.standin("kill", card.bdf, 0)
    card.log("amdgpu: GPU reset begin!\namdgpu: GPU reset(1) failed")
    job.wait()
    assert "hy-smi was not found" in refusal(vm, f"reset {card.bdf}")
    assert card.status()["fenced"] and "resets" not in card.status()
    hy_smi(vm, card, other)
    assert f"and {other.bdf} in hy-smi" in refusal(vm, "reset dcu0")
    assert json.loads(vm.ctl(f"reset --json {card.bdf}"))["state"] == "degraded"
    wait_back(card, 1)
    holder(card)
    assert resets(vm) == [card.bdf] and card.can_dma()
    card.drop(slot_control=True)
    card.wait_state("lost")
    assert "Only a power cycle can help" in refusal(vm, f"reset --force {card.bdf}")


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_a_stuck_holder_or_a_failed_reset_leads_to_one_reboot(vm):
    stuck, broken = mortal(vm.plug("ascend")), mortal(vm.plug("ascend"))
    library(vm, stuck, broken)
    script(vm, "/usr/sbin/reboot", "echo asked >>/run/reboots")
    vm.start(RESETS + "check_time = 3s\nreboot = on\nreboot_delay = 1s\n[policy]\nkill_grace = 1s")
    job = holder(stuck)
    job.sleep_in_driver(stuck, 600)
    stuck.aer("fatal")
    assert f"pid {job.pid}) is stuck in the kernel" in wait_need(stuck, "reboot")
    vm.wait(lambda: vm.exists("/run/reboots"), "the reboot")
    assert not resets(vm)
    vm.unblock()
    wait_back(stuck, 1)

    vm.standin("kill", broken.bdf, 1)
    broken.aer("fatal")
    assert "not ready" in wait_need(broken, "reboot")
    vm.wait_incident(lambda each: "used its budget of 1" in each["summary"], device=broken.bdf)
    vm.wait(lambda: not broken.bus_master, "the fence")
    assert resets(vm) == [stuck.bdf, broken.bdf] and vm.read("/run/reboots") == "asked"


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.parametrize("module", ["", None], ids=["module", "no_module"])
def test_the_vendors_agent_is_left_to_reset(vm, module):
    card = mortal(vm.plug("ascend"))
    vm.start(RESETS, module)
    vm.job(name="container-manager", args=["run"])
    vm.sh(in_band_reset(card, 2))
    wait_back(card, 1)
    assert not vm.incidents()

    card.aer("fatal")
    assert "Container Manager" in wait_need(card, "vendor")
    assert "Container Manager" in refusal(vm, f"reset --force {card}")
    vm.sh(in_band_reset(card, 3))
    wait_back(card, 2)
    holder(card)
    assert "Resetting" not in vm.daemon.log


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_the_driver_unloads_and_reloads_with_no_alarm(vm):
    def reload_driver(*cards):
        vm.sh("rmmod standin")
        vm.stays(lambda: not vm.incidents(), 7, "no alarm")
        vm.sh("insmod /rig/modules/*standin.ko")
        for each in cards:
            each.plug()
        for each in cards:
            each.wait_state("ok")

    npu, dcu = vm.plug("ascend"), vm.plug("hygon")
    dcmi = library(vm, npu)
    vm.start(RESETS)
    vm.wait(lambda: npu.status().get("temperature") and dcu.status().get("temperature"), "readings")
    reload_driver(npu, dcu)
    for card in npu, dcu:
        holder(card).exit()

    # A library that keeps the driver open.
    dcmi.set("keep * /dev/davinci_manager")
    vm.daemon.reload(RESETS)
    vm.wait(lambda: vm.read("/sys/module/standin/refcnt") != "0", "the library to open the driver")
    assert vm.run("rmmod standin").returncode
    vm.ctl("maintenance on --for 2h")
    reload_driver(npu, dcu)
    vm.ctl("maintenance off")
    holder(npu)
    assert not vm.incidents() and not resets(vm)


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.machine(disk=True)
def test_maintenance_outlasts_a_reboot_and_then_only_real_faults_count(vm):
    updated, broken = vm.plug("ascend"), vm.plug("ascend")
    vm.start(QUICK)
    vm.ctl("maintenance on --for 2h --reason firmware")
    vm.reset()
    vm.start(QUICK)
    assert (vm.status()["mode"], vm.status()["maintenance"]["reason"]) == ("contain", "firmware")
    jobs = [vm.job(card, GiB) for card in (updated, broken)]
    updated.drop()
    updated.wait_state("lost")
    updated.revive()
    broken.aer("fatal")
    broken.wait_state("failed")
    assert {vm.wait_incident(device=card.bdf)["priority"] for card in vm.cards} == {"notice"}
    assert all(job.alive for job in jobs) and updated.bus_master
    assert "maintenance is on" in refusal(vm, f"reset {broken}")

    vm.ctl("maintenance on --for 2s")
    jobs[1].wait()
    vm.wait_incident(device=broken.bdf, priority="critical")
    assert updated.status()["state"] == "ok" and jobs[0].alive and updated.can_dma()
    assert broken.status()["fenced"] and "maintenance" not in vm.status()
    vm.wait(lambda: not vm.exists("/var/lib/accelward/maintenance.json"), "the file to go")


@pytest.mark.only("amd64")
def test_ranks_and_restarts_are_named_and_a_pause_ends_with_the_daemon(vm):
    def is_paused(job):
        return vm.read(f"/proc/{job.pid}/stat").rsplit(") ", 1)[1][0] == "T"

    card, other = vm.plug("hygon"), vm.plug("hygon")
    vm.start(QUICK + "[relief]\npause = on")
    first, rank = holder(card, container=True), holder(other, container=True)
    vm.wait(lambda: all(each.status()["holders"][0].get("container") for each in vm.cards), "names")
    card.drop(slot_control=True)
    first.wait()
    incident = vm.wait_incident(lambda each: each.get("survivors"))
    assert [(each["pid"], each["device"]) for each in incident["survivors"]] == [
        (rank.pid, other.bdf)]
    wait_need(card, "power_cycle")
    vm.stays(lambda: rank.alive, 1, "the other rank")
    again = holder(card, container=True)
    side_effect = vm.wait_incident(kind="fenced_card_used")
    assert "docker stop" in side_effect["advice"][0] and side_effect["cause"] == incident["id"]
    assert vm.ctl("explain").startswith(f"Incident {incident['id']}:")

    stopped = vm.job(other, GiB // 2)
    other.wait_holder(stopped)
    stopped.signal(19)
    other.set(celsius=94)
    vm.daemon.wait_log(f"Step pause, pid {stopped.pid}: failed: it is stopped already")
    vm.wait(lambda: is_paused(rank) and other.status()["holders"][0].get("paused"), "the pause")
    other.set(celsius=60)
    vm.wait(lambda: not is_paused(rank), "the job to resume on a cool card")
    other.set(celsius=94)
    vm.wait(lambda: is_paused(rank), "the second pause")
    vm.daemon.kill()
    vm.wait(lambda: not is_paused(rank), "the guard to resume the job")
    assert again.alive and is_paused(stopped)


@pytest.mark.only("amd64")
def test_an_added_board_is_not_reset_while_another_could_be_linked_to_it(vm):
    card, peer = (vm.plug("ascend", device_id=0xd802) for _ in range(2))
    ids = "19e5:d802=ascend"
    vm.start(f"[cards]\nids = {ids}\n", f"ids={ids}")
    assert peer.bdf in refusal(vm, f"reset --force {card}")
    peer.remove()
    vm.wait(lambda: not peer.status()["present"], "the removal")
    assert "was reset" in vm.ctl(f"reset {card}")
