"""One card is out of service, and the other serves on."""
import json

import pytest

from hook_support import add_hook, wait_hooked
from recovery_support import QUICK, RESETS, holder, mortal, steps, wait_back

pytestmark = pytest.mark.only("amd64")


def usable(vm) -> list[str]:
    chips = json.loads(vm.ctl("usable --json"))["chips"]
    return [chip.get("why", chip["usable"]) for chip in chips]


def test_a_card_is_serviced_while_a_restart_on_the_other_does_not_block_its_reset(vm):
    serviced, failing = vm.plug("ascend"), vm.plug("ascend")
    vm.start(QUICK)
    stays, first = holder(serviced), holder(failing, container=True)
    assert "still have memory on it: 1" in " ".join(vm.ctl(f"maintenance on {serviced}").split())
    assert usable(vm) == ["maintenance", "yes"]
    serviced.drop()
    serviced.wait_state("lost")
    serviced.revive()

    failing.aer("fatal")
    first.wait()
    assert usable(vm) == ["maintenance", "failed"]
    late = holder(failing, container=True)
    vm.daemon.reload(RESETS)
    done = vm.wait_incident(kind="recovery", device=failing.bdf)
    assert done["events"][0]["signature"] == "reset_done" and not late.alive
    assert steps(vm.wait_incident(lambda found: "clear done" in steps(found), kind="aer",
                                  device=failing.bdf)) == [
        "fence done", *["sigterm done", "drain done"] * 2, "reset done", "check done", "clear done"]

    assert stays.alive and serviced.bus_master and serviced.sysfs("fenced") == "0"
    vm.ctl(f"maintenance off {serviced}")
    assert usable(vm) == ["yes", "yes"] and stays.alive
    assert {each["priority"] for each in vm.incidents(device=serviced.bdf)} == {"notice"}


@pytest.mark.slow
def test_the_module_fences_a_card_again_once_its_maintenance_is_over(vm):
    card = vm.plug("ascend")
    vm.start(QUICK)
    vm.ctl(f"maintenance on {card}")
    vm.ctl(f"maintenance off {card}")
    vm.daemon.stop()
    card.aer("fatal")
    card.wait_sysfs("fenced", "1")


@pytest.mark.slow
@pytest.mark.machine(disk=True)
def test_a_cards_maintenance_outlasts_a_reboot(vm):
    serviced, other = vm.plug("ascend"), vm.plug("hygon")
    vm.start(QUICK)
    vm.ctl(f"maintenance on {serviced}")
    vm.reset()
    vm.start(QUICK)
    jobs = holder(serviced), holder(other)
    serviced.aer("fatal")
    other.drop()
    jobs[1].wait()
    serviced.wait_state("failed")
    assert jobs[0].alive and serviced.bus_master and usable(vm) == ["maintenance", "lost"]


@pytest.mark.slow
def test_a_reset_that_is_held_up_reaches_the_hooks_and_comes_later(vm):
    card = vm.plug("ascend")
    add_hook(vm)
    vm.start(RESETS + "[policy]\nprotect = trainer\n")
    protected = holder(card, name="trainer")
    mortal(card).aer("fatal")
    alert = wait_hooked(vm, kind="recovery")
    assert alert["events"][0]["signature"] == "not_reset" and "rainer" in alert["summary"]
    assert protected.alive
    protected.exit(0)
    wait_back(card, 1)
