"""The guard in front of runc, with Debian's Docker and containerd."""
import json

import pytest

from container_support import Engine, answers_on, devices, node_of, wait_answer
from recovery_support import QUICK, RESETS, in_band_reset, library, mortal, script
from rig.shell import PATIENCE_S

pytestmark = [pytest.mark.slow, pytest.mark.machine(systemd=True, containers=True, timeout=1800)]

ASCEND_RUNTIME = "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"
HELD = "accelward holds this container back"


def wait_usable(card, usable: str) -> None:
    def listed():
        chips = json.loads(card.vm.sh("accelwardctl usable --json"))["chips"]
        return [chip["usable"] for chip in chips if chip["device"] == card.bdf] == [usable]

    card.vm.wait(listed, f"{card} to be listed with usable = {usable}")


def refusal(vm, command: str) -> str:
    done = vm.run(command)
    assert done.returncode != 0, done.stdout
    assert "OCI runtime create failed: accelward: " in done.stderr, done.stderr
    return done.stderr


def waiters(vm) -> list[str]:
    return vm.run("pgrep -x aw-held").stdout.split()


def wait_held(docker, name: str, times: int = 1) -> None:
    docker.vm.wait(lambda: docker.logs(name).count(HELD) == times, f"{name} to be held")


def test_docker_refuses_the_failed_card_and_fails_open(vm):
    bad, good = vm.plug("ascend"), vm.plug("ascend")
    vm.daemon.start(QUICK)
    # As Huawei's runtime ends: it looks for docker-runc in PATH, and then for runc.
    script(vm, ASCEND_RUNTIME, 'echo "$*" >>/run/ascend-calls\n'
                               'exec "$(command -v docker-runc || command -v runc)" "$@"')
    settings = json.dumps({"default-runtime": "ascend",
                           "runtimes": {"ascend": {"path": ASCEND_RUNTIME, "runtimeArgs": []}}})
    vm.sh("mkdir -p /etc/docker")
    vm.put("/etc/docker/daemon.json", settings)
    docker = Engine(vm, "docker")
    vm.sh(docker.command("older", f"--runtime runc {devices(bad)}", verb="create", port=8001))
    docker.run("bystander", devices(good))
    started = wait_answer(good)["started"]

    vm.sh("mount -t tmpfs -o noexec,mode=755 none /usr/local/sbin")
    assert "cannot run runc" in vm.run("accelwardctl enable docker").stderr
    assert vm.sh("ls -A /usr/local/sbin && umount /usr/local/sbin") == ""
    assert "not covered" not in vm.sh("accelwardctl enable docker")
    bad.drop()
    wait_usable(bad, "no")

    said = refusal(vm, docker.command("new", f"--restart always {devices(bad)}", port=8002))
    assert bad.bdf in said and "service: dropped off the bus." in said
    assert node_of(good) in said
    assert docker.inspect("new")["Id"] in vm.read("/run/ascend-calls")
    refusal(vm, docker.command("named", f"--env ASCEND_VISIBLE_DEVICES={bad.chips[0].id}"))
    refusal(vm, "docker start older")
    docker.run("second", f"--ulimit memlock=-1 {devices(good)}", port=8003)
    wait_answer(good, 8003)

    def restarts():
        before = wait_answer(good, 8003)["started"]
        vm.sh("docker restart second")
        return wait_answer(good, 8003)["started"] > before

    vm.daemon.stop()
    assert restarts()
    vm.put("/run/accelward/usable.json", '{"format": 1, "chips": [{"usa')
    assert restarts()
    vm.sh("mv /usr/bin/accelwardctl /root/")
    assert restarts()
    vm.sh("mv /root/accelwardctl /usr/bin/ && /usr/lib/accelward/setup uninstall 2>&1")
    assert vm.sh("ls -A /usr/local/sbin") == ""
    assert restarts()
    assert answers_on(good)["started"] == started
    assert vm.sh("cat /etc/docker/daemon.json") == settings
    vm.sh("docker stop bystander")


def test_docker_brings_the_server_back_on_its_only_card_after_a_long_reset(vm):
    card = mortal(vm.plug("ascend"))
    dcmi = library(vm, card)
    # The test says when the card's node goes away, and when it comes back.
    script(vm, f"/rig/reset{dcmi.id(card)}",
           "until [ -e /run/begin ]; do sleep 0.5; done\n" +
           in_band_reset(card).replace("sleep 0.5", "until [ -e /run/end ]; do sleep 0.5; done"))
    vm.daemon.start(RESETS + "reset_time = 10min\n")
    docker = Engine(vm, "docker")
    node, link = node_of(card), "/dev/card"
    docker.run("quick", f"--restart on-failure:2 {devices(card)}")
    # Without its link, it is like one whose restart comes only after the reset has begun.
    vm.sh(f"ln -s {node} {link}")
    docker.run("late", f"--restart always {devices(card).replace(node, f'{link}:{node}')}",
               port=8001)
    vm.sh("accelwardctl enable docker")
    wait_answer(card)
    wait_answer(card, 8001)
    vm.wait(lambda: len(card.status()["holders"]) == 2, "both servers to be holders")

    vm.sh(f"rm {link}")
    card.aer("fatal")
    wait_held(docker, "quick")
    vm.wait(lambda: docker.inspect("late")["State"]["Status"] == "exited", "Docker to give up")
    assert "no such file" in docker.inspect("late")["State"]["Error"]
    vm.sh("touch /run/begin")
    vm.wait(lambda: not vm.exists(node), "the card's node to go")
    vm.stays(lambda: docker.inspect("quick")["RestartCount"] == 1, 15, "one restart")
    assert "quick" in vm.sh("docker ps")

    vm.sh(f"ln -s {node} {link} && touch /run/end")
    wait_answer(card)
    wait_answer(card, 8001)
    assert docker.logs("quick").count("started at") == 2
    assert waiters(vm) == []


def test_docker_holds_a_restart_until_an_operator_clears_the_card_or_stops_the_daemon(vm):
    card = vm.plug("ascend")
    vm.daemon.start(QUICK)
    docker = Engine(vm, "docker")
    vm.sh("accelwardctl enable docker")
    docker.run("server", f"--restart unless-stopped {devices(card)}")
    wait_answer(card)
    vm.wait(lambda: card.status()["holders"], "the server to be a holder")
    vm.sh(f"accelwardctl fail {card.bdf}")
    wait_held(docker, "server")

    # SIGTERM is enough: the timeout is longer than the rig waits.
    vm.sh(f"docker stop --time {int(10 * PATIENCE_S)} server")
    vm.wait(lambda: not waiters(vm), "the waiter to end")
    vm.sh("docker start server")
    wait_held(docker, "server", 2)
    vm.sh("systemctl restart docker", timeout=3 * PATIENCE_S)
    wait_held(docker, "server", 3)
    assert docker.logs("server").count("started at") == 1

    vm.sh(f"accelwardctl clear {card.bdf}")
    wait_answer(card)
    assert waiters(vm) == []

    vm.wait(lambda: card.status()["holders"], "the server to be a holder again")
    vm.sh(f"accelwardctl fail {card.bdf}")
    wait_held(docker, "server", 4)
    vm.daemon.stop()
    vm.wait(lambda: docker.logs("server").count("started at") > 2, "the hold to end")


def test_containerd_refuses_the_failed_card_and_fails_open(vm):
    bad, good = vm.plug("ascend"), vm.plug("ascend")
    vm.daemon.start(QUICK)
    containerd = Engine(vm, "containerd")
    vm.sh("accelwardctl enable containerd")
    bad.drop()
    wait_usable(bad, "no")

    assert node_of(good) in refusal(vm, containerd.command("first", devices(bad)))
    containerd.run("second", devices(good))
    wait_answer(good)
    vm.daemon.stop()
    containerd.run("third", devices(good), port=8001)
    wait_answer(good, 8001)
    vm.sh("accelwardctl enable docker && mv /usr/sbin/runc /root/ && accelwardctl disable all")
    vm.sh("mv /root/runc /usr/sbin/ && ctr task kill second")
    vm.wait(lambda: not answers_on(good), "the server to end")
