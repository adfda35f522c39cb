"""What the daemon reads from each vendor, and that nothing it reads can hold it up."""
import json

import pytest

from rig import GiB, MiB, build
from rig.host import ROOT

QUICK = "[cards]\nsample_interval = 300ms\n"
IMPATIENT = QUICK + "helper_deadline = 3s\n"
# With this deadline, whatever happens in a scenario has not waited for a stuck helper.
PATIENT = QUICK + "helper_deadline = 5min\n"


class Dcmi:
    """The stand-in libdcmi.so; tests/dcmi/libdcmi.c lists its settings."""

    def __init__(self, vm, *cards):
        self.vm, self.lines = vm, []
        vm.sh("mkdir -p /usr/local/dcmi")
        vm.put("/usr/local/dcmi/libdcmi.so",
               build.program(vm.arch, ROOT / "tests/dcmi/libdcmi.c", "-shared", "-fPIC"))
        self.set(*(f"chip {self.id(card)}.{number} {card.bdf} {chip.id}"
                   for card in cards for number, chip in enumerate(card.chips)))

    @staticmethod
    def id(card) -> int:
        return 224 - 109 * card.slot

    def set(self, *lines: str) -> None:
        self.lines += lines
        self.vm.put("/run/dcmi-new", "\n".join(self.lines) + "\n")
        self.vm.sh("mv /run/dcmi-new /run/dcmi-standin")


def helpers(vm, name: str) -> list[str]:
    """The state letter of each helper process of a probe."""
    stats = vm.sh("cat /proc/[0-9]*/stat 2>/dev/null || true")
    return [line.rsplit(") ", 1)[1][0] for line in stats.splitlines() if f"(aw-{name}" in line]


def gaps(vm) -> str:
    return json.dumps([probe.get("gaps") for probe in vm.status()["probes"]])


def probe_states(vm, name: str) -> set[str]:
    return {probe["state"] for probe in vm.status()["probes"] if probe["name"] == name}


def wait_only_one_is_stale(stale, fresh, name: str, seconds: int = 5) -> None:
    stale.vm.wait(lambda: stale.status()["ages"][name] >= fresh.status()["ages"][name] + seconds,
                  f"{name} to age on {stale} alone")


def assert_contained(card, job) -> None:
    if card.vendor == "ascend":
        card.aer("fatal")
    else:
        # On arm64 only ports are polled.
        card.drop(slot_control=card.vm.arch == "arm64")
    card.wait_state("failed" if card.vendor == "ascend" else "lost")
    job.wait()
    incident = card.vm.wait_incident(lambda found: found["holders"], device=card.bdf)
    assert [holder["pid"] for holder in incident["holders"]] == [job.pid]


def test_both_vendors_give_their_readings_and_names(vm):
    pro, duo, dcu = vm.plug("ascend"), vm.plug("duo"), vm.plug("hygon")
    Dcmi(vm, duo, pro).set("temperature 224 61", "busy 224 41", "ecc 224 1 12 0",
                           "serial 224 2106030728", "memory 115 44280 1175", "temperature 115.1 70")
    dcu.set(celsius=58, watts=259, busy=34)
    vm.start(QUICK)
    dcu.wait_holder(vm.job(dcu, 9 * GiB))

    status = vm.wait(lambda: (found := pro.status())["versions"].get("serial") and found, "DCMI")
    assert {"memory_used": 1500 * MiB, "memory_total": 21527 * MiB, "temperature": 61,
            "power": 42.5, "utilisation": 41, "ecc_corrected": 12, "health": 0,
            "names": ["npu224"]}.items() <= status.items()
    assert status["versions"] == {"serial": "2106030728", "driver": "25.2.0"}
    status = duo.wait_reading("power", 42.5)
    assert [(chip["name"], chip["temperature"]) for chip in status["chips"]] == \
        [("npu115.0", 55), ("npu115.1", 70)]
    assert status["memory_total"] == 2 * 44280 * MiB
    dcu.wait_reading("utilisation", 34)
    dcu.wait_reading("frequency_max", 1500)
    status = dcu.wait_reading("memory_used", 9 * GiB + 2 * MiB)
    assert {"memory_total": 64 * GiB, "temperature": 58, "power": 259,
            "frequency": 1500, "frequency_max": 1500,
            "names": ["dcu0"]}.items() <= status.items()
    assert status["versions"]["serial"] == f"TS{dcu.serial:012}"
    assert not vm.incidents()


@pytest.mark.only("amd64")
@pytest.mark.parametrize("trouble", ["block", "d-state", "crash", "garbage", "overrun"])
def test_a_bad_library_does_not_delay_the_other_card(vm, trouble):
    sick, other = vm.plug("ascend"), vm.plug("ascend")
    dcmi = Dcmi(vm, sick, other)
    vm.start(PATIENT)
    bystander, job = vm.job(sick, GiB), vm.job(other, 17 * GiB)
    for card, holder in (sick, bystander), (other, job):
        card.wait_holder(holder)
        card.wait_reading("temperature", 55)

    if trouble == "overrun":
        # The list is asked for only while the files cannot attribute a job.
        vm.sh(f"mount -t tmpfs none /proc/svm/task/{bystander.pid}")
    sick.block("dev_id")
    dcmi.set({"d-state": f"any 224 block {sick.path}/dev_id",
              "overrun": "dcmi_get_device_resource_info 224 overrun 100000",
              }.get(trouble, f"any 224 {trouble}"))
    wait_only_one_is_stale(sick, other, "power", 3)
    assert_contained(other, job)
    assert sick.status()["state"] == "ok" and sick.status()["temperature"] == 55
    assert bystander.alive and not vm.incidents(device=sick.bdf)
    assert len(helpers(vm, "npu-dcmi")) <= 2
    assert ("D" in helpers(vm, "npu-dcmi")) >= (trouble == "d-state")


@pytest.mark.only("amd64")
def test_stuck_helpers_do_not_pile_up_and_readings_return(vm):
    npu, dcu, spare = vm.plug("ascend"), vm.plug("hygon"), vm.plug("hygon")
    dcmi = Dcmi(vm, npu)
    vm.start(IMPATIENT)
    npu.wait_reading("temperature", 55)
    dcu.wait_reading("temperature", 50)
    spare.wait_reading("temperature", 50)

    npu.block("dev_id")
    dcmi.set(f"dcmi_get_device_health * block {npu.path}/dev_id", "temperature * 60")
    dcu.block("temp1_input")
    wait_only_one_is_stale(dcu, spare, "temperature", 10)
    assert "stuck" in probe_states(vm, "npu-dcmi") & probe_states(vm, "dcu-sensors")
    assert helpers(vm, "npu-dcmi") == ["D"]
    assert len(helpers(vm, "dcu-sensors")) <= 2
    assert dcu.status()["ages"]["memory_used"] < dcu.status()["ages"]["temperature"]

    dcu.set(celsius=61)
    vm.unblock()
    npu.wait_reading("temperature", 60)
    dcu.wait_reading("temperature", 61)


@pytest.mark.only("amd64")
@pytest.mark.parametrize("file, reading", [("temp1_input", "temperature"),
                                           ("mem_info_vram_used", "memory_used")])
def test_a_file_in_d_state_does_not_delay_the_other_card(vm, file, reading):
    sick, other = vm.plug("hygon"), vm.plug("hygon")
    vm.start(PATIENT)
    job = vm.job(other, 17 * GiB)
    other.wait_holder(job)
    for card in sick, other:
        vm.wait(lambda: reading in card.status(), reading)
    sick.block(file)
    wait_only_one_is_stale(sick, other, reading, 3)
    assert "D" in helpers(vm, "dcu-")
    assert_contained(other, job)
    assert sick.status()["state"] == "ok"


@pytest.mark.only("amd64")
@pytest.mark.parametrize("model, sleep", [("ascend", "D"), ("hygon", "D"), ("hygon", "killable")])
def test_a_card_whose_files_hang_from_the_start_hides_no_other(vm, model, sleep):
    sick, other = vm.plug(model), vm.plug(model)
    bystanders = [vm.job(sick, GiB) for _ in range(3)]
    job = vm.job(other, 17 * GiB)
    if model == "ascend":
        sick.block("devdrv_sysfs_bdf_to_devid")
    else:
        sick.block("name")
        hanging = f"{sick.path}/hwmon/*/name" if sleep == "D" else "/tmp/fifo"
        vm.sh(f"mkfifo /tmp/fifo && for file in /sys/class/kfd/kfd/proc/*/vram_{sick.chips[0].id};"
              f"do mount --bind {hanging} $file; done")
    vm.start(IMPATIENT)
    other.wait_holder(job)
    assert_contained(other, job)
    assert all(bystander.alive for bystander in bystanders)
    assert len(helpers(vm, "npu-ids") + helpers(vm, "dcu-holders")) <= 3


@pytest.mark.parametrize("model", ["ascend", "hygon"])
def test_a_job_whose_memory_file_hangs_hides_no_other(vm, model):
    sick, other = vm.plug(model), vm.plug(model)
    vm.start(IMPATIENT)
    stuck = vm.job(sick, GiB)
    sick.wait_holder(stuck)
    stuck.block()
    job = vm.job(other, 17 * GiB)
    other.wait_holder(job)
    assert_contained(other, job)
    assert stuck.alive
    assert helpers(vm, f"{'npu' if model == 'ascend' else 'dcu'}-holders").count("D") <= 2
    vm.unblock()


@pytest.mark.only("amd64")
def test_fault_codes_warn_clear_and_fail(vm):
    card = vm.plug("ascend")
    dcmi = Dcmi(vm, card)
    vm.start(QUICK + "[ascend]\nfault_levels = 80B98000=NotHandle\n")
    job = vm.job(card, 17 * GiB)
    card.wait_holder(job)

    dcmi.set("health * 1", "codes * 0x80E20207 0x80B98000")
    card.wait_state("degraded")
    assert "too hot" in vm.wait_incident(kind="overheat", blame="thermal")["summary"]
    dcmi.set("codes *", "health * 0")
    card.wait_state("ok")
    assert job.alive

    dcmi.set("health * 2", "codes * 0x80DE1801")
    card.wait_state("failed")
    job.wait()
    vm.wait(lambda: not card.bus_master, "the fence")


@pytest.mark.only("amd64")
def test_dcmi_says_that_one_chip_of_a_duo_is_lost(vm):
    duo = vm.plug("duo")
    dcmi = Dcmi(vm, duo)
    vm.start(QUICK)
    spared, doomed = (vm.job(chip, 20 * GiB) for chip in duo.chips)
    duo.wait_holder(spared)
    duo.wait_holder(doomed)
    dcmi.set("heartbeat 224.1 stopped")
    vm.wait(lambda: "health unknown: DCMI: timeout" in gaps(vm), "the calls to time out")
    assert doomed.alive and duo.status()["state"] == "ok"
    dcmi.set("heartbeat 224.1 lost")
    doomed.wait()
    dcmi.set("any 224.1 block", "temperature 224.0 66")
    vm.wait(lambda: duo.status()["chips"][0]["temperature"] == 66, "the live chip's readings")
    assert [chip["lost"] for chip in duo.status()["chips"]] == [False, True]
    assert spared.alive and duo.bus_master


@pytest.mark.only("amd64")
def test_dcmi_attributes_what_the_files_cannot(vm):
    first, second = vm.plug("ascend"), vm.plug("ascend")
    dcmi = Dcmi(vm, first, second)
    job = vm.job(second, 17 * GiB, container=True, sees=[second])
    vm.sh("mount -t tmpfs none /proc/uda")
    vm.start(QUICK)
    vm.wait(lambda: "namespace_node" in gaps(vm), "the gap")
    assert not any(holder.get("memory") for card in (first, second)
                   for holder in card.status()["holders"])
    dcmi.set(f"processes 115 {job.pid} {17 * GiB}")
    assert second.wait_holder(job)["memory"] == 17 * GiB
    assert_contained(second, job)


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_a_holder_that_only_dcmi_knew_is_not_taken_to_have_left_a_lost_card(vm):
    first, second = vm.plug("ascend"), vm.plug("ascend")
    dcmi = Dcmi(vm, first, second)
    job = vm.job(second, 17 * GiB, container=True, sees=[second], ignore_term=True)
    vm.sh("mount -t tmpfs none /proc/uda && mount -t tmpfs none /proc/svm")
    dcmi.set(f"processes 115 {job.pid} {17 * GiB}")
    vm.start(QUICK + "[policy]\nkill_grace = 4s\n")
    second.wait_holder(job)
    # Only a holder that has been listed twice is signalled.
    dcmi.set(f"processes 115 {job.pid} {18 * GiB}")
    vm.wait(lambda: second.wait_holder(job)["memory"] == 18 * GiB, "a second listing")
    second.drop()
    assert job.wait() == -9


@pytest.mark.only("amd64")
def test_a_stuck_teardown_is_told_from_memory_without_an_owner(vm):
    stuck, leaking, busy = vm.plug("hygon"), vm.plug("hygon"), vm.plug("hygon")
    vm.start(QUICK + "[warnings]\nleak_grace = 2s\n")
    ended, live = vm.job(stuck, 40 * GiB), vm.job(busy, 58 * GiB)
    stuck.wait_holder(ended)
    busy.wait_holder(live)
    # The driver goes on listing the process, as a copy of its files does here.
    listing = "/sys/class/kfd/kfd/proc"
    vm.sh(f"cd {listing} && for f in */vram_*; do mkdir -p /tmp/kfd/${{f%/*}}; "
          f"cat $f >/tmp/kfd/$f; done && mount --bind /tmp/kfd {listing}")
    ended.exit()
    leaking.set(unowned=43 * GiB)
    assert f"pid {ended.pid} has ended" in vm.wait_incident(device=stuck.bdf)["summary"]
    assert "no process owns" in vm.wait_incident(device=leaking.bdf)["summary"]
    assert not vm.incidents(device=busy.bdf)


@pytest.mark.only("amd64")
def test_a_strange_layout_is_unknown_and_a_finding(vm):
    card = vm.plug("hygon")
    card.set_file("mem_info_vram_used", "12_GiB")
    vm.start(QUICK)
    card.wait_reading("memory_total", 64 * GiB)
    vm.wait(lambda: "mem_info_vram_used has a layout" in gaps(vm), "the gap")
    assert "memory_used" not in card.status()
    assert any(finding["result"] == "gap" and finding.get("device") == card.bdf
               and "mem_info_vram_used" in finding["text"]
               for finding in json.loads(vm.ctl("doctor --json"))["findings"])


def test_nothing_reads_a_forbidden_file(vm):
    npu, dcu = vm.plug("duo"), vm.plug("hygon")
    vm.sh("mount -t debugfs none /sys/kernel/debug 2>/dev/null || true")
    Dcmi(vm, npu)
    jobs = vm.job(npu, GiB), vm.job(dcu, GiB)
    traps = vm.sh(f"ls {npu.path}/devdrv_sysfs_*_info {dcu.path}/pcie_bw {dcu.path}/ras/* "
                  "/sys/kernel/debug/dri/*/gpu_recover /sys/class/kfd/kfd/proc/*/sdma_* "
                  "/sys/class/kfd/kfd/proc/*/stats_*/cu_occupancy").split()
    assert len(traps) == 8
    for trap in traps:
        vm.run(f"cat {trap}")
        assert vm.forbidden_reads(), trap

    vm.start(QUICK)
    for card, job in zip((npu, dcu), jobs):
        card.wait_holder(job)
        vm.wait(lambda: "power" in card.status(), "every probe to run")
    dcu.aer("nonfatal")
    vm.wait_incident(device=dcu.bdf)
    vm.ctl("doctor --cross-check")
    vm.ctl("bundle --output /tmp/ticket.tar")
    contents = vm.sh("tar -tf /tmp/ticket.tar")
    assert "mem_info_vram_used" in contents and f"{jobs[0].pid}/summary" in contents
    vm.daemon.stop()
    vm.ctl("doctor")
    vm.ctl("bundle --output /tmp/alone.tar")
    assert not vm.forbidden_reads()


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_an_mcu_in_d_state_costs_only_its_own_readings(vm):
    npu = vm.plug("ascend")
    dcmi = Dcmi(vm, npu)
    vm.start(IMPATIENT)
    npu.wait_reading("mcu_code", 0)
    npu.block("dev_id")
    dcmi.set(f"mcu * block {npu.path}/dev_id")
    vm.wait(lambda: probe_states(vm, "npu-mcu") == {"stuck"}, "the MCU's reader to be stuck")
    dcmi.set("temperature * 60")
    assert npu.wait_reading("temperature", 60)["state"] == "ok"
    assert probe_states(vm, "npu-dcmi") == {"ok"} and not vm.incidents()
    vm.stays(lambda: (helpers(vm, "npu-dcmi") + helpers(vm, "npu-mcu")).count("D") == 1, 7,
             "one stuck process")
    dcmi.set("mcu * ok", "power * 600")
    vm.unblock()
    npu.wait_reading("power", 60)


def black_box_entry(reason: str, second: str) -> str:
    """Shell text. second is a sum with $now."""
    return (f"[$(date +%F-%T).412007] system exception code [0xA8040001]: ModuleName [AP], "
            f"ExceptionReason [{reason}], "
            f"TimeStamp [$(date -d @$(({second})) +%Y%m%d%H%M%S)-771420].")


@pytest.mark.only("amd64")
def test_the_black_box_in_the_export_gives_the_verdict(vm):
    reasons = {"TSENSOR_EXCEPTION": "thermal", "PMU_EXCEPTION": "power", "OS_PANIC": "card"}
    cards = [vm.plug("ascend"), vm.plug("ascend"), vm.plug("duo"), vm.plug("ascend")]
    # The last card has only an entry of yesterday, as the others have too.
    chips = [card.chips[-1] for card in cards]
    script = ["#!/bin/sh", "until [ -e /run/go ]; do sleep 0.2; done", "now=$(cat /run/died)"]
    for chip, reason in zip(chips, [*reasons, "DVPP_EXCEPTION"], strict=True):
        folder = f"export/hisi_logs/device-{chip.id}"
        script += [f"mkdir -p {folder}", f"cat >{folder}/history.log <<END",
                   black_box_entry("TSENSOR_EXCEPTION", "now - 86400"),
                   black_box_entry(reason, "now - 25"),
                   black_box_entry("DEVICE_HBL_EXCEPTION", "now"), "END"]
    vm.put("/usr/local/Ascend/driver/tools/msnpureport", "\n".join(script) + "\n", mode=0o755)
    vm.start()
    for card in cards:
        vm.wait(lambda card=card: card.status()["names"], "its chips' ids")
    vm.sh("date +%s >/run/died")
    for chip in chips:
        chip.lose_heartbeat()
    first = [vm.wait_incident(device=card.bdf, kind="card_lost") for card in cards]
    vm.sh("touch /run/go")

    for card, before, (reason, blame) in zip(cards, first, reasons.items(), strict=False):
        incident = vm.wait_incident(lambda each: "black box" in each["summary"], device=card.bdf)
        assert (incident["id"], incident["blame"], incident["proven"]) == \
            (before["id"], blame, True)
        assert any(f"ExceptionReason [{reason}]" in line for line in incident["evidence"])
        vm.daemon.wait_log(rf"{card.bdf}.*Its black box says .* explain {before['id']}")
    assert len(vm.incidents()) == 4
    assert "black box" not in json.dumps(vm.incidents(device=cards[3].bdf))
    hidden = vm.ctl(f"explain --json {first[0]['id']}", user="nobody")
    assert "too hot" in hidden and "ExceptionReason" not in hidden
