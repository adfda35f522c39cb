"""The guard judges the config.json that each real engine writes, by the real daemon's list."""
import json

import pytest

from container_support import Engine, devices, node_of

BUNDLES = {"docker": "/run/containerd/io.containerd.runtime.v2.task/moby/{id}",
           "podman": "/var/lib/containers/storage/overlay-containers/{id}/userdata",
           "containerd": "/run/containerd/io.containerd.runtime.v2.task/default/{name}"}


@pytest.mark.slow
@pytest.mark.machine(systemd=True, containers=True)
@pytest.mark.parametrize("name", BUNDLES)
def test_the_guard_reads_what_an_engine_writes(vm, name: str) -> None:
    good, bad = vm.plug("ascend"), vm.plug("ascend")
    good_dcu, bad_dcu = vm.plug("hygon"), vm.plug("hygon")
    vm.start()
    engine = Engine(vm, name)
    # Each with what it is told to use instead, once the bad cards are out.
    cases = {"device": (devices(bad), f"--device {node_of(good)}"),
             "privileged": ("--privileged", None)}
    if name != "containerd":
        cases |= {"renamed": (f"--device {node_of(good)}:{node_of(bad)} --ulimit memlock=-1", None),
                  "dri": ("--device /dev/kfd --device /dev/dri", None),
                  "dri-hip": ("--device /dev/kfd --device /dev/dri --env HIP_VISIBLE_DEVICES=1",
                              "HIP_VISIBLE_DEVICES=0")}
    for case, (options, _) in cases.items():
        container = engine.run(case, options, load_s=600).strip()
        vm.sh(f"mkdir /run/{case}.bundle && "
              f"cp {BUNDLES[name].format(id=container, name=case)}/config.json /run/{case}.bundle")

    for card in bad, bad_dcu:
        card.drop()
        card.wait_state("lost")
    for case, (_, instead) in cases.items():
        state = json.dumps({"bundle": f"/run/{case}.bundle"})
        done = vm.run(f"echo '{state}' | accelwardctl guard --json")
        assert "error" not in json.loads(done.stdout), case
        assert done.returncode == bool(instead), (case, done.stderr)
        assert not instead or done.stderr.rstrip().endswith(f"instead: {instead}"), case
    chips = json.loads(vm.sh("accelwardctl usable --json"))["chips"]
    index = {chip["device"]: chip["index"] for chip in chips}
    assert [index[card.bdf] for card in (good, bad, good_dcu, bad_dcu)] == [0, 1, 0, 1]
