"""One story for each blame, and the early warnings, on the real daemon."""

import pytest

from rig import GiB
from test_containment import PAGE_FAULT

pytestmark = pytest.mark.only("amd64")


def test_blame_card(vm):
    card = vm.plug("hygon")
    vm.start()
    for name in ("vllm", "trainer", "whisper"):
        job = vm.job(card, GiB, name=name, container=name.encode().hex().ljust(64, "0"))
        vm.wait(lambda: card.wait_holder(job).get("container"), "its identity")
        card.log(PAGE_FAULT.format(name=name, pid=job.pid))
        incident = vm.wait_incident(lambda each: each["holders"][0]["pid"] == job.pid)
        vm.daemon.stop()
        vm.daemon.start()
    assert [each["blame"] for each in vm.incidents()] == ["job", "job", "card"]
    assert (incident["state"], incident["proven"]) == ("degraded", False)


def test_blame_job(vm):
    cards = vm.plug("hygon"), vm.plug("hygon")
    vm.start()
    for number, card in enumerate(cards, 1):
        job = vm.job(card, GiB, name="vllm")
        vm.wait(lambda: "uid" in card.wait_holder(job), "its identity")
        card.log(PAGE_FAULT.format(name="vllm", pid=job.pid))
        incident = vm.wait_incident(id=number, blame="job")
    assert "faulted on 2 cards" in " ".join(incident["evidence"])


def test_blame_link(vm):
    cards = vm.plug("ascend", slot=2), vm.plug("ascend", slot=3)
    vm.start()
    cards[0].ports[-1].aer("fatal", "DLP")
    incident = vm.wait_incident(blame="link", state="failed")
    assert incident["devices"] == [card.bdf for card in cards]
    assert "All 2 cards under port" in " ".join(incident["evidence"])
    assert len(vm.incidents()) == 1


def test_blame_thermal(vm):
    card = vm.plug("hygon")
    vm.start()
    card.set(celsius=93)
    warning = vm.wait_incident(kind="overheat", blame="thermal", state="degraded")
    assert not warning["actions"]
    card.drop()
    assert not vm.wait_incident(kind="card_lost", blame="thermal")["proven"]


def test_blame_power(vm):
    card = vm.plug("hygon")
    vm.put("/tmp/hwmon/name", "hycu\n")
    vm.put("/tmp/hwmon/power1_cap", "300000000\n")
    vm.put("/tmp/hwmon/power1_average", "320000000\n")
    vm.sh(f"mount --bind /tmp/hwmon {card.path}/hwmon/hwmon*")
    vm.start()
    card.wait_reading("power_limit", 300)
    card.wait_reading("power", 320)
    card.drop()
    assert not vm.wait_incident(kind="card_lost", blame="power")["proven"]


def test_blame_memory(vm):
    card = vm.plug("hygon", memory=32 * GiB)
    vm.start("[warnings]\ntrend_time = 8s")
    steady, grower = vm.job(card, 20 * GiB), vm.job(card, 9 * GiB, name="leaky")
    grower.grow(card, GiB // 10)
    incident = vm.wait_incident(kind="memory_growth", blame="memory", state="ok")
    assert f"leaky (pid {grower.pid})" in " ".join(incident["evidence"])
    assert "left" in incident["summary"] and steady.alive and not incident["actions"]


def test_blame_host(vm):
    card = vm.plug("hygon")
    vm.start()
    vm.printk("Out of memory: Killed process 4121 (python3) total-vm:9146184kB, "
              "anon-rss:7311524kB, file-rss:0kB, shmem-rss:0kB, UID:0 pgtables:15004kB "
              "oom_score_adj:0")
    assert "python3 (pid 4121)" in vm.wait_incident(kind="host_oom", blame="host")["summary"]
    assert card.status()["state"] == "ok"


def test_blame_unknown(vm):
    card = vm.plug("hygon", memory=32 * GiB)
    vm.start()
    card.wait_holder(vm.job(card, 29 * GiB))
    vm.wait(lambda: card.status().get("memory_used", 0) >= 29 * GiB, "its memory to be read")
    card.drop()
    incident = vm.wait_incident(kind="card_lost", blame="unknown")
    assert incident["ruled_out"][0].startswith("Device memory: no sign, 91%")


def test_a_link_that_trains_down_above_the_switch_is_warned_of_and_cleared(vm):
    card = vm.plug("ascend", slot=2)
    root, upstream = card.ports[-1], card.ports[-2]
    for port in (root, upstream):
        port.link_width(16)
    vm.start("[warnings]\ntrend_time = 6s")
    root.link_width(4)
    incident = vm.wait_incident(kind="link_degraded", blame="link", state="degraded")
    assert f"below {root.bdf} trained down to x4" in incident["summary"]
    root.link_width(16)
    vm.wait_incident(id=incident["id"], over=True, state="ok")
    # The module reads the link, so the daemon has no poller.
    assert "aw-config" not in vm.run("cat /proc/[0-9]*/comm").stdout.split()


def test_a_speed_that_the_firmware_has_capped_is_what_the_link_can_do(vm):
    capabilities, status, target, speed = 0x0c, 0x12, 0x30, 0xf
    card = vm.plug("ascend")
    for each in (card, card.port):
        each.link_width(16)
        each.patch_config(each.express + capabilities, speed, 4)
        each.patch_config(each.express + status, speed, 3)
    card.port.patch_config(card.port.express + target, speed, 4)
    vm.start()
    assert vm.wait(lambda: card.status().get("link"), "its link")["speed_max"] == 16
    card.port.patch_config(card.port.express + target, speed, 3)
    vm.wait(lambda: card.status()["link"]["speed_max"] == 8, "the target speed")
