"""The probe, in contain mode, against a server that hangs without a word."""
import pytest

from curl_support import install_curl
from rig import debian
from serving_support import MODEL, ServingHost


def probed(vm):
    return vm.status()["servers"][0]


def probe_a_hang(vm, model):
    host = ServingHost(vm, "length", model=model, cards=2, tokens=64, hang=True)
    install_curl(vm)
    vm.start(f"[server_probe]\nservers = {host.url}\nask_every = 1s\nstuck_after = 3s\n")
    cards = [card.bdf for card in host.cards]
    vm.wait(lambda: {"state": "working", "cards": cards}.items() <= probed(vm).items(),
            "the probe")
    pids = host.server_pids
    vm.put("/tmp/request", f'{{"model": "{MODEL}", "prompt": "a", "max_tokens": 200, '
                           '"ignore_eos": true}')
    vm.put("/tmp/busybox", debian.sysroot(vm.arch) / "bin/busybox")
    vm.spawn("exec /tmp/busybox wget -qO- --header 'Content-Type: application/json' "
             f"--post-file /tmp/request {host.url}/v1/completions")
    incident = vm.wait_incident(lambda found: "Suspect: the job" in found["summary"],
                                kind="device_hang")
    assert incident["actions"] == [] and host.server_pids == pids
    assert all(card.bus_master and card.status()["state"] == "ok" for card in host.cards)
    vm.sh(f"kill -9 {' '.join(map(str, pids))}")
    vm.wait(lambda: probed(vm)["state"] == "stopped", "the stop to be seen")
    vm.wait_incident(lambda found: found["summary"].startswith("All clear"), id=incident["id"])
    assert len(vm.incidents(kind="device_hang")) == 1


@pytest.mark.slow("arm64")
def test_a_silent_hang_is_alerted_and_nothing_is_ended(vm):
    probe_a_hang(vm, "ascend")


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_the_unit_lets_the_probe_through(vm):
    probe_a_hang(vm, "hygon")


@pytest.mark.slow
def test_a_server_that_is_paused_for_heat_is_not_stuck(vm):
    host = ServingHost(vm, "airflow")
    install_curl(vm)
    vm.start(f"[relief]\npause = on\n[server_probe]\nservers = {host.url}\nask_every = 1s\n"
             "stuck_after = 2s\nbusy_time = 2s\n")
    vm.wait(lambda: probed(vm)["state"] == "working", "the probe")
    vm.spawn(f"exec {host.load_command()}")
    vm.wait(lambda: probed(vm).get("reason") == "it is paused to let a card cool", "the pause")
    vm.stays(lambda: not vm.incidents(kind="device_hang"), 6, "no hang")
