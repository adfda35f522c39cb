"""An incident from its failure to its closing, on emulated cards."""
import pytest

from hook_support import add_hook, hooked, wait_hooked
from recovery_support import RESETS, mortal

pytestmark = pytest.mark.only("amd64")


def test_an_ack_names_the_login_and_the_hooks_hear_when_the_card_is_back(vm):
    card = mortal(vm.plug("ascend"))
    add_hook(vm)
    vm.start()
    card.aer("fatal")
    assert wait_hooked(vm, id=1)["open"]
    assert "root" in vm.run("accelwardctl ack 1", user="nobody").stderr
    answer = vm.sh("sh -c 'printf 65534 >/proc/self/loginuid && "
                   "SUDO_USER=other exec accelwardctl ack 1 --reason known'")
    assert f"Still out of service: {card.bdf}" in answer and not card.bus_master
    ack = wait_hooked(vm, update="closed")["ack"]
    assert ack == dict(time=ack["time"], uid=65534, user="nobody", reason="known")
    vm.ctl(f"reset {card.bdf}")
    assert "told_in" not in wait_hooked(vm, update="card_back", id=1)

    vm.ctl(f"fence {card.bdf}")
    fence = wait_hooked(vm, kind="operator")["id"]
    vm.ctl(f"clear {card.bdf}")
    assert wait_hooked(vm, id=fence, update="closed")["closed"]["how"] == "back_in_service"
    assert len(hooked(vm)) == 5 and not vm.incidents(open=True)


@pytest.mark.slow
def test_a_closing_points_at_the_recovery_alert_that_has_said_it(vm):
    card = mortal(vm.plug("ascend"))
    add_hook(vm)
    vm.start(RESETS + "[hooks]\nseverity = notice\n")
    card.aer("fatal")
    closing = wait_hooked(vm, id=1, update="closed")
    assert closing["closed"]["how"] == "back_in_service"
    assert closing["told_in"] == wait_hooked(vm, kind="recovery")["id"]
    assert vm.status()["alerts"]["aer"]["count"] == 1


@pytest.mark.slow
def test_a_ports_fault_is_open_until_its_last_card_is_back(vm):
    first, second = (vm.plug("ascend", slot) for slot in (2, 3))
    add_hook(vm)
    vm.start()
    first.ports[-1].aer("fatal")
    vm.wait_incident(cards_out=[first.bdf, second.bdf])
    vm.ctl(f"clear --force {second.bdf}")
    update = wait_hooked(vm, update="card_back")
    assert update["open"] and (update["device"], update["cards_out"]) == (second.bdf, [first.bdf])
    vm.daemon.stop()
    vm.ctl(f"clear --force {first.bdf}")
    vm.daemon.start()
    assert wait_hooked(vm, id=update["id"], update="closed")["closed"]["how"] == "back_in_service"
