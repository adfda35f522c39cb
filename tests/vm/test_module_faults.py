"""The module alone: what it counts, and what it makes of each fault."""
import time

import pytest

import module as aw
from module import Module, counters, strike, verdict

OK = ("ok", False)
TRACING = "/sys/kernel/debug/tracing"
TIMEOUT, MALFORMED, UNSUPPORTED = 1 << 14, 1 << 18, 1 << 20
AMD_FAULT = "AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000d address=0xdead0000 flags=0x0020]"


@pytest.mark.parametrize("firmware_first", [False, True], ids=["native", "firmware_first"])
def test_aer_errors_are_counted_and_a_fatal_one_fails_an_ascend_card(vm, firmware_first):
    card, bystander = vm.plug("ascend"), vm.plug("ascend")
    module = Module(vm)
    card.aer("correctable", "BadDLLP", count=3, firmware_first=firmware_first)
    card.wait_sysfs("aer_correctable", 3)
    card.aer("nonfatal", firmware_first=firmware_first)
    assert module.wait("aer", device=card, severity="nonfatal").status == 1 << 14
    assert {record.status for record in module.records(type="aer", severity="correctable")} == {128}
    assert verdict(card) == OK

    module.forget()
    card.aer("fatal", firmware_first=firmware_first)
    module.wait_fenced(card, "failed", "fatal")
    story = [record.type for record in module.records() if record.type not in ("add", "remove")]
    assert story[:3] == ["aer", "latch", "fence"]
    assert counters(card) == {"aer_correctable": 3, "aer_nonfatal": 1, "aer_fatal": 1}
    vm.stays(lambda: verdict(card) == ("failed", True), 3)
    assert (verdict(bystander), counters(bystander)) == (OK, {})


def test_errors_of_a_port_count_for_the_cards_below_it(vm):
    apart, left, right = vm.plug("ascend"), vm.plug("ascend", slot=2), vm.plug("ascend", slot=3)
    module = Module(vm)
    left.port.aer("correctable")
    left.ports[-1].aer("correctable")
    left.wait_sysfs("aer_correctable", 2)
    assert (counters(right), counters(apart)) == ({"aer_correctable": 1}, {})
    assert [r.device for r in module.records(type="aer")] == [left.port.bdf, left.ports[-1].bdf]
    apart.port.aer("fatal", "SDES")
    module.wait_fenced(apart, "failed", "fatal")
    assert verdict(left) == verdict(right) == OK


def test_only_a_cards_own_nonfatal_bursts_fail_it(vm):
    card, neighbour = vm.plug("ascend", slot=2), vm.plug("ascend", slot=3)
    module = Module(vm, burst_gap_ms=50)
    for count in range(2, 10, 2):
        card.aer("nonfatal", "UnsupReq")
        card.ports[-1].aer("nonfatal")
        card.wait_sysfs("aer_nonfatal", count)
        time.sleep(0.1)
    for count in (9, 10, 11):
        assert verdict(card) == OK
        card.aer("nonfatal")
        card.wait_sysfs("aer_nonfatal", count)
        time.sleep(0.1)
    module.wait_fenced(card, "failed", "nonfatal_bursts")
    assert verdict(neighbour) == OK


def test_bursts_that_are_far_apart_or_one_long_burst_fail_nothing(vm):
    card = vm.plug("hygon")
    module = Module(vm, burst_gap_ms=600000)
    for _ in range(5):
        card.log(AMD_FAULT)
    card.wait_sysfs("iommu_faults", 5)
    module.configure(burst_gap_ms=50, burst_window_ms=300)
    for count in (6, 7, 8):
        time.sleep(0.4)
        card.log(AMD_FAULT)
        card.wait_sysfs("iommu_faults", count)
    assert verdict(card) == OK


def test_real_iommu_faults_fail_a_card_when_they_keep_coming(vm):
    bystander, card = vm.plug("ascend"), vm.plug("hygon", slot=2)
    module = Module(vm, burst_window_ms=600000)
    card.iommu_fault()
    fault = module.wait("iommu", device=card)
    assert (fault.address >> 16, fault.flags) == (0xdead, aw.READ | aw.ADDRESS)
    assert verdict(card) == OK
    vm.wait(lambda: card.iommu_fault() or card.sysfs("state") == "failed", "the card to fail")
    module.wait_fenced(card, "failed", "iommu_bursts")
    assert (verdict(bystander), counters(bystander)) == (OK, {})


def test_amd_vi_lines_count_only_when_the_kernel_says_them(vm):
    card = vm.plug("hygon")
    card.log(AMD_FAULT)  # history
    module = Module(vm)
    vm.write("/dev/kmsg", f"<3>hycu {card}: {AMD_FAULT}\n")
    vm.printk(f"audit: comm=hycu {card}: {AMD_FAULT}")
    card.log(AMD_FAULT)
    card.log(AMD_FAULT.removeprefix("AMD-Vi: "))
    vm.printk("AMD-Vi: Event logged [\nIO_PAGE_FAULT device=01:00.0 domain=0x000d "
              "address=0x00000000beef0000 flags=0x0000]")
    module.wait("iommu", address=0xbeef0000, flags=aw.READ | aw.ADDRESS)
    assert module.wait("iommu", address=0xdead0000).flags == aw.WRITE | aw.ADDRESS
    assert counters(card) == {"iommu_faults": 3}


def test_faults_of_other_devices_change_no_card(vm):
    card, nic = vm.plug("ascend", slot=2), vm.plug("nic", slot=3)
    module = Module(vm, "poll_card=on", burst_limit=1)
    nic.iommu_fault()
    vm.wait_dmesg(r"DMAR: .*06:00.0\]|event 0x10 received")
    nic.aer("correctable")
    nic.aer("nonfatal")
    strike(nic)
    vm.wait(lambda: nic.present)
    nic.drop()
    vm.stays(lambda: verdict(card) == OK, 1.5)
    assert [(record.type, record.device) for record in module.records()] == [("add", card.bdf)]
    assert counters(card) == {} and card.bus_master


@pytest.mark.parametrize("line", [
    "pcieport {}: DPC: containment event, status:0x1f05 source:0x0100",
    "dpc {}:pcie010: DPC containment event, status:0x1f05 source:0x0100"], ids=["5.10", "4.19"])
def test_dpc_is_fatal(vm, line):
    card, dcu = vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm, "poll_card=on")
    vm.printk(line.format(dcu.port))
    dcu.wait_sysfs("state", "recovering")
    assert verdict(card) == OK
    vm.printk(line.format(card.port))
    module.wait_fenced(card, "failed", "fatal")
    assert not module.records(type="latch", device=dcu)


def test_a_dcu_may_recover_once_and_not_twice(vm):
    card = vm.plug("hygon")
    module = Module(vm, "poll_card=on")
    card.recovery_takes(3)
    card.aer("fatal")
    card.wait_sysfs("state", "recovering")
    card.wait_sysfs("state", "ok")
    assert not module.records(type="fence") and card.can_dma()
    card.recovery_takes(0)
    card.aer("fatal")
    module.wait_fenced(card, "failed", "struck_again")


@pytest.mark.only("amd64")
def test_a_reset_that_the_daemon_vouches_for_may_outlast_the_deadline(vm):
    card = vm.plug("hygon")
    module = Module(vm, "poll_card=on", recovery_ms=10000)
    module.request(card, "publish", "recovering")
    card.driver_reset(600)
    vm.stays(lambda: module.request(card, "publish", "recovering")
             or not module.records(type="latch"), 12)
    module.wait("latch", state="failed", cause="not_recovered")


def test_a_dcu_is_left_to_its_drivers_reset_until_the_deadline(vm):
    card = vm.plug("hygon")
    module = Module(vm, "poll_card=on")
    card.driver_reset(3)
    card.wait_sysfs("state", "recovering")
    card.wait_sysfs("state", "ok")
    assert not module.records(type="latch")
    module.configure(recovery_ms=1500)
    card.driver_reset(600)
    module.wait("latch", state="failed", cause="not_recovered")
    vm.stays(lambda: verdict(card) == ("failed", True), 1)
    card.revive()
    module.wait("fence", status=aw.DONE)
    # The driver ends its reset by restoring Bus Master, which may be after the fence.
    vm.wait(lambda: vm.dmesg().count("succeeded") == 2, "the end of the driver's reset")
    vm.wait(lambda: not card.bus_master, "the fence to be made again")
    vm.stays(lambda: not card.bus_master, 1)


@pytest.mark.slow("arm64")
def test_linked_dcus_are_excused_together_and_resets_that_succeed_are_no_strikes(vm):
    asker, peer, apart, ascend = (vm.plug(model) for model in ["hygon"] * 3 + ["ascend"])
    asker.link_to(peer)
    module = Module(vm, "poll_card=on")
    asker.driver_reset(1.5)
    peer.wait_sysfs("state", "recovering")
    assert verdict(apart) == OK
    ascend.drop()
    module.wait("latch", device=ascend, state="lost")
    for card in (asker, peer):
        card.wait_sysfs("state", "ok")
    assert (vm.dmesg().count("reset begin"), vm.dmesg().count("succeeded")) == (1, 2)
    strike(asker)
    assert len(module.records(type="latch")) == 1

    module.configure(recovery_ms=2000)
    peer.log("hydcu: DCU reset begin!")
    apart.drop()
    module.wait("latch", device=apart, state="failed", cause="not_recovered")


@pytest.mark.only("amd64")
def test_resets_that_follow_each_other_closely_each_get_their_time(vm):
    card = vm.plug("hygon")
    module = Module(vm, recovery_ms=3000)
    for count in (1, 2):
        card.driver_reset(2)
        vm.wait(lambda: vm.dmesg().count("succeeded") == count, "the reset")
        vm.wait(lambda: not module.card(0).flags & aw.SILENT, "a poll")
    assert not module.records(type="latch")


def test_the_reporters_severity_register_and_its_new_bits_decide(vm):
    card, below_port, dcu = vm.plug("ascend"), vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm, burst_gap_ms=1)

    def raised(device, *arguments, **options):
        module.forget()
        device.aer(*arguments, firmware_first=True, **options)
        record = module.wait("aer", device=device)
        return record.severity, record.status

    assert raised(card, "nonfatal", "MalfTLP") == ("nonfatal", MALFORMED)
    assert raised(card, "fatal", "CmpltTO", sticks=True) == ("fatal", TIMEOUT)
    module.wait_fenced(card, "failed", "fatal")
    assert not card.can_dma() and len(module.records(type="aer")) == 1
    assert module.ask(card, "clear").cause == "none"
    for _ in range(4):
        assert raised(card, "nonfatal", "UnsupReq") == ("nonfatal", TIMEOUT | UNSUPPORTED)
    assert verdict(card) == OK and counters(card) == {"aer_nonfatal": 5, "aer_fatal": 1}

    assert raised(below_port.port, "fatal", "DLP")[0] == "fatal"
    module.wait("latch", device=below_port, cause="fatal")
    assert raised(dcu, "nonfatal", reset_flag=True)[0] == "fatal"
    assert verdict(dcu) == ("recovering", False)


@pytest.mark.only("amd64")
def test_bits_that_were_stuck_at_the_load_are_no_error_and_a_flood_is_counted_whole(vm):
    card, held = vm.plug("ascend"), vm.plug("ascend")
    card.aer("fatal", firmware_first=True, sticks=True)
    vm.wait_dmesg("recovery successful")
    module = Module(vm, burst_gap_ms=1)
    vm.write(f"{TRACING}/events/ras/aer_event/enable", 1)

    def traced() -> int:
        return int(vm.sh(f"grep -c aer_event: {TRACING}/trace"))

    # Each clear keeps the thread waiting for this link, so the errors overflow its queue.
    held.drop(slot_control=True)
    held.port.disable_link()
    module.requests(*[(held, "clear")] * 2)
    card.aer("nonfatal", "UnsupReq", firmware_first=True, count=300)
    # The kernel's own queue may overflow too, so its tracer says how many there were.
    vm.wait(lambda: counters(card).get("aer_nonfatal") == traced() > 128, "every error to count")
    assert verdict(card) == OK
    assert sum(record.count for record in module.records(type="aer")) == traced()


@pytest.mark.machine(take_turns=True)
def test_the_platforms_reset_of_a_port_is_a_fatal_error(vm):
    card, dcu = vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm)
    vm.printk("hisi-pcie-error-handler HISI0361:00: Error severity = corrected")
    card.unbind()
    card.bind()
    assert verdict(card) == OK
    dcu.platform_reset()
    assert verdict(dcu) == ("recovering", False) and dcu.can_dma()
    card.platform_reset()
    module.wait_fenced(card, "failed", "port_reset")
    assert not card.can_dma() and not module.records(type="latch", device=dcu)
