"""Each kind of fault, from the kernel to its incident, with the module and without."""
import pytest

from rig import GiB

both_ways = pytest.mark.parametrize("module", ["", None], ids=["module", "no_module"])
ZERO = dict(aer_correctable=0, aer_nonfatal=0, aer_fatal=0, iommu_faults=0)


def settled(vm, card, state, **counters):
    """The one incident, once the card has this state and these counters."""
    card.wait_state(state)
    vm.wait(lambda: card.status()["counters"] == ZERO | counters, f"counters {counters}")
    vm.wait_incident(state=state)
    vm.stays(lambda: len(vm.incidents()) == 1, 1, "a single incident")
    [incident] = vm.incidents()
    assert incident["device"] == card.bdf
    assert incident["evidence"] and incident["advice"]
    return incident


def actions(incident):
    return [(action["action"], action["result"]) for action in incident["actions"]]


@both_ways
def test_correctable_errors_are_counted_until_they_keep_coming(vm, module):
    card = vm.plug("ascend")
    vm.start("[faults]\ncorrectable_limit = 3\n[policy]\nquiet_period = 6s", module)
    for count in (1, 2):
        card.aer("correctable", "BadTLP")
        vm.wait(lambda: card.status()["counters"]["aer_correctable"] == count, "the count")
    assert card.status()["state"] == "ok" and not vm.incidents()
    card.aer("correctable", "BadTLP")
    incident = vm.wait_incident(kind="aer", blame="link")
    assert "keep coming: 3 within" in incident["summary"]
    vm.wait_incident(id=incident["id"], over=True)
    card.wait_state("ok")


@both_ways
@pytest.mark.parametrize("firmware_first", [False, True], ids=["native", "firmware_first"])
def test_a_nonfatal_error_degrades(vm, module, firmware_first):
    card = vm.plug("ascend")
    vm.start(module=module)
    card.aer("nonfatal", "CmpltTO", firmware_first=firmware_first)
    incident = settled(vm, card, "degraded", aer_nonfatal=1)
    assert incident["events"][0]["errors"] == ["CmpltTO"]
    assert not incident["actions"] and card.bus_master
    assert module is None or card.sysfs("state") == "degraded"


@both_ways
@pytest.mark.parametrize("source", ["card", "port"])
def test_a_fatal_error_fails_an_ascend_card(vm, module, source):
    card, other = vm.plug("ascend"), vm.plug("ascend")
    vm.start(module=module)
    (card if source == "card" else card.port).aer("fatal", "MalfTLP")
    incident = settled(vm, card, "failed", aer_fatal=1)
    assert incident["kind"] == "aer" and incident["priority"] == "critical"
    assert actions(incident) == [("fence", "done")]
    vm.wait(lambda: card.present and not card.bus_master, "the fence")
    assert other.status()["state"] == "ok" and other.bus_master


def fault(vm, card):
    """One burst. Returns all that the kernel has logged: one DMA may fault several times."""
    def logged():
        # Newer kernels print an SMMU's event raw, decoded or both.
        return max(map(vm.dmesg().count, ("DMAR: [DMA", "event 0x10 received",
                                          "event: F_TRANSLATION")))

    before = logged()
    # VT-d's rate limit may swallow a burst.
    vm.wait(lambda: card.iommu_fault() or vm.sh("sleep 1") or logged() > before, "a logged fault")
    return logged()


@both_ways
def test_iommu_faults_degrade_and_then_fail(vm, module):
    card = vm.plug("hygon")
    vm.start("[faults]\nburst_limit = 2\nburst_gap = 1s", module)
    incident = settled(vm, card, "degraded", iommu_faults=fault(vm, card))
    assert incident["kind"] == "iommu_fault" and "address" in incident["events"][0]
    incident = settled(vm, card, "failed", iommu_faults=fault(vm, card))
    assert actions(incident) == [("fence", "done")]
    vm.wait(lambda: not card.bus_master, "the fence")
    assert not card.can_dma()


@pytest.mark.only("amd64")
@both_ways
def test_an_amd_vi_line_is_a_fault(vm, module):
    card = vm.plug("hygon")
    vm.start(module=module)
    card.log("AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0012 address=0xf7a41000 flags=0x0020]")
    event = settled(vm, card, "degraded", iommu_faults=1)["events"][0]
    assert (event["address"], event["access"]) == ("0xf7a41000", "write")


@both_ways
@pytest.mark.parametrize("slot_control", [True, False], ids=["slot_off", "all_ones"])
def test_a_silent_dropout(vm, module, slot_control):
    card = vm.plug("ascend")
    ask_card = not slot_control and vm.arch == "arm64"
    vm.start("[cards]\npoll_card = on" if ask_card else "", module)
    job = vm.job(card, 3 * GiB)
    card.wait_holder(job)
    card.drop(slot_control=slot_control)
    assert job.wait() == -15
    incident = settled(vm, card, "lost")
    assert incident["kind"] == "card_lost" and "dropped off the bus" in incident["summary"]
    card.revive()
    vm.wait(lambda: card.port.link_disabled or not card.bus_master, "the fence to apply")
    assert not card.can_dma()
    assert card.status()["state"] == "lost"


@both_ways
def test_a_surprise_removal(vm, module):
    card = vm.plug("hygon")
    vm.start(module=module)
    job = vm.job(card, 3 * GiB)
    card.wait_holder(job)
    card.surprise_remove()
    assert job.wait() == -15
    assert settled(vm, card, "lost")["holders"][0]["memory"] == 3 * GiB


@both_ways
def test_an_orderly_removal_is_no_alarm(vm, module):
    card = vm.plug("ascend")
    vm.start("[faults]\nremoval_time = 1s", module)
    card.remove()
    incident = settled(vm, card, "gone")
    assert (incident["kind"], incident["priority"]) == ("card_removed", "info")
    assert not incident["actions"]
    vm.rescan()
    card.wait_state("ok")


def test_a_lost_heartbeat_behind_a_live_link(vm):
    first, second = vm.plug("ascend"), vm.plug("ascend")
    vm.start()
    job = vm.job(second, 2 * GiB)
    second.wait_holder(job)
    second.chips[0].lose_heartbeat()
    assert job.wait() == -15
    assert settled(vm, second, "lost")["kind"] == "card_lost"
    assert (second.sysfs("state"), second.sysfs("fenced")) == ("lost", "1")
    assert first.status()["state"] == "ok"


@both_ways
def test_faults_of_another_device_change_no_card(vm, module):
    card, nic = vm.plug("ascend"), vm.plug("nic")
    vm.start(module=module)
    nic.iommu_fault()
    nic.aer("fatal", "MalfTLP")
    vm.wait_dmesg("recovery .*successful")
    nic.drop()
    card.aer("correctable", "BadTLP")
    vm.wait(lambda: card.status()["counters"] == ZERO | dict(aer_correctable=1), "the marker")
    vm.stays(lambda: not vm.incidents(), 2, "no incident")
    assert [(each["device"], each["state"]) for each in vm.status()["cards"]] == [(card.bdf, "ok")]


def test_status_says_what_the_module_adds(vm):
    vm.plug("hygon")
    vm.start(module=None)
    coverage = vm.status()["coverage"]
    assert coverage["module"]["state"] == "none"
    for name in ("aer", "iommu", "dropout", "fence"):
        assert coverage[name]["state"] == "partial", name
    vm.load_module("")
    vm.wait(lambda: vm.status()["coverage"]["module"]["state"] == "full", "the module")
    coverage = vm.status()["coverage"]
    assert coverage["aer"]["state"] == "full"
    if vm.arch == "arm64":
        assert "only the ports are polled" in coverage["dropout"]["reason"]
        assert "not rechecked" in coverage["fence"]["reason"]
    for name in ("dropout", "fence"):
        assert coverage[name]["state"] == ("partial" if vm.arch == "arm64" else "full")


@pytest.mark.only("amd64")
@pytest.mark.machine(iommu=False, cmdline="pci=noaer")
def test_status_says_what_the_host_lacks(vm):
    vm.plug("hygon")
    vm.start()
    coverage = vm.status()["coverage"]
    assert coverage["aer"]["state"] == coverage["iommu"]["state"] == "none"
    assert "noaer" in coverage["aer"]["reason"]


@pytest.mark.slow("arm64")
@both_ways
def test_an_error_that_firmware_calls_recoverable_is_judged_by_the_severity_register(vm, module):
    card = vm.plug("ascend")
    vm.start(module=module)
    card.aer("fatal", "MalfTLP", firmware_first=True)
    incident = settled(vm, card, "failed", aer_fatal=1)
    assert incident["events"][0]["errors"] == ["MalfTLP"]
    vm.wait(lambda: card.status()["fenced"], "the fence")
    assert not card.can_dma()


@pytest.mark.slow("arm64")
@both_ways
def test_firmwares_record_without_registers_is_heard(vm, module):
    card = vm.plug("ascend")
    vm.start(module=module)
    card.aer("nonfatal", registers=False)
    assert vm.wait_incident(device=card.bdf)["kind"] == "aer"
    card.wait_state("degraded")


@pytest.mark.slow("arm64")
@pytest.mark.machine(take_turns=True)
@both_ways
def test_the_platforms_reset_of_its_port_fails_an_ascend_card(vm, module):
    card = vm.plug("ascend")
    vm.start(module=module)
    job = vm.job(card, GiB)
    card.wait_holder(job)
    card.platform_reset()
    assert job.wait() == -15
    vm.wait(lambda: card.present and not card.can_dma(), "the fence")
    assert "reset" in vm.wait_incident(device=card.bdf, state="failed")["summary"]


@pytest.mark.slow("arm64")
@both_ways
def test_a_virtual_functions_faults_are_its_cards(vm, module):
    card = vm.plug("ascend")
    function = card.add_function()
    vm.start("[faults]\nburst_limit = 2\nburst_gap = 1s", module)
    vm.wait(lambda: fault(vm, function) and card.status()["state"] == "failed", "the bursts")
    vm.wait(lambda: not card.bus_master and not function.bus_master, "both fences")
    assert [each["device"] for each in vm.status()["cards"]] == [card.bdf]
