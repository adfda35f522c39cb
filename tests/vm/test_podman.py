"""Real Podman, with `accelwardctl enable podman`: a service moves to a good card by itself."""
import json

import pytest

from container_support import (HEALTHY, Engine, answers_on, ask, devices, node_of, wait_answer,
                               wait_job, wait_offer)
from rig import GiB
from rig.host import ROOT

pytestmark = pytest.mark.machine(systemd=True, containers=True)
slow = pytest.mark.slow

QUICK = "[cards]\nsample_interval = 300ms\n"
SERVICE = f"--restart always {HEALTHY}"
HOOKS = "/usr/share/containers/oci/hooks.d"


def set_up(vm, *models: str, config: str = ""):
    cards = [vm.plug(model) for model in models]
    podman = Engine(vm, "podman")
    vm.daemon.start(QUICK + config)
    vm.ctl("enable podman")
    wait_offer(cards[0])
    return podman, *cards


def restarts(podman, name: str) -> int:
    return podman.inspect(name)["RestartCount"]


@pytest.mark.parametrize("model", ["ascend", pytest.param("hygon", marks=slow)])
def test_a_server_whose_card_drops_answers_again_on_the_other(vm, model):
    podman, first, second = set_up(vm, model, model)
    container = podman.run("qwen", f"{SERVICE} --ulimit memlock=-1:-1")
    wait_answer(first)
    wait_job(first, container)

    first.drop()
    wait_answer(second)
    after = podman.inspect("qwen")
    assert (after["Id"], after["RestartCount"]) == (container, 1)
    process = f"/proc/{after['State']['Pid']}"
    assert vm.exists(f"{process}/root{node_of(second)}")
    assert not vm.exists(f"{process}/root{node_of(first)}")
    assert "unlimited" in vm.sh(f"grep locked {process}/limits")
    assert not vm.incidents(kind="no_free_card")

    refused = vm.run(podman.command("pinned", devices(first), port=8001))
    assert refused.returncode and first.bdf in refused.stderr and "out of service" in refused.stderr


@slow
def test_a_vmfault_is_read_from_podmans_default_log(vm):
    podman, card = set_up(vm, "hygon")
    container = podman.run("qwen", SERVICE)
    wait_job(card, container)
    vm.put("/root/dump", ROOT / "tests/cases/k100-reshape-and-cache.log")
    vm.sh(f"cat /root/dump >/proc/{podman.inspect('qwen')['State']['Pid']}/fd/2")
    incident = vm.wait_incident(kind="vm_fault")
    assert incident["holders"][0]["container"] == container
    assert "output" not in vm.status()["coverage"]


@slow
def test_a_privileged_server_is_told_the_good_cards_number(vm):
    podman, first, second = set_up(vm, "ascend", "ascend")
    container = podman.run("qwen", f"--privileged {SERVICE}")
    wait_answer(first)
    wait_job(first, container)
    first.drop()
    wait_answer(second)


@slow
def test_servers_that_start_at_once_get_a_card_each_and_keep_it(vm):
    podman, *cards = set_up(vm, "ascend", "ascend", "ascend")
    ports = {"a": 8001, "b": 8002, "c": 8003}
    for name, port in ports.items():
        vm.sh(podman.command(name, SERVICE, "create", port=port, load_s=4))
    vm.sh("".join(f"podman start {name} & " for name in ports) + "wait")

    def chips() -> list[int]:
        return [vm.wait(lambda: ask(vm, port), "an answer")["chip"] for port in ports.values()]

    before = chips()
    assert sorted(before) == [card.chips[0].id for card in cards]
    vm.sh("podman stop a b c && podman start a b c")
    assert chips() == before
    assert not vm.incidents(kind="no_free_card")

    podman.run("d", SERVICE, port=8004)
    shared = vm.wait(lambda: ask(vm, 8004), "an answer")["chip"]
    alert = vm.wait_incident(kind="no_free_card")
    assert alert["device"] == cards[shared].bdf
    for name in ("d", list(ports)[before.index(shared)]):
        assert f"container {name} ({podman.inspect(name)['Id'][:12]})" in alert["summary"]


@slow
def test_each_vendor_has_a_name_and_a_busy_card_is_passed_over(vm):
    podman, busy, npu, dcu = set_up(vm, "ascend", "ascend", "hygon")
    busy.wait_holder(vm.job(busy, GiB))
    wait_offer(npu)
    podman.run("plain", HEALTHY)
    podman.run("dcu", f"{HEALTHY}-hygon", port=8001)
    wait_answer(npu)
    wait_answer(dcu, 8001)


@pytest.mark.parametrize("pinned", [False, True], ids=["healthy", "pinned"])
@slow
def test_with_no_usable_card_the_restart_policy_lives_until_one_is_back(vm, pinned):
    podman, card = set_up(vm, "ascend")
    container = podman.run("qwen", f"--restart always {devices(card)}" if pinned else SERVICE)
    wait_answer(card)
    wait_job(card, container)
    card.drop()
    vm.wait(lambda: restarts(podman, "qwen") >= 3, "restarts")
    if not pinned:
        assert "there is no device" in podman.logs("qwen")
        [alert] = vm.incidents(kind="no_free_card")
        assert "container qwen" in alert["summary"]
    card.revive()
    vm.ctl(f"clear {card}")
    wait_answer(card)


@slow
def test_containers_start_whatever_has_become_of_the_daemon(vm):
    podman, dead, first, second = set_up(vm, "ascend", "ascend", "ascend")
    dead.drop()
    wait_offer(first)
    podman.run("a", HEALTHY, port=8001)
    podman.run("b", HEALTHY, port=8002)
    vm.sh(podman.command("pinned", devices(second), "create", port=8003))

    def all_start() -> None:
        vm.sh("podman stop a b && podman start a b pinned")
        for card, port in ((first, 8001), (second, 8002), (second, 8003)):
            wait_answer(card, port)
        vm.sh("podman stop pinned")

    vm.sh("systemctl kill --kill-who=main -s STOP accelward")
    all_start()
    vm.sh("systemctl kill --kill-who=main -s CONT accelward")
    vm.daemon.stop()
    all_start()
    vm.sh("podman stop a b; for file in /run/cdi/* /run/accelward/*.json; do "
          """echo '{"format": 1, "cut' >$file; done""")
    all_start()

    vm.sh("systemctl disable accelward && podman stop a b")
    vm.reboot()
    podman.boot()
    assert not vm.daemon.alive and not vm.exists("/run/cdi/accelward.json")
    all_start()

    vm.sh("podman stop a b && mv /usr/bin/accelwardctl /root/ && podman start a pinned")
    wait_answer(first, 8001)
    wait_answer(second, 8003)


@slow
def test_observe_moves_nothing_and_disable_leaves_nothing(vm):
    podman, first, second = set_up(vm, "ascend", "ascend", config="[policy]\nmode = observe\n")
    podman.run("old", HEALTHY, on_dead_card="hang")
    wait_answer(first)
    first.drop()
    wait_offer(second)
    vm.sh("podman restart old")
    vm.wait(lambda: "cannot load the model on chip 0" in podman.logs("old"), "the same card")
    podman.run("new", HEALTHY, port=8001)
    wait_answer(second, 8001)

    vm.ctl("disable podman")
    assert not any(target["on"] for target in json.loads(vm.ctl("enable --json"))["targets"])
    vm.stays(lambda: not vm.sh(f"find {HOOKS} /etc/cdi /run/cdi -type f"), 2, "no file to be left")
    assert answers_on(second, 8001)
    podman.run("pinned", devices(second), port=8002)
    wait_answer(second, 8002)


@slow
def test_the_spec_alone_moves_a_server_and_counts_one_that_is_loading(vm):
    """As containerd and Docker use it, with no hook of Podman's."""
    podman, first, second, third = set_up(vm, "ascend", "ascend", "ascend")
    vm.ctl("enable cdi && accelwardctl disable podman")
    podman.run("loading", HEALTHY, port=8001, load_s=600)
    container = podman.run("qwen", SERVICE)
    started = wait_answer(second)["started"]
    assert "on chip 0" in podman.logs("loading")
    vm.sh("podman stop loading && podman restart qwen")
    assert wait_answer(second)["started"] > started
    vm.ctl(f"fence {first}")
    wait_job(second, container)
    second.drop()
    wait_answer(third)
