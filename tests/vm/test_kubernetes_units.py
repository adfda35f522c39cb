"""The units behind enable kubernetes and the cordon hook, under a real systemd.

openssl plays an API server that can only be read. tests/fleet has the real one.
"""
import base64
import json
from pathlib import Path

import pytest

from curl_support import install_curl
from rig.host import run

pytestmark = [pytest.mark.slow, pytest.mark.machine(systemd=True)]
SERVER = """[Service]
WorkingDirectory=/root/api
ExecStart=/root/openssl s_server -quiet -HTTP -accept 127.0.0.1:6443 -cert /root/crt -key /root/key
[Install]
WantedBy=multi-user.target
"""
KUBECTL = """#!/bin/sh
case "$*" in
*' get node '*) cat /root/node ;;
*) if grep -q unschedulable; then echo true:true; else echo :; fi >/root/node ;;
esac
"""


def serve_api(vm, folder):
    """Returns the account's Secret."""
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=kubernetes",
        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key", "-out", folder / "crt")
    for file in Path("/usr/bin/openssl"), folder / "key", folder / "crt":
        vm.put(f"/root/{file.name}", file)
    for path, status in (("api/v1/nodes/n1", 200), ("apis/resource.k8s.io", 404),
                         ("api/v1/namespaces/accelward/configmaps/n1", 404)):
        vm.put(f"/root/api/{path}", f"HTTP/1.0 {status} -\r\nContent-Length: 2\r\n\r\n{{}}")
    vm.put("/etc/systemd/system/api.service", SERVER)
    vm.sh("systemctl enable --now api")
    return json.dumps({"kind": "Secret", "data": {
        key: base64.b64encode(value).decode()
        for key, value in (("token", b"token"), ("ca.crt", (folder / "crt").read_bytes()))}})


def assert_no_trace(vm):
    assert vm.sh("find /etc /var/lib/accelward -name 'accelward*kubernetes*' -o -name '*uncordon*'"
                 " 2>/dev/null || true").strip() == ""
    for unit in "kubernetes", "uncordon":
        assert vm.run(f"systemctl is-active accelward-{unit}").stdout.strip() == "inactive"


def test_the_service_outlasts_a_reboot_and_goes_with_disable_or_an_uninstall(vm, tmp_path):
    def enable():
        vm.sh("systemctl start api")
        vm.wait(lambda: vm.run("accelwardctl enable kubernetes https://127.0.0.1:6443 --node n1 "
                               "</root/secret").returncode == 0, "enable to succeed")

    card = vm.plug("hygon")
    install_curl(vm)
    vm.put("/root/secret", serve_api(vm, tmp_path))
    vm.daemon.start()
    enable()
    vm.reboot()
    card.wait_state("ok")
    vm.ctl(f"fence {card.bdf}")
    vm.wait(lambda: f"Card {card.bdf} is out of service and is not tainted"
            in vm.sh("journalctl -b -u accelward-kubernetes"), "the service to see the card")

    vm.sh("systemctl stop api")
    assert "keeps trying" in vm.sh("accelwardctl disable kubernetes")
    vm.sh("systemctl start api")
    vm.wait(lambda: vm.run("systemctl is-active accelward-kubernetes").returncode, "its end")
    assert_no_trace(vm)

    enable()
    vm.sh("systemctl stop api")
    assert "Take them back by hand" in vm.sh("/usr/lib/accelward/setup uninstall")
    assert_no_trace(vm)


def test_the_cordon_is_taken_back_after_a_reboot_and_by_an_uninstall(vm):
    def wait_node(state):
        vm.wait(lambda: vm.read("/root/node").strip() == state, f"the node to be {state}")

    card = vm.plug("ascend")
    vm.put("/root/node", ":\n")
    vm.put("/usr/local/bin/kubectl", KUBECTL)
    vm.daemon.start()
    vm.sh("chmod 755 /usr/local/bin/kubectl && "
          "install -m 700 /usr/share/accelward/hooks/cordon /etc/accelward.hooks/")
    card.aer("fatal")
    wait_node("true:true")
    # So that no alert can do it.
    vm.sh("chmod -x /etc/accelward.hooks/cordon")
    vm.reboot()
    wait_node(":")
    vm.wait(lambda: vm.run("systemctl is-active accelward-uncordon").returncode, "its end")
    assert_no_trace(vm)

    vm.sh("chmod +x /etc/accelward.hooks/cordon")
    vm.ctl(f"fail {card.bdf}")
    wait_node("true:true")
    vm.sh("/usr/lib/accelward/setup uninstall")
    assert vm.read("/root/node").strip() == ":"
    assert_no_trace(vm)
