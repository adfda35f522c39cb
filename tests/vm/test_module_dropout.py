"""The module alone: cards that go silent, are taken away, or only seem to be."""
import pytest

import module as aw
from module import Module, set_fenced, verdict

OK, LOST = ("ok", False), ("lost", True)
COMMAND, BUS_NUMBERS = 0x04, 0x18


def test_a_slot_without_power_is_a_dropout(vm):
    card, bystander = vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm)
    card.drop(slot_control=True)
    module.wait("latch", device=card, state="lost", cause="slot_off")
    module.wait("fence", device=card,
                status=aw.LINK_HELD if vm.arch == "arm64" else aw.UNREACHABLE)
    assert card.port.link_disabled == (vm.arch == "arm64")
    assert (verdict(card), verdict(bystander)) == (LOST, OK)
    assert len(module.records(type="latch")) == 1


@pytest.mark.parametrize("slot_control", [False, True])
def test_a_dropout_is_found_without_slot_control(vm, slot_control):
    card = vm.plug("hygon")
    module = Module(vm, "check_slot=0 poll_card=on")
    card.drop(slot_control)
    module.wait("latch", state="lost", cause="all_ones")
    assert module.card(0).flags & aw.SILENT


def test_arm64_polls_only_ports_by_default(vm):
    card = vm.plug("ascend")
    module = Module(vm)
    assert bool(module.info().hooks & aw.HOOK_CARD_POLL) == (vm.arch != "arm64")
    if vm.arch != "arm64":
        module.configure(poll_card=2)
    card.drop()
    vm.stays(lambda: verdict(card) == OK, 1.5)
    module.configure(poll_card=1)
    card.wait_sysfs("state", "lost")


def test_a_link_that_goes_down_is_a_dropout(vm):
    card = vm.plug("ascend")
    module = Module(vm, "check_slot=0 poll_card=off")
    card.link_down()
    assert module.wait("latch", state="lost").cause in ("link_down", "surprise_removal")


def test_a_dead_switch_loses_the_cards_behind_it(vm):
    apart, left, right = vm.plug("ascend"), vm.plug("ascend", slot=2), vm.plug("hygon", slot=3)
    module = Module(vm, "poll_card=off")
    for port in (left.ports[1], left.port, right.port):
        port.all_ones()
    for card in (left, right):
        module.wait("latch", device=card, state="lost", cause="all_ones")
    assert verdict(apart) == OK


def test_a_card_that_is_deleted_while_silent_was_removed_by_surprise(vm):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on", dropout_polls=100000)
    card.drop()
    card.remove()
    assert [(record.type, record.cause) for record in module.records()][1:] == [
        (name, "surprise_removal") for name in ("latch", "fence", "remove")]
    set_fenced(card, 0)
    assert (verdict(card), card.sysfs("model")) == (LOST, "Ascend 310P")


def test_an_orderly_removal_is_no_dropout(vm):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on", removal_ms=600000)
    card.unplug()
    assert verdict(card) == ("recovering", False)
    module.configure(removal_ms=100)
    card.wait_sysfs("state", "gone")
    card.replug()
    card.wait_sysfs("state", "ok")
    assert [record.type for record in module.records()] == ["add", "remove", "add"]


def test_a_vendors_reset_and_a_sysfs_reset_are_no_dropouts(vm):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on", removal_ms=600000)
    card.unbind()
    card.all_ones()
    vm.stays(lambda: verdict(card) == ("recovering", False), 1.5)
    card.remove()
    card.revive()
    vm.rescan()
    card.wait_sysfs("state", "ok")
    vm.write(f"{card.path}/reset", 1)
    vm.stays(lambda: verdict(card) == OK, 1)
    assert not module.records(type="latch")


def test_a_port_that_is_being_renumbered_is_no_dropout_but_one_that_was_wiped_is(vm):
    card = vm.plug("ascend", slot=2)
    module = Module(vm, "poll_card=on")
    root = card.ports[-1]
    root.write_config(BUS_NUMBERS, 0, size=4)
    assert card.config(0) == 0xffff
    set_fenced(card, 0)
    vm.stays(lambda: verdict(card) == OK, 1.5)
    root.write_config(COMMAND, 0)
    module.wait("latch", state="lost", cause="all_ones")


def test_a_card_that_pciehp_finds_missing_is_lost(vm):
    card = vm.plug("hygon")
    module = Module(vm, dropout_polls=100000)
    card.surprise_remove()
    module.wait("remove", state="lost", cause="surprise_removal")


def test_an_unbound_card_is_excused_for_the_recovery_time_and_then_watched_again(vm):
    card = vm.plug("hygon")
    module = Module(vm, "poll_card=on", removal_ms=200)
    card.unbind()
    card.wait_sysfs("state", "ok")
    card.drop()
    card.wait_sysfs("state", "recovering")
    vm.stays(lambda: not module.records(type="latch"), 1)
    card.revive()
    card.bind()
    module.configure(removal_ms=200, recovery_ms=1500)
    card.unbind()
    card.drop()
    module.wait("latch", state="lost")


@pytest.mark.slow("arm64")
def test_a_probe_may_be_silent_but_not_for_ever(vm):
    card = vm.plug("hygon")
    card.unbind()
    module = Module(vm, "poll_card=on")
    card.probe_takes(1.5)
    card.bind()
    assert verdict(card) == OK and not module.records(type="latch")
    module.configure(recovery_ms=500)
    card.unbind()
    card.bind()
    module.wait("latch", state="lost", cause="all_ones")


def test_the_daemons_recovering_suspends_dropouts_for_a_time(vm):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on")
    module.request(card, "publish", "recovering")
    card.drop()
    vm.stays(lambda: verdict(card) == ("recovering", False), 1.5)
    module.configure(recovery_ms=1000)
    card.wait_sysfs("state", "lost")
