"""Storms and lost evidence, from the kernel to the incident, with the module and without."""
import signal

import pytest

from module import FULL_MASK, USUAL_MASK, aer_register, storm_mask

pytestmark = pytest.mark.only("amd64")
AT_ONCE = "[faults]\nstorm_rate = 1\ncorrectable_limit = 1000\n"
UNCORRECTABLE_STATUS, MALFORMED_TLP = 0x04, 1 << 18


def wait_mask(card, mask):
    card.vm.wait(lambda: storm_mask(card) == mask, f"the mask to be {mask:#x}")


def rage(card):
    card.aer("correctable")
    wait_mask(card, FULL_MASK)


def signatures(incident):
    return {event["signature"] for event in incident["events"]}


@pytest.mark.parametrize("module", ["", None], ids=["module", "no_module"])
def test_a_storm_is_told_once_masked_and_still_counted(vm, module):
    card, observed = vm.plug("ascend"), vm.plug("hygon")
    vm.start(AT_ONCE, module)
    rage(card)
    assert "masked for 5 min" in vm.wait_incident(device=card.bdf)["summary"]
    card.wait_state("degraded")
    card.aer("correctable")
    vm.wait(lambda: card.status()["counters"]["aer_correctable"] == 2, "the poll's count")
    assert len(vm.incidents()) == 1
    vm.ctl(f"clear {card}")
    wait_mask(card, USUAL_MASK)

    rage(card)
    vm.daemon.reload(AT_ONCE + "storm_hold = 1s")
    wait_mask(card, USUAL_MASK)
    vm.daemon.reload(AT_ONCE + "[policy]\nmode = observe")
    vm.daemon.wait_log("Mode: observe")
    observed.aer("correctable")
    assert "only observed" in vm.wait_incident(device=observed.bdf)["summary"]
    assert storm_mask(observed) == USUAL_MASK


def test_without_the_module_no_mask_outlasts_the_daemon(vm):
    card = vm.plug("hygon")
    vm.start(AT_ONCE, module=None)
    rage(card)
    vm.daemon.kill()
    vm.daemon.start()
    wait_mask(card, USUAL_MASK)
    rage(card)
    vm.daemon.stop()
    assert storm_mask(card) == USUAL_MASK


def test_when_the_kernel_drops_events_every_card_is_checked(vm):
    healthy, struck = vm.plug("ascend"), vm.plug("ascend")
    vm.start()
    struck.patch_config(aer_register(struck, UNCORRECTABLE_STATUS), MALFORMED_TLP, MALFORMED_TLP)
    vm.write("/dev/kmsg", "dmar_fault: 500 callbacks suppressed\n")
    vm.printk("net_ratelimit: 90 callbacks suppressed\n"
              "dmar_fault: 12 callbacks suppressed\n"
              f"AER: buffer overflow in recovery for {struck}")
    lost = vm.wait_incident(lambda incident: sum(event.get("count", 1) for event in
                                                 incident["events"]) == 13, kind="evidence_lost")
    assert "evidence was lost" in lost["summary"]
    incident = vm.wait_incident(device=struck.bdf)
    assert "never reported" in incident["summary"] and not incident["actions"]
    struck.wait_state("degraded")
    assert struck.bus_master and healthy.status()["state"] == "ok"


@pytest.mark.slow
@pytest.mark.machine(cmdline="log_buf_len=256K")
def test_a_fatal_error_whose_lines_were_overwritten_is_still_contained(vm):
    healthy, struck = vm.plug("ascend"), vm.plug("ascend")
    vm.start(module=None)
    vm.daemon.signal(signal.SIGSTOP)
    struck.aer("fatal")
    vm.wait_dmesg("recovery successful")
    vm.sh("for i in $(seq 700); do printf '%0900d\\n' 0 >/dev/kmsg; done")
    assert "Fatal" not in vm.dmesg()
    vm.daemon.signal(signal.SIGCONT)
    assert "kmsg_overrun" in signatures(vm.wait_incident(kind="evidence_lost"))
    assert "fatal_counted" in signatures(vm.wait_incident(device=struck.bdf, state="failed"))
    vm.wait(lambda: not struck.bus_master, "the fence")
    assert healthy.status()["state"] == "ok"
