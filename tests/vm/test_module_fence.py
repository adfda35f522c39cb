"""The module alone: a fence stops real DMA, holds, and is the only thing that it ever writes."""
import re
import statistics
import time

import pytest

import module as aw
from module import Module, set_fenced, strike, verdict

COMMAND, BUS_MASTER, INTX_DISABLE = 4, 0x4, 0x400


def wait_no_dma(card):
    card.vm.wait(lambda: card.vm.exists(f"{card.path}/driver") and not card.bus_master, "the fence")
    assert not card.can_dma()


def test_an_operator_fences_and_clears(vm):
    card, bystander = vm.plug("hygon"), vm.plug("hygon")
    module = Module(vm)
    before = card.config(COMMAND)
    assert card.can_dma()
    set_fenced(card, 1)
    assert card.config(COMMAND) == before & ~BUS_MASTER | INTX_DISABLE
    assert verdict(card) == ("ok", True)
    assert not card.can_dma() and bystander.can_dma()
    set_fenced(card, 0)
    assert card.config(COMMAND) == before and card.can_dma()
    assert [(r.type, r.flags, r.status, r.state) for r in module.records(device=card)][1:] == [
        ("fence", aw.OPERATOR, aw.DONE, "ok"), ("clear", aw.OPERATOR, 0, "ok")]


def test_a_fence_holds_against_recovery_the_driver_and_a_rescan(vm):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on")
    strike(card)
    module.wait_fenced(card, "failed", "fatal")
    wait_no_dma(card)

    module.forget()
    card.driver_restores()
    module.wait("fence", status=aw.REAPPLIED)
    wait_no_dma(card)

    card.remove()
    assert verdict(card) == ("failed", True)
    vm.rescan()
    assert not card.bus_master and not card.can_dma()

    vm.write(f"{card.path}/reset", 1)
    wait_no_dma(card)

    set_fenced(card, 0)
    assert verdict(card) == ("ok", False) and card.can_dma()
    assert card.sysfs("aer_fatal") == "1"


def test_a_clear_that_fails_changes_nothing_unless_it_is_forced(vm):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on")
    set_fenced(card, 1)
    card.drop()
    card.wait_sysfs("state", "lost")
    set_fenced(card, 0)
    module.wait("clear", state="lost", cause="all_ones", flags=aw.OPERATOR)
    card.revive()
    vm.stays(lambda: verdict(card) == ("lost", True) and not card.bus_master, 0.5)
    set_fenced(card, 0)
    assert verdict(card) == ("ok", False) and card.can_dma()

    module.configure(dropout_polls=100000)
    module.ask(card, "latch", "failed")
    card.drop()
    record = module.ask(card, "clear")
    assert (record.cause, record.flags, verdict(card)) == ("all_ones", 0, ("failed", True))
    record = module.ask(card, "clear", flags=aw.FORCE | aw.OPERATOR)
    assert (record.cause, record.flags, verdict(card)) == ("none", aw.OPERATOR, ("ok", False))
    card.revive()
    vm.wait(lambda: card.bus_master, "the lift")


def test_clear_gives_no_dma_to_a_card_without_a_driver(vm):
    card = vm.plug("ascend")
    Module(vm)
    set_fenced(card, 1)
    card.unbind()
    set_fenced(card, 0)
    assert not card.bus_master


def test_a_reset_may_lift_or_release_the_fence_and_keep_the_latch(vm):
    card = vm.plug("ascend")
    module = Module(vm)
    for operation, master in [("unfence", True), ("release", False)]:
        module.forget()
        module.request(card, "latch", "failed", aw.ANSWERED)
        module.wait("fence", status=aw.DONE)
        module.request(card, operation, flags=aw.OPERATOR)
        vm.wait(lambda: verdict(card) == ("failed", False))
        vm.wait(lambda: card.bus_master == master)
        vm.stays(lambda: card.bus_master == master, 0.3)
    card.unbind()
    card.bind()
    assert card.can_dma()


@pytest.mark.only("amd64")
def test_an_unfence_does_not_overtake_a_latch(vm):
    card, held = vm.plug("ascend"), vm.plug("ascend")
    module = Module(vm)
    # The thread waits a second for this link to train, and the next two requests queue up.
    held.drop(slot_control=True)
    held.port.disable_link()
    module.requests((held, "clear"), (card, "latch", "failed"), (card, "unfence"))
    module.wait("fence", device=card, status=aw.DONE)
    vm.wait(lambda: verdict(card) == ("failed", False) and card.bus_master)


def test_a_fence_outlasts_the_module_and_the_next_can_lift_it(vm):
    card = vm.plug("ascend")
    before = card.config(COMMAND)
    Module(vm)
    set_fenced(card, 1)
    vm.unload_module()
    assert not card.bus_master
    vm.load_module()
    set_fenced(card, 0)
    assert card.config(COMMAND) == before


def test_observe_writes_nothing_until_an_operator_asks(vm):
    card, dcu = vm.plug("ascend"), vm.plug("hygon")

    def config_space():
        return [vm.read_bytes(f"{device.path}/config", 0, 256)
                for device in (card, card.port, dcu, dcu.port)]

    before = config_space()
    module = Module(vm, "mode=observe poll_card=on")
    vm.printk(f"pcieport {card.port}: DPC: containment event, status:0x1f05 source:0x0100")
    dcu.drop()
    dcu.wait_sysfs("state", "lost")
    dcu.revive()
    module.request(card, "fence")
    vm.wait(lambda: len(module.records(type="fence", status=aw.OBSERVED)) == 3)
    vm.stays(lambda: config_space() == before, 0.5)
    assert (verdict(card), verdict(dcu)) == (("failed", False), ("lost", False))

    strike(card)
    assert card.can_dma() and not module.records(type="fence", status=aw.DONE)
    set_fenced(dcu, 1)
    assert not dcu.can_dma()
    module.ask(dcu, "clear", flags=aw.OPERATOR)
    record = module.ask(dcu, "latch", "failed", aw.OPERATOR)
    assert (record.status, record.flags, dcu.bus_master) == (aw.DONE, aw.OPERATOR, False)
    module.configure(mode=0)
    vm.stays(lambda: verdict(card) == ("failed", False) and card.bus_master, 0.5)
    assert module.ask(card, "latch", "failed").status == aw.DONE and not card.bus_master


def windows_ms(trace: str) -> list[float]:
    """From each write that turns Bus Master on to the next that turns it off."""
    windows, since = [], None
    for stamp, value in re.findall(r" (\d+\.\d+): .* value=(\d+)", trace):
        if int(value) & BUS_MASTER:
            since = since or float(stamp)
        elif since:
            windows.append((float(stamp) - since) * 1000)
            since = None
    return windows


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_measure_how_long_bus_master_stays_on(vm):
    """Prints the figures of docs/reference/fence.md; run it with PYTEST=-s."""
    tracing, trials = "/sys/kernel/debug/tracing", 20
    card = vm.plug("ascend")
    Module(vm)
    set_fenced(card, 1)
    for size in ("word", "dword"):
        vm.sh(f"cd {tracing} && echo 'p:command/{size} pci_bus_write_config_{size} "
              "devfn=%si:u32 offset=%dx:u32 value=%cx:u16' >>kprobe_events")
    vm.write(f"{tracing}/events/command/filter", f"devfn == 0 && offset == {COMMAND}")
    vm.write(f"{tracing}/events/command/enable", 1)
    for name, provoke in [("driver", card.driver_restores),
                          ("AER recovery", lambda: strike(card)),
                          ("rescan", lambda: (card.remove(), vm.rescan()))]:
        time.sleep(3)
        vm.sh(f": >{tracing}/trace")
        for _ in range(trials):
            provoke()
            time.sleep(0.1)
            vm.wait(lambda: not card.bus_master, "the fence")
        seen = windows_ms(vm.sh(f"cat {tracing}/trace"))
        print(f"\n{name}: {len(seen)} windows, median {statistics.median(seen):.2f} ms, "
              f"longest {max(seen):.2f} ms")
        assert len(seen) >= trials
