"""Where a read of a dead card can end the host, as on arm64, the product is never the first."""
import pytest

from recovery_support import holder, refusal
from test_faults import fault

pytestmark = pytest.mark.slow("amd64")
both_ways = pytest.mark.parametrize("module", [True, False], ids=["module", "no_module"])


def start(vm, module):
    """With arm64's defaults."""
    if vm.arch == "arm64":
        vm.start(module="" if module else None)
    else:
        vm.start("[cards]\npoll_card = off\n", "poll_card=off" if module else None)


@both_ways
def test_no_dead_card_is_touched_and_its_holders_are_ended(vm, module):
    erred, stopped, silent, dropped = cards = [vm.plug("ascend") for _ in range(4)]
    start(vm, module)
    jobs = [holder(card) for card in cards]
    erred.die()
    erred.aer("fatal")
    stopped.die(link_alive=True)
    stopped.chips[0].lose_heartbeat(link_alive=True)
    silent.die()
    silent.chips[0].lose_heartbeat(link_alive=False)
    dropped.die()
    dropped.drop(slot_control=True)
    assert [job.wait() for job in jobs] == [-15] * 4

    def fences():
        return [card.status()["fenced"] for card in cards]

    vm.wait(lambda: fences() == [False, True, False, True], "the fences that can be made")
    assert dropped.port.link_disabled and not stopped.bus_master
    assert "Not fenced" in vm.wait_incident(device=erred.bdf)["summary"]
    assert "not fenced" in vm.run("accelwardctl status").stdout
    assert "not fenced" in vm.run("accelwardctl check").stdout
    assert "is not fenced" in refusal(vm, f"fence {erred}")
    assert "is unchanged" in refusal(vm, f"clear {silent}")
    vm.run("accelwardctl doctor; accelwardctl bundle -o /tmp/ticket.tar")
    vm.daemon.stop()
    if module:
        vm.unload_module()
    start(vm, module)
    vm.stays(lambda: not vm.aborts(), 3, "no abort")
    assert fences() == [False, True, False, True]


@both_ways
def test_a_card_that_still_answers_loses_its_dma(vm, module):
    faulting, ordered, recovered = cards = vm.plug("hygon"), vm.plug("hygon"), vm.plug("ascend")
    start(vm, module)
    vm.ctl(f"fence {ordered}")
    recovered.aer("fatal")
    vm.wait(lambda: fault(vm, faulting) and faulting.status()["state"] == "failed", "the bursts")
    vm.wait(lambda: all(card.status()["fenced"] for card in cards), "the fences")
    assert not any(card.can_dma() for card in cards) and not vm.aborts()
    assert "not rechecked" in vm.ctl(f"status {ordered}; true")
    vm.ctl(f"clear {ordered}")
    assert ordered.can_dma()
