"""The module alone, where a read of a dead card can end the host: it never touches first."""
import pytest

import module as aw
from module import FULL_MASK, USUAL_MASK, Module, set_fenced, storm_mask, strike, verdict

pytestmark = pytest.mark.slow("amd64")

OK, UNFENCED = ("ok", False), ("failed", False)
LINK_CONTROL, LINK_DISABLE = 0x10, 0x10


def load(vm, **settings) -> Module:
    """With arm64's defaults."""
    return Module(vm, "" if vm.arch == "arm64" else "poll_card=off", **settings)


def results(module, card) -> list[int]:
    return [record.status for record in module.records(type="fence", device=card)]


def test_a_dead_card_is_never_touched(vm):
    erred, silent = vm.plug("ascend"), vm.plug("ascend")
    module = load(vm, storm_rate=1, recovery_ms=500)
    for card in (erred, silent):
        card.aer("correctable")
        module.wait("storm", device=card, status=aw.STORM_MASKED)
        card.die()
    erred.aer("fatal")
    module.wait("fence", device=erred, status=aw.UNTOUCHED)
    assert module.ask(silent, "latch", "failed").status == aw.UNTOUCHED
    record = module.ask(silent, "fence", flags=aw.OPERATOR)
    assert (record.status, record.flags) == (aw.UNTOUCHED, aw.OPERATOR)
    assert verdict(erred) == verdict(silent) == UNFENCED and not module.card(0).flags & aw.FENCED
    vm.wait_dmesg(f"card {erred} is not fenced")
    module.configure(storm_hold_ms=1, recovery_ms=500)
    assert module.ask(erred, "clear", flags=aw.OPERATOR).cause == "fatal"
    module.request(silent, "unfence")
    silent.unbind()
    assert vm.run(f"echo {silent} >/sys/bus/pci/drivers/{silent.model.driver}/bind").returncode
    for _ in range(2):
        assert module.ask(silent, "clear", flags=aw.OPERATOR).cause == "none"
    vm.stays(lambda: not vm.aborts(), 1.5, "no abort")

    vm.unload_module()
    module = load(vm)
    assert module.ask(silent, "latch", "failed").status == aw.UNTOUCHED
    assert module.ask(silent, "latch", "failed", aw.STANDS).status == aw.DONE
    assert verdict(silent) == ("failed", True)
    vm.stays(lambda: not vm.aborts(), 0.5, "no abort")

    module.configure(poll_card=1)
    vm.wait(lambda: (silent.bdf, True) in {(a.device, a.in_module) for a in vm.aborts()})


def test_a_card_that_someone_else_has_reached_is_fenced(vm):
    card, healthy = vm.plug("ascend"), vm.plug("ascend")
    module = load(vm)
    strike(card)
    module.wait_fenced(card, "failed", "fatal")
    assert results(module, card) == [aw.UNTOUCHED, aw.DONE] and not card.can_dma()

    module.forget()
    card.driver_restores()
    vm.stays(lambda: card.bus_master, 0.3, "no timer")
    card.iommu_fault()
    module.wait("fence", status=aw.REAPPLIED)
    assert not card.bus_master
    card.remove()
    vm.rescan()
    assert not card.bus_master

    module.forget()
    strike(card)
    vm.wait(lambda: results(module, card) == [aw.UNTOUCHED, aw.DONE], "the fence to be remade")
    assert not card.bus_master
    set_fenced(card, 0)
    assert verdict(card) == OK and card.can_dma()

    assert module.ask(healthy, "latch", "failed", aw.OPERATOR).status == aw.DONE
    assert not healthy.bus_master
    module.ask(healthy, "clear")
    healthy.die(link_alive=True)
    assert module.ask(healthy, "latch", "failed").status == aw.UNTOUCHED and healthy.bus_master
    assert module.ask(healthy, "latch", "failed", aw.ANSWERED).status == aw.DONE
    assert not healthy.can_dma() and not vm.aborts()


def test_a_card_that_stays_frozen_waits_for_an_answer_and_so_does_its_storm_mask(vm):
    card = vm.plug("ascend")
    module = load(vm, storm_rate=1)
    card.aer("correctable")
    module.wait("storm")
    vm.standin("freeze", card)
    module.configure(recovery_ms=300, storm_hold_ms=1)
    assert module.ask(card, "latch", "failed").status == aw.UNTOUCHED
    vm.stays(lambda: card.bus_master and storm_mask(card) == FULL_MASK, 1.5)
    card.iommu_fault()
    module.wait("fence", status=aw.DONE)
    module.wait("storm_end")
    assert not card.bus_master and storm_mask(card) == USUAL_MASK


def test_a_dead_link_is_held_down_until_it_trains_in_a_clear(vm):
    card, stubborn = vm.plug("ascend"), vm.plug("ascend")
    module = load(vm)
    stubborn.port.patch_config(stubborn.port.express + LINK_CONTROL, LINK_DISABLE, 0)
    for each in (card, stubborn):
        each.drop(slot_control=True)
    module.wait("fence", device=stubborn, status=aw.UNTOUCHED)
    module.wait("fence", device=card, status=aw.LINK_HELD)
    assert (verdict(card), verdict(stubborn)) == (("lost", True), ("lost", False))
    assert module.card(0).flags & aw.HELD
    assert module.ask(card, "clear").cause == "slot_off"
    assert verdict(card) == ("lost", True) and card.port.link_disabled
    for operation in ("unfence", "release"):
        module.request(card, operation)
        vm.wait(lambda: not card.port.link_disabled, "the link to be let go")
        assert module.ask(card, "latch", "lost").status == aw.LINK_HELD

    card.revive()
    vm.unload_module()
    assert card.port.link_disabled and not card.can_dma()
    module = load(vm, dropout_polls=100000)
    assert module.ask(card, "latch", "lost", aw.STANDS).status == aw.LINK_HELD
    assert module.ask(card, "clear").cause == "none"
    assert verdict(card) == OK and not card.port.link_disabled
    card.driver_restores()
    assert card.can_dma() and not vm.aborts()


def test_the_link_of_a_card_that_pciehp_removed_is_held_too(vm):
    card = vm.plug("hygon")
    module = load(vm)
    card.surprise_remove()
    module.wait("fence", status=aw.LINK_HELD)
    assert module.ask(card, "clear").cause != "none" and card.port.link_disabled
    assert module.ask(card, "clear", flags=aw.FORCE).cause == "none"
    assert not card.port.link_disabled and not vm.aborts()
