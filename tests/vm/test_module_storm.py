"""The module alone: correctable storms, and floods that must hide nothing."""
import pytest

import module as aw
from module import FULL_MASK, USUAL_MASK, Module, set_fenced, storm_mask

# A guest on a busy machine may take a second over one error, so one has to be a storm.
AT_ONCE = dict(storm_rate=1)


def rage(module, device):
    module.forget()
    device.aer("correctable")
    return module.wait("storm", device=device)


def test_a_storm_is_masked_counted_and_always_unmasked_again(vm):
    card, bystander = vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm, "poll_card=on", storm_rate=1000)
    card.aer("correctable", count=20)
    assert storm_mask(card) == USUAL_MASK and not module.records(type="storm")

    module.configure(**AT_ONCE)
    storm = rage(module, card)
    assert (storm.status, storm.flags, storm.duration_ms) == (aw.STORM_MASKED, aw.POLLED, 300000)
    assert [storm_mask(each) for each in (card, card.port, bystander)] == \
        [FULL_MASK, USUAL_MASK, USUAL_MASK]
    logged = vm.dmesg().count("PCIe Bus Error")
    for count in (22, 23):
        card.aer("correctable", "RxErr")
        card.wait_sysfs("aer_correctable", count)
    assert module.wait("aer", flags=aw.POLLED).status == 1
    assert vm.dmesg().count("PCIe Bus Error") == logged
    card.aer("nonfatal")
    card.wait_sysfs("aer_nonfatal", 1)

    for end in (lambda: module.configure(storm_hold_ms=1, **AT_ONCE), lambda: set_fenced(card, 0),
                lambda: module.configure(mode=1, **AT_ONCE),
                lambda: (card.unbind(), card.bind())):
        end()
        module.wait("storm_end", device=card)
        assert storm_mask(card) == USUAL_MASK
        module.configure(**AT_ONCE)
        rage(module, card)

    rage(module, card.port)
    assert storm_mask(card) == storm_mask(card.port) == FULL_MASK
    vm.unload_module()
    assert storm_mask(card) == storm_mask(card.port) == USUAL_MASK


def test_a_mask_waits_for_a_silent_card_and_observe_sets_none(vm):
    card = vm.plug("hygon")
    module = Module(vm, "mode=observe", mode=1, **AT_ONCE)
    assert rage(module, card).status == aw.STORM_OBSERVED
    assert storm_mask(card) == USUAL_MASK

    module.configure(poll_card=2, **AT_ONCE)
    storm = rage(module, card)
    assert (storm.status, storm.flags) == (aw.STORM_MASKED, 0)
    card.aer("correctable")
    vm.stays(lambda: card.sysfs("aer_correctable") == "2", 0.5, "no poll of the card")
    card.drop()
    module.configure(poll_card=2, storm_hold_ms=1, **AT_ONCE)
    vm.stays(lambda: not module.records(type="storm_end"), 0.3)
    card.revive()
    module.wait("storm_end")
    assert storm_mask(card) == USUAL_MASK


@pytest.mark.slow
def test_a_noisy_card_pushes_no_fatal_error_out_of_the_ring(vm):
    quiet, noisy = vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm, storm_rate=0)
    quiet.aer("fatal")
    quiet.wait_sysfs("state", "failed")
    # Errors whose bits differ cannot be merged.
    vm.sh("for i in $(seq 0 767); do "
          "bits=$(( i % 4 << 6 | i / 4 % 2 << 8 | i / 8 % 2 << 12 | 1 )); "
          f"echo ghes {noisy} 2 $(( bits | i / 16 << 16 )) 1 >/sys/kernel/standin/control; done",
          timeout=600)
    vm.wait(lambda: module.info().dropped > 0, "the ring to overflow")
    assert module.records(type="aer", device=quiet, severity="fatal")
    assert module.records(type="latch", device=quiet)
