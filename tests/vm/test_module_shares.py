"""The module alone: virtual functions, and cards of which a VM has the whole or a share."""
import time

import pytest

import module as aw
from module import Module, counters, set_fenced, verdict

OK = ("ok", False)
COMMAND, BUS_MASTER = 4, 0x4
FAULT = "AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000d address=0xdead0000 flags=0x0020]"


@pytest.fixture
def vfio(vm):
    if not vm.kernel.load_order(["vfio-pci"]):
        pytest.skip("this kernel has no vfio-pci module")


def faults(card, device, count: int) -> None:
    """Each is a burst of its own."""
    for _ in range(count):
        before = int(card.sysfs("iommu_faults"))
        device.log(FAULT)
        card.wait_sysfs("iommu_faults", before + 1)
        time.sleep(0.06)


def test_nothing_counts_against_a_card_while_it_belongs_to_a_vm(vm, vfio):
    card = vm.plug("ascend")
    module = Module(vm, "poll_card=on", burst_gap_ms=50)
    card.give_to_vm()
    card.write_config(COMMAND, card.config(COMMAND) | BUS_MASTER)
    assert module.card(0).flags & aw.ASSIGNED
    module.request(card, "latch", "failed")
    set_fenced(card, 1)
    vm.wait(lambda: len(module.records(type="fence", status=aw.OBSERVED)) == 2)
    card.drop()
    faults(card, card, 3)
    card.revive()
    card.aer("fatal", firmware_first=True)
    card.wait_sysfs("aer_fatal", 1)
    assert card.bus_master

    card.take_from_vm()
    faults(card, card, 2)
    assert not module.records(type="latch") and card.can_dma()
    faults(card, card, 1)
    module.wait_fenced(card, "failed", "iommu_bursts")


def test_a_virtual_function_is_part_of_its_card(vm):
    card, bystander = vm.plug("ascend"), vm.plug("ascend")
    early = card.add_function()
    module = Module(vm, burst_gap_ms=600000)
    late = bystander.add_function()
    assert vm.sh(f"basename $(readlink {early.path}/physfn)") == card.bdf
    assert vm.sh(f"basename $(readlink {card.path}/virtfn0)") == early.bdf
    assert module.info().cards == 2
    late.iommu_fault()
    module.wait("iommu", device=bystander)
    early.aer("nonfatal")
    module.wait("aer", device=card, severity="nonfatal")
    early.aer("fatal", firmware_first=True)
    module.wait_fenced(card, "failed", "fatal")
    assert counters(card) == {"aer_nonfatal": 1, "aer_fatal": 1}
    assert not early.can_dma() and not card.bus_master and late.bus_master
    early.unbind()
    early.bind()
    assert not early.bus_master
    set_fenced(card, 0)
    assert early.can_dma() and card.can_dma()
    late.remove()
    vm.unload_module()


@pytest.mark.slow("arm64")
def test_a_vm_that_has_a_share_of_a_card_has_the_card(vm, vfio):
    card = vm.plug("ascend")
    function = card.add_function()
    module = Module(vm, burst_gap_ms=50)
    for give, take in [(function.give_to_vm, function.take_from_vm),
                       (card.set_mediated, lambda: card.set_mediated(False))]:
        give()
        vm.wait(lambda: module.card(0).flags & aw.ASSIGNED, "the card to be assigned")
        faults(card, function, 3)
        assert module.ask(card, "latch", "failed").status == aw.OBSERVED
        take()
        vm.wait(lambda: not module.card(0).flags & aw.ASSIGNED, "the card to be the host's")
        assert verdict(card) == OK and card.bus_master
