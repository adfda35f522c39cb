"""Whose job it is: containers, their own numbers for chips, and jobs of several processes."""
import json
import types

import pytest

from rig import GiB

QUICK = "[cards]\nsample_interval = 300ms\n"
FIRST, SECOND = "3f2a9c1b" * 8, "77e0d4c5" * 8


def wait_identity(card, job, field: str) -> dict:
    return card.vm.wait(lambda: field in (holder := card.wait_holder(job)) and holder,
                        f"the {field} of pid {job.pid}")


def holders(card) -> dict[int, int]:
    return {holder["pid"]: holder["memory"] for holder in card.status()["holders"]
            if holder.get("memory")}


def test_two_containers_whose_dev0_are_different_cards(vm):
    first, second = vm.plug("ascend"), vm.plug("ascend")
    vm.start(QUICK)
    spared = vm.job(first, 3 * GiB, container=FIRST, sees=[first])
    doomed = vm.job(second, 17 * GiB, container=SECOND, sees=[second], name="mindie")
    assert "\ndev0 " in vm.read(f"/proc/svm/task/{doomed.pid}/summary")
    first.wait_holder(spared)
    assert wait_identity(second, doomed, "container")["container_pid"] == 1
    assert holders(first) == {spared.pid: 3 * GiB}
    assert holders(second) == {doomed.pid: 17 * GiB}

    second.aer("fatal")
    doomed.wait()
    [holder] = vm.wait_incident(device=second.bdf)["holders"]
    assert (holder["pid"], holder["container"], holder["memory"]) == (doomed.pid, SECOND, 17 * GiB)
    assert spared.alive and first.status()["state"] == "ok"


@pytest.mark.only("amd64")
def test_a_container_that_cannot_be_mapped_is_never_signalled(vm):
    first, second = vm.plug("ascend"), vm.plug("ascend")
    job = vm.job(second, 17 * GiB, container=True, sees=[second])
    vm.sh("mount -t tmpfs none /proc/uda")
    vm.start(QUICK)
    vm.wait(lambda: "namespace_node" in json.dumps(vm.status()["probes"]), "the gap")
    assert not holders(first) and not holders(second)
    assert vm.status()["coverage"]["memory"]["state"] != "full"
    first.aer("fatal")
    first.wait_state("failed")
    vm.stays(lambda: job.alive, 3, "the job to live")


def test_one_dead_chip_of_a_duo_leaves_the_other_chips_job(vm):
    vm.plug("ascend")
    duo = vm.plug("duo")
    vm.start(QUICK)
    spared, doomed = (vm.job(chip, 40 * GiB, container=name, sees=[chip])
                      for chip, name in zip(duo.chips, (FIRST, SECOND)))
    assert [duo.wait_holder(job)["chip"] for job in (spared, doomed)] == [0, 1]
    duo.chips[1].lose_heartbeat()
    doomed.wait()
    incident = vm.wait_incident(lambda found: found["actions"], device=duo.bdf)
    assert {action.get("pid") for action in incident["actions"]} == {doomed.pid}
    vm.stays(lambda: spared.alive, 2, "the other chip's job to live")
    assert duo.can_dma()


@pytest.mark.only("amd64")
def test_a_pod_and_a_slurm_job_are_named(vm):
    card = vm.plug("hygon")
    bundle = f"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{FIRST}"
    vm.sh(f"mkdir -p {bundle}")
    names = {"sandbox-name": "qwen-0", "sandbox-namespace": "serving", "container-name": "server",
             "image-name": "vllm:0.2.7"}
    vm.put(f"{bundle}/config.json", json.dumps(
        {"annotations": {f"io.kubernetes.cri.{key}": value for key, value in names.items()}}))
    vm.start(QUICK)
    pod = vm.job(card, GiB, name="vllm", args=["serve", "/models/Qwen-72B"], container=FIRST,
                 cgroup=f"kubepods.slice/kubepods-pod1.slice/cri-containerd-{FIRST}.scope")
    batch = vm.job(card, GiB, uid=65534, cgroup="system.slice/slurmstepd.scope/job_4711/step_0")
    assert {"pod": "qwen-0", "namespace": "serving", "container_name": "server",
            "image": "vllm:0.2.7", "model": "Qwen-72B",
            }.items() <= wait_identity(card, pod, "model").items()
    assert wait_identity(card, batch, "job")["job"] == "4711"
    assert card.wait_holder(pod)["job_id"] != card.wait_holder(batch)["job_id"]


@pytest.mark.machine(systemd=True)
def test_jobs_in_runc_containers(vm):
    first, second, left, right = map(vm.plug, ("ascend", "ascend", "hygon", "hygon"))
    vm.daemon.start(QUICK)
    mindie = vm.job(second, 17 * GiB, runc=True, container="qwen", cgroup="qwen", sees=[second])
    rank0 = vm.job(left, 50 * GiB, runc=True, container=FIRST, name="vllm",
                   args=["serve", "Qwen/Qwen-72B"])
    rank1 = second_rank(vm, rank0, right, 51 * GiB)

    holder = wait_identity(second, mindie, "container")
    assert (holder["container"], holder["container_pid"]) == ("qwen", 1)
    assert holder["pid"] == json.loads(vm.sh("runc state qwen"))["pid"]
    assert not holders(first)

    ranks = [wait_identity(card, job, "container") for card, job in ((left, rank0), (right, rank1))]
    assert {rank["pid"] for rank in ranks} == set(json.loads(vm.sh(f"runc ps -f json {FIRST}")))
    assert [rank["container"] for rank in ranks] == [FIRST, FIRST]
    assert ranks[0]["job_id"] == ranks[1]["job_id"] != holder["job_id"]
    assert wait_identity(left, rank0, "model")["model"] == "Qwen/Qwen-72B"

    second.aer("fatal")
    vm.wait(lambda: json.loads(vm.sh("runc state qwen"))["status"] == "stopped", "the container")
    vm.wait(lambda: any(entry.get("ACCELWARD_PID") == str(mindie.pid)
                        and entry.get("ACCELWARD_CONTAINER") == "qwen"
                        for entry in vm.daemon.journal()), "the alert")
    assert rank0.alive


def second_rank(vm, first, card, memory: int) -> types.SimpleNamespace:
    """Another process in a job's container, through runc exec."""
    folder = f"{first.folder}/rank"
    vm.sh(f"mkdir {folder} && mkfifo {folder}/steps && : >{folder}/done")
    vm.spawn(f"runc exec -d -e WORKLOAD={folder} --pid-file {folder}/pid {first.container} "
             f"/rig/workload >{folder}/output 2>&1")
    vm.wait(lambda: vm.read(f"{folder}/done") and vm.exists(f"{folder}/pid"), "the second rank")
    vm.write(f"{folder}/steps", f"hold /dev/kfd {card.chips[0].id} {memory}\n")
    return types.SimpleNamespace(pid=int(vm.read(f"{folder}/pid")))
