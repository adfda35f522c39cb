"""The installed gpustack hook, run by the service, against the mock of GPUStack in the guest."""
import json
import shutil
from pathlib import Path

import pytest

from rig import debian
from rig.host import ROOT, cached, run

pytestmark = [pytest.mark.machine(systemd=True), pytest.mark.slow]

PYTHON = ["python3.11-minimal", "libpython3.11-minimal", "libpython3.11-stdlib", "libexpat1"]
SERVER = """
import json, os, time
from gpustack_mock import KEY, GPUStack

with GPUStack('v2.2.3') as stack:
    worker = stack.add_worker('kunpeng')
    stack.detect(worker, [{'serial': number, **chip}
                          for number, chip in enumerate(json.load(open('/root/chips')))])
    model = stack.deploy('qwen')
    while True:
        stack.settle()
        with open('/run/gpustack.new', 'w') as file:
            json.dump({'url': stack.url, 'key': KEY, 'selector': model['gpu_selector'],
                       'instances': stack.instances}, file)
        os.rename('/run/gpustack.new', '/run/gpustack')
        time.sleep(0.5)
"""


def install_python(vm) -> None:
    def fill(folder: Path) -> None:
        debian.unpack(vm.arch, PYTHON, folder / "root")
        run("tar", "-cf", folder / "python.tar", "-C", folder / "root", ".")
        shutil.rmtree(folder / "root")

    vm.put("/tmp/python.tar", cached(f"python-{vm.arch}", "fetching Python", fill) / "python.tar")
    vm.sh("tar -xf /tmp/python.tar --keep-directory-symlink --no-overwrite-dir -C / && "
          "ln -s python3.11 /usr/bin/python3")


def test_a_deployment_leaves_a_lost_card_and_is_given_back(vm) -> None:
    def gpustack() -> dict:
        return json.loads(vm.read("/run/gpustack"))

    def chips() -> list[dict]:
        return json.loads(vm.ctl("usable --json"))["chips"]

    card, _ = vm.plug("ascend"), vm.plug("ascend")
    install_python(vm)
    vm.daemon.start()
    vm.wait(lambda: all("index" in chip for chip in chips()), "the chips' ids")
    spare = chips()[1]["physical_id"]
    vm.put("/root/gpustack_mock.py", ROOT / "tests/hooks/gpustack_mock.py")
    vm.put("/root/server.py", SERVER)
    vm.put("/root/chips", json.dumps(chips()))
    server = vm.spawn("exec python3 /root/server.py 2>/root/errors")
    vm.wait(lambda: vm.exists("/run/gpustack") or not server.alive, "the mock")
    assert server.alive, vm.read("/root/errors")
    vm.put("/root/key", gpustack()["key"])
    assert "worker kunpeng" in vm.ctl(f"enable gpustack {gpustack()['url']} </root/key")
    assert f"would move to kunpeng:cann:{spare}" in " ".join(vm.ctl(f"drill {card.bdf}").split())

    card.drop()
    vm.wait(lambda: [instance["gpu_indexes"] for instance in gpustack()["instances"]] == [[spare]],
            "the move")
    moved = gpustack()
    assert moved["selector"]["gpu_ids"] == [f"kunpeng:cann:{spare}"]
    vm.wait(lambda: "qwen: moved to" in vm.sh("journalctl -t accelward-gpustack"), "the journal")

    card.revive()
    vm.ctl(f"clear --force {card.bdf}")
    vm.wait(lambda: gpustack()["selector"] is None, "the operator's choice")
    assert gpustack()["instances"] == moved["instances"]

    vm.sh("/usr/lib/accelward/setup uninstall")
    assert not vm.exists("/etc/accelward.gpustack.json") and not vm.sh("find /etc -name gpustack")
