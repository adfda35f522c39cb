"""accelwardctl as an operator uses it, with the real module and daemon."""
import io
import json
import tarfile

import pytest

from recovery_support import holder, library, mortal, refusal
from rig import GiB

SECRET = "hunter2-do-not-ship"

pytestmark = pytest.mark.slow("arm64")


def test_anyone_reads_and_only_root_sees_commands_or_fences(vm):
    card = vm.plug("hygon")
    vm.start()
    card.wait_holder(vm.job(card, 17 * GiB, name="vllm", args=["--api-key", SECRET]))
    vm.wait(lambda: SECRET in vm.ctl("status"), "the command line")
    for command in ("status", "status --json", "top", f"status {card.bdf}"):
        text = vm.ctl(command, user="nobody")
        assert card.bdf in text and "vllm" in text and SECRET not in text
    refused = vm.run(f"accelwardctl fence {card.bdf}", user="nobody")
    assert refused.returncode == 2 and "only root" in refused.stderr
    assert card.can_dma()


@pytest.mark.parametrize("daemon", ["running", "stopped"])
def test_fence_and_clear_by_the_vendors_name(vm, daemon):
    card = vm.plug("hygon")
    vm.start()
    [name] = vm.wait(lambda: card.status().get("names"), "the card's name")
    if daemon == "stopped":
        vm.daemon.stop()
    assert json.loads(vm.ctl(f"fence {name} --json"))["fenced"]
    assert not card.can_dma()
    assert "fenced" in vm.run("accelwardctl status").stdout
    assert not json.loads(vm.ctl(f"clear {card.bdf[5:]} --json"))["fenced"]
    assert card.can_dma()


def test_status_shows_what_the_module_caught_alone(vm):
    card = vm.plug("ascend")
    vm.start()
    vm.daemon.kill()
    card.aer("fatal")
    card.wait_sysfs("fenced", "1")
    result = vm.run("accelwardctl status")
    assert result.returncode == 2
    assert result.stdout.startswith("Not watching") and "failed, fenced" in result.stdout


def test_doctor_reads_the_real_kernel(vm):
    card = vm.plug("hygon")
    card.port.link_width(4, capable=16)
    card.link_width(4, capable=16)
    vm.put("/etc/accelward.conf", "[cards]\npoll_card = on\n")
    vm.load_module("")
    found = {item["check"]: item for item in json.loads(vm.ctl("doctor --json"))["findings"]}
    assert {check: found[check]["result"] for check in ("daemon", "module", "aer", "iommu")} == {
        "daemon": "gap", "module": "ok", "aer": "ok", "iommu": "ok"}
    assert found["link"]["text"].startswith(f"x4 at port {card.port.bdf}")


def test_a_bundle_has_the_failure_and_no_secret(vm):
    card = vm.plug("ascend")
    vm.plug("hygon")
    vm.start()
    job = vm.job(card, 17 * GiB, name="mindie", container=True, args=["--api-key", SECRET],
                 env=f"TOKEN={SECRET}")
    card.wait_holder(job)
    vm.wait(lambda: SECRET in vm.ctl("status"), "the command line")
    job.print(f"prompt: {SECRET}\n")
    card.aer("fatal")
    job.wait()
    vm.wait_incident(device=card.bdf)
    vm.wait(lambda: SECRET in vm.ctl("explain"), "the command line in the history")
    vm.ctl("bundle -o /tmp/ticket.tar.gz")
    with tarfile.open(fileobj=io.BytesIO(vm.read_bytes("/tmp/ticket.tar.gz"))) as archive:
        files = {member.name.split("/", 1)[1]: archive.extractfile(member).read().decode()
                 for member in archive}
    assert "mindie" in files["summary.txt"] and "PCIe Bus Error" in files["logs/dmesg.log"]
    assert any(name.endswith("mem_info_vram_used") for name in files)
    assert [name for name, text in files.items() if SECRET in text] == []


def test_a_driver_in_d_state_hangs_no_command(vm):
    card = vm.plug("hygon")
    vm.start("[cards]\nhelper_deadline = 2s\n")
    card.block("temp1_input")
    vm.wait(lambda: "reader is stuck" in vm.ctl("status"), "status to name the reader")
    assert "did not answer" in vm.ctl("doctor | cat")
    assert "the read hung" in vm.ctl("bundle -o /tmp/ticket.tar | cat")
    vm.unblock()


@pytest.mark.parametrize("daemon", ["running", "stopped"])
def test_a_dead_chip_is_cleared_only_by_force(vm, daemon):
    card = mortal(vm.plug("ascend"))
    library(vm, card)
    vm.start()
    card.aer("fatal")
    vm.wait_incident(device=card.bdf)
    if daemon == "stopped":
        vm.daemon.stop()
    assert "--force" in refusal(vm, f"clear {card}")
    assert card.sysfs("state") in ("failed", "lost") and not card.can_dma()
    assert "not checked" in " ".join(vm.ctl(f"clear --force {card}").split())
    assert card.sysfs("fenced") == "0"


@pytest.mark.machine(disk=True)
def test_an_operators_fence_is_an_incident_and_outlives_a_reboot(vm):
    card, other = vm.plug("hygon"), vm.plug("hygon")
    vm.start()
    job = holder(card)
    vm.ctl(f"fence {card} --reason '送修 \"RMA 4711\"'")
    assert '送修 "RMA 4711"' in vm.wait_incident(kind="operator", device=card.bdf)["summary"]
    assert job.alive
    vm.daemon.stop()
    vm.reboot()
    assert card.can_dma()
    vm.start()
    vm.wait_incident(id=2, kind="operator")
    assert card.status()["operator_fence"] == {"reason": '送修 "RMA 4711"', "incident": 2}
    assert not card.can_dma() and other.can_dma()
    vm.ctl(f"clear {card}")
    assert card.can_dma()


@pytest.mark.slow("arm64")
def test_a_stuck_server_is_suspected_and_an_operator_then_fails_its_card(vm):
    card, other = vm.plug("hygon"), vm.plug("hygon")
    vm.start("[hang]\nblocked = 2s\n")
    job, idle = vm.job(card, GiB, name="vllm", container=True), vm.job(other, GiB)
    other.wait_holder(idle)
    vm.wait(lambda: job.output_path in vm.run("ls -l /proc/$(pidof aw-output)/fd").stdout,
            "its output to be followed")
    job.print("ERROR 03-02 08:10:56 async_llm_engine.py:61] Engine iteration timed out. "
              "This should never happen!\n")
    incident = vm.wait_incident(kind="device_hang", blame="job")
    assert f"pid {job.pid} says that it is stuck" in vm.run("accelwardctl check").stdout
    job.sleep_in_driver(card, 80)
    incident = vm.wait_incident(id=incident["id"], blame="card", proven=False)
    assert any(f"accelwardctl fail {card}" in step for step in incident["advice"])
    vm.unblock()
    assert vm.incidents(kind="device_hang") == vm.incidents() and job.alive and card.bus_master

    assert "only root" in vm.run(f"accelwardctl fail {card}", user="nobody").stderr
    assert "is failed" in vm.ctl(f"fail {card} --reason 'no answer'")
    assert job.wait() == 143 and card.can_dma() == (vm.arch == "arm64")
    assert "no answer" in vm.wait_incident(kind="card_failed", state="failed")["summary"]
    assert idle.alive and other.bus_master and not vm.status()["stuck_jobs"]
