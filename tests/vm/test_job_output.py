"""Faults that show only in a job's own output."""
import json

import pytest

from rig import GiB
from rig.host import ROOT
from rig.job import CONTAINER

DUMP = (ROOT / "tests/cases/k100-reshape-and-cache.log").read_text()
TIMEOUT = (ROOT / "tests/cases/ascend-aicore-timeout-ray.log").read_text()
KERNEL = "vllm::reshape_and_cache_kernel"
DOCKER_LOG = f"/var/lib/docker/containers/{CONTAINER}/{CONTAINER}-json.log"
POD_LOG = "/var/log/pods/ai_qwen_1234/vllm/0.log"
READER = "$(grep -lsx aw-output /proc/[0-9]*/comm | cut -d/ -f3)"

pytestmark = pytest.mark.slow("arm64")


def followed(vm, card, memory=40 * GiB, log="", **options):
    """A holder, once the daemon has its log open."""
    job = vm.job(card, memory, name="vllm", **options)
    vm.wait(lambda: "uid" in card.wait_holder(job), "its identity")
    vm.wait(lambda: (log or job.output_path) in open_logs(vm), "the daemon to open the log")
    return job


def open_logs(vm):
    return vm.run(f"ls -l /proc/{READER}/fd").stdout


def kernels(incident):
    return [event["kernel"] for event in incident["events"] if "kernel" in event]


def expect_one_incident(vm, card, job):
    incident = vm.wait_incident(kernels, kind="vm_fault")
    [holder] = [holder for holder in incident["holders"] if holder["pid"] == job.pid]
    [event] = [event for event in incident["events"] if "kernel" in event]
    assert (incident["device"], incident["blame"]) == (card.bdf, "job")
    assert (event["pid"], event["kernel"]) == (job.pid, KERNEL)
    assert holder["memory"] == 40 * GiB
    assert job.container.startswith(holder.get("container", ""))
    assert ("container" in holder) == bool(job.container)
    assert "111,616" in json.dumps(incident)
    assert not incident["actions"]
    assert (card.status()["state"], card.status()["fenced"]) == ("ok", False)
    assert len(vm.incidents()) == 1
    return incident


@pytest.fixture
def card(vm):
    dcu = vm.plug("hygon")
    vm.start()
    return dcu


@pytest.mark.parametrize("deleted", [False, True], ids=["kept", "deleted"])
def test_a_containers_pid_1_aborts(vm, card, deleted):
    neighbour = followed(vm, card, 8 * GiB)
    job = followed(vm, card, container=True)
    before = vm.dmesg()
    job.abort(DUMP, unlink=job.output_path if deleted else "")
    incident = expect_one_incident(vm, card, job)
    assert incident["events"][0]["logged_pid"] == 1
    assert card.bdf not in vm.dmesg()[len(before):]
    vm.wait(lambda: job.output_path not in open_logs(vm), "the daemon to close the log")
    assert len(vm.incidents()) == 1
    assert neighbour.alive


@pytest.mark.parametrize("engine", ["docker", "kubernetes"])
def test_an_engines_log_is_deleted_with_its_container(vm, card, engine):
    """The job writes to a pipe, and the scenario plays the engine that copies it."""
    log = DOCKER_LOG if engine == "docker" else POD_LOG
    vm.sh(f"mkdir -p $(dirname {log}) /var/log/containers && : >{log} && mkfifo /rig/pipe")
    if engine == "docker":
        lines = [json.dumps({"log": line + "\n", "stream": "stderr",
                             "time": "2025-02-11T04:00:12.5Z"}) for line in DUMP.splitlines()]
    else:
        vm.sh(f"ln -s {log} /var/log/containers/qwen_ai_vllm-{CONTAINER}.log")
        lines = [f"2025-02-11T04:00:12.5Z stderr F {line}" for line in DUMP.splitlines()]
    vm.put("/rig/copied", "\n".join(lines) + "\n")
    job = followed(vm, card, log=log, container=True, redirect="1<>/rig/pipe 2>&1")
    vm.sh(f"cat /rig/copied >>{log} && rm {log}")
    job.abort(DUMP)
    expect_one_incident(vm, card, job)


def test_output_through_tee(vm, card):
    job = followed(vm, card, log="/rig/teed", redirect="2>&1 | tee /rig/teed >/dev/null")
    job.print(DUMP)
    job.do("abort", wait=False)
    expect_one_incident(vm, card, job)


def test_ranks_share_a_log_that_holds_an_old_fault(vm, card):
    vm.put("/rig/shared", DUMP.replace("24reshape_and_cache_kernel", "3old") + "\n")
    bystander, job = (followed(vm, card, memory, "/rig/shared", redirect=">>/rig/shared 2>&1")
                      for memory in (8 * GiB, 40 * GiB))
    job.print(DUMP.replace("PID: 1,", f"PID: {job.pid},") + "\n")
    bystander.exit()
    expect_one_incident(vm, card, job)
    job.abort()
    vm.wait(lambda: "/rig/shared" not in open_logs(vm), "the daemon to close the log")
    assert [event.get("count", 1) for event in expect_one_incident(vm, card, job)["events"]] == [1]


def page_fault(card, job):
    card.log("hycu: [gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:32770, "
             f"for process vllm pid {job.pid} thread vllm pid {job.pid})\n"
             "hycu:   in page starting at address 0x00007f3679200000 from client 27")


def test_the_dump_joins_the_kernels_report(vm, card):
    job = followed(vm, card, container=True)
    job.print(DUMP)
    page_fault(card, job)
    incident = expect_one_incident(vm, card, job)
    assert incident["events"][0]["address"] == "0x7f3679200000"


@pytest.mark.parametrize("config, redirect, reason", [
    ("", ">/dev/null 2>&1", "went to /dev/null"),
    ("[jobs]\nread_output = no\n", "", "read_output is off"),
], ids=["discarded", "turned_off"])
def test_output_out_of_reach_is_said(vm, config, redirect, reason):
    card = vm.plug("hygon")
    vm.start(config)
    job = vm.job(card, GiB, name="vllm", redirect=redirect)
    card.wait_holder(job)
    job.print(DUMP)
    page_fault(card, job)
    incident = vm.wait_incident(lambda found: reason in json.dumps(found), kind="vm_fault")
    assert not kernels(incident)


@pytest.mark.slow
def test_a_reader_that_hangs_is_replaced(vm, card):
    first = followed(vm, card, GiB)
    vm.sh(f"kill -STOP {READER}")
    vm.daemon.wait_log(f"output of pid {first.pid} could not be followed")
    page_fault(card, first)
    vm.wait_incident(lambda found: "did not answer in time" in json.dumps(found))
    second = followed(vm, card)
    second.abort(DUMP)
    assert vm.wait_incident(kernels)["events"][0]["pid"] == second.pid


def test_a_jobs_text_never_causes_an_action(vm):
    card = vm.plug("ascend")
    vm.start()
    neighbour, job = followed(vm, card, GiB), followed(vm, card, GiB)
    job.abort(f"pcieport {card.port.bdf}: pciehp: Slot(1): Link Down\n"
              "RuntimeError: ACL stream synchronize failed, error code is 507010\n"
              "Device[0] lost heartbeat.\n")
    vm.wait_incident()
    vm.wait(lambda: job.output_path not in open_logs(vm), "the daemon to close the log")
    assert not any(incident["actions"] for incident in vm.incidents())
    assert (card.status()["state"], card.bus_master, neighbour.alive) == ("ok", True, True)


def test_a_live_jobs_timeout_is_one_incident_and_signals_nobody(vm):
    card, other = vm.plug("ascend"), vm.plug("ascend")
    vm.start()
    idle, job = followed(vm, other, GiB), followed(vm, card, GiB)
    idle.print(ROOT / "tests/cases/servers-healthy.log")
    job.print(TIMEOUT)
    vm.wait(vm.incidents, "the incident", 30)
    [incident] = vm.incidents()
    assert (incident["kind"], incident["device"]) == ("device_hang", card.bdf)
    assert [event["pid"] for event in incident["events"]] == [job.pid]
    assert not incident["actions"]
    assert (job.alive, idle.alive, card.bus_master) == (True, True, True)
    assert not card.status()["fenced"]


def test_a_live_jobs_timeout_joins_its_cards_error(vm):
    card = vm.plug("ascend")
    vm.start()
    job = followed(vm, card, GiB)
    job.print(TIMEOUT)
    card.aer("nonfatal", "CmpltTO")
    vm.wait_incident(lambda found: any(each["kind"] == "device_hang" for each in found["events"]))
    assert [incident["kind"] for incident in vm.incidents()] == ["aer"]


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_the_service_reads_a_runc_containers_log_and_the_journal(vm):
    card = vm.plug("hygon")
    vm.daemon.start()
    vm.sh("mkfifo /rig/pipe")
    # The rig appends "WORKLOAD=FOLDER exec PROGRAM", and takes an exit for a failed start.
    as_service = 'run() { systemd-run -q -u vllm -E "$1" "$3" && exec sleep 900; }; run'
    service = vm.job(card, GiB, env=as_service)
    journalled = vm.job(card, GiB, container="5e" * 32, redirect="1<>/rig/pipe 2>&1")
    card.wait_holder(service)
    card.wait_holder(journalled)
    contained = followed(vm, card, runc=True)

    contained.abort(DUMP, unlink=contained.output_path)
    expect_one_incident(vm, card, contained)

    service.print("Engine iteration timed out. This should never happen!\n")
    assert vm.wait_incident(kind="device_hang")["events"][0]["pid"] == service.pid
    service.print(DUMP)
    service.do("abort", wait=False)
    vm.wait_incident(lambda found: found["events"][0]["pid"] == service.pid and kernels(found))

    # As an engine's journald driver writes it.
    vm.put("/rig/entry", f"CONTAINER_ID_FULL={journalled.container}\n"
                         "MESSAGE=Invalid address access: 0x7f0000001000, Error code: 1.\n")
    vm.sh("logger --journald=/rig/entry")
    journalled.abort()
    incident = vm.wait_incident(lambda found: found["events"][0]["pid"] == journalled.pid)
    assert incident["events"][0]["address"] == "0x7f0000001000"


@pytest.mark.slow
@pytest.mark.only("amd64")
def test_the_log_of_a_process_that_has_long_left_the_cards_is_let_go(vm, card):
    job = followed(vm, card)
    job.do("close /dev/kfd")
    vm.wait(lambda: job.output_path not in open_logs(vm), "the log to be closed", 300)
    assert job.alive


def test_a_job_under_docker_exec_is_said_to_be_out_of_reach(vm, card):
    vm.put(DOCKER_LOG, "")
    first = followed(vm, card, GiB, DOCKER_LOG, container=True, redirect="2>&1 | cat >/dev/null")
    job = vm.job(card, GiB, cgroup=f"system.slice/docker-{CONTAINER}.scope",
                 redirect="2>&1 | cat >/dev/null")
    vm.wait(lambda: "docker exec" in card.wait_holder(job).get("output_gap", ""), "the gap")
    assert "output_gap" not in card.wait_holder(first)
    assert f"the output of pid {job.pid} is out of reach" in vm.ctl("status")
