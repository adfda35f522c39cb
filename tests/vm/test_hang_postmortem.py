"""The guest goes down, and the next boot says how and why."""
import datetime
import time

import pytest

from hang_support import (BMC, HISTORY, arm, load_i6300esb, postmortem, settings, wait_armed,
                          wait_recorded)
from rig import GiB, MiB

pytestmark = [pytest.mark.only("amd64"), pytest.mark.machine(disk=True)]

ERST = ["-object", "memory-backend-ram,id=erst,size=1M,share=on",
        "-device", "acpi-erst,memdev=erst,addr=b"]


def load_bmc(vm):
    for module in ("ipmi_si", "ipmi_devintf", "ipmi_watchdog"):
        vm.modprobe(module)


@pytest.mark.parametrize("load, witness", [
    (load_i6300esb, "watchdog"),
    pytest.param(load_bmc, "bmc", marks=[pytest.mark.slow, pytest.mark.machine(qemu=BMC)])])
def test_a_hang_is_reset_and_the_next_boot_names_the_job_and_the_errors(vm, load, witness):
    card = vm.plug("ascend")
    load(vm)
    vm.start(settings())
    wait_armed(vm)
    job = vm.job(card, 8 * GiB, name="mindie", container=True)
    card.wait_holder(job)
    job.grow(card, GiB // 4)
    for count in range(1, 7):
        card.aer("correctable", "BadTLP", count=count)
        if count < 6:
            vm.stays(lambda: job.alive, 1.5)
    # The last of them make 21, which is past correctable_limit.
    vm.wait(lambda: vm.read(HISTORY, missing="").endswith("}"), "their warning to be stored")
    [warning] = vm.incidents()
    assert (warning["kind"], warning["state"]) == ("aer", "degraded")
    vm.stays(lambda: job.alive, 1.5)
    held = card.wait_holder(job)["memory"]
    vm.hang()
    hung_at = time.time()
    vm.wait_reboot()
    load(vm)
    vm.start(settings())
    incident = vm.wait_incident(kind="unclean_boot")
    vm.daemon.wait_log("its watchdog reset it")
    assert [(entry["id"], entry["time"]) for entry in vm.incidents()] == [
        (entry["id"], entry["time"]) for entry in (warning, incident)]
    assert f"mindie (pid {job.pid}, container 3f2a9c1b) held" in incident["summary"]
    assert f"21 correctable PCIe errors (BadTLP) on {card}" in incident["summary"]
    assert incident["holders"][0]["memory"] >= held - GiB // 2
    assert incident["holders"][0]["trend"] == "rising"
    report = postmortem(vm)
    assert [entry["witness"] for entry in report["witnesses"]
            if entry["finding"] == "watchdog"] == [witness]
    assert report["ending"] == "watchdog_reset"
    last = datetime.datetime.fromisoformat(report["time"]).timestamp()
    print(f"the record ends {hung_at - last:.1f} s before the hang")


def fills(vm, card, job):
    for percent in (94, 96, 98, 100):
        job.hold(card, card.memory * percent // 100)
        vm.stays(lambda: job.alive, 2)
    with pytest.raises(OSError):
        job.hold(card, card.memory + GiB)
    job.abort("torch.OutOfMemoryError: HIP out of memory. Tried to allocate 1.00 GiB.\n")
    vm.wait_incident(lambda incident: any(event["kind"] == "device_oom"
                                          for event in incident["events"]))


def heats(vm, card, job):
    for step in range(1, 6):
        card.set(celsius=55 + 5 * step, watts=120 + 35 * step, busy=50 + 10 * step)
        vm.stays(lambda: job.alive, 2)


def stays_steady(vm, card, job):
    vm.stays(lambda: job.alive, 10)


@pytest.mark.slow
@pytest.mark.parametrize("history, blame, suspected", [
    (fills, "memory", {"device_memory"}), (heats, "thermal", {"heat", "power"}),
    (stays_steady, "unknown", set())])
def test_runs_that_differ_only_in_history_get_different_answers(vm, history, blame, suspected):
    card = vm.plug("hygon")
    card.set(celsius=55, watts=120, busy=50)
    job = vm.job(card, card.memory * 92 // 100, name="vllm")
    arm(vm)
    wait_recorded(vm, lambda report: "92%" in report["summary"], "the first readings")
    history(vm, card, job)
    vm.hang()
    vm.wait_reboot()
    arm(vm)
    incident = vm.wait_incident(kind="unclean_boot")
    factors = postmortem(vm)["factors"]
    assert (incident["blame"], incident["proven"]) == (blame, False)
    assert {name for name in factors if factors[name]["answer"] != "no_sign"} == suspected
    assert any("For next time" in line for line in incident["advice"])
    print(incident["summary"])


@pytest.mark.machine(qemu=ERST)
def test_a_panic_a_clean_reboot_and_a_daemon_crash_are_told_apart(vm):
    def start(ending):
        vm.sh("mount -t pstore pstore /sys/fs/pstore || true")
        vm.daemon.start()
        vm.wait(lambda: postmortem(vm)["ending"] == ending, ending)
        wait_recorded(vm, lambda report: report["ending"] == "open", "this run's record")

    vm.plug("ascend")
    start("none")
    vm.panic()
    start("panic")
    vm.wait_incident(kind="host_panic")
    vm.reboot()
    start("clean")
    vm.wait(lambda: '"review"' in vm.ctl("postmortem --records").rpartition('"stop"')[2], "review")
    vm.daemon.kill()
    start("daemon_crash")
    vm.wait_incident(kind="daemon_crash")
    assert [incident["kind"] for incident in vm.incidents()] == ["host_panic", "daemon_crash"]


@pytest.mark.slow
def test_a_card_that_keeps_taking_the_host_down_is_fenced_until_cleared(vm):
    def dies_after_an_error_of(card):
        vm.wait(lambda: card.status().get("versions", {}).get("serial"), "its serial")
        card.aer("nonfatal")
        wait_recorded(vm, lambda report: report.get("device") == card.bdf and all(
            each["versions"].get("serial") for each in report["cards"]), "the error and serials")
        vm.reset()
        vm.start()

    bad, good = vm.plug("hygon", serial=111), vm.plug("hygon", serial=222)
    vm.start()
    dies_after_an_error_of(bad)
    vm.wait_incident(kind="unclean_boot")
    assert not bad.status()["fenced"]
    dies_after_an_error_of(bad)
    vm.wait(lambda: bad.status()["fenced"], "the quarantine")
    assert not bad.bus_master and good.bus_master

    bad.serial, good.serial = good.serial, bad.serial
    bad, good = good, bad
    vm.reboot()
    vm.start()
    vm.wait(lambda: bad.status()["fenced"], "the quarantine to follow the serial")
    assert not bad.bus_master and good.bus_master
    vm.wait_incident(kind="card_swapped", device=bad.bdf)
    assert [card.status()["record"]["failures"] for card in (bad, good)] == [2, 0]
    vm.ctl(f"clear {bad}")
    vm.reboot()
    vm.start()
    vm.wait(lambda: bad.status().get("versions", {}).get("serial"), "its serial")
    vm.stays(lambda: bad.bus_master and not bad.status()["fenced"], 3)


@pytest.mark.slow
@pytest.mark.machine(disk=False, systemd=True, qemu=ERST)
def test_under_systemd_the_journal_and_the_moved_pstore_are_heard(vm):
    def findings(ending):
        vm.wait(lambda: postmortem(vm)["ending"] == ending, ending)
        return {entry["witness"]: entry for entry in postmortem(vm)["witnesses"]}

    vm.plug("ascend")
    vm.sh("mkdir -p /var/log/journal && journalctl --flush")
    vm.daemon.start()
    wait_recorded(vm, lambda report: report["cards"], "the record")
    vm.sh("journalctl --sync && sync")
    vm.panic()
    witnesses = findings("panic")
    assert witnesses["pstore"]["text"].startswith("/var/lib/systemd/pstore")
    assert "no shutdown" in witnesses["journal"]["text"]
    vm.wait(lambda: vm.daemon.journal("ACCELWARD_KIND=host_panic"), "the alert")
    vm.sh("mkdir -p /run/systemd/system/accelward.service.d && cd /run/systemd/system && "
          "printf '[Service]\\nRestart=no\\n' >accelward.service.d/no.conf && "
          "systemctl daemon-reload")
    vm.daemon.kill()
    vm.reboot()
    assert findings("daemon_crash")["journal"]["finding"] == "shutdown"


@pytest.mark.slow
def test_the_ring_holds_half_an_hour_and_an_idle_host_writes_little(vm):
    def a_day_of(state):
        def written():
            sectors = int(vm.read("/sys/block/vda/stat").split()[6])
            return vm.uptime, vm.status()["recorder"]["bytes"], sectors * 512

        vm.wait(lambda: vm.status()["recorder"]["idle"] == (state == "idle"), state)
        vm.sh("sync")
        before = written()
        time.sleep(120)
        seconds, *sizes = (after - earlier for after, earlier in zip(written(), before))
        records, disk = (size / seconds * 86400 / MiB for size in sizes)
        print(f"{state}: {records:.1f} MiB of records a day, {disk:.0f} MiB to the disk")
        return records

    cards = [vm.plug("hygon"), vm.plug("hygon")]
    for card in cards:
        card.set(busy=0)
    vm.start()
    idle = a_day_of("idle")
    for card in cards:
        card.set(busy=90)
        for _ in range(4):
            card.wait_holder(vm.job(card, 14 * GiB, container=True))
    busy = a_day_of("busy")
    assert busy / 48 < 16 and idle < busy / 10
