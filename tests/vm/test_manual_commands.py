"""Every command of the README, the runbook and the first day's page, as written, in a guest."""
import re

import pytest

from container_support import IMAGE, Engine, devices, wait_answer, wait_job
from hang_support import BMC
from recovery_support import library, mortal
from rig import debian
from rig.host import ROOT, cached, digest, run

PROGRAMS = r"(?:sudo|make|accelward(?:ctl|d)|journalctl|systemctl|lspci|npu-smi|hy-smi)\b"
TOOLS = ["sudo", "pciutils", "libpci3", "pci.ids", "ipmitool", "libfreeipmi17", "libreadline8"]
NOT_RUN = {
    "make demo": "needs QEMU and a compiler",
    "make check": "needs QEMU and a compiler",
    "make dist ARCH=amd64": "needs a compiler",
    "sudo accelwardctl soak --server http://127.0.0.1:8000": "test_soak.py runs a shorter one",
    "sudo accelwardctl soak --last": "follows that",
    "sudo msnpureport -f": "Huawei's",
    "npu-smi info": "Huawei's",
    "hy-smi": "Hygon's",
}
DUMP = "tests/cases/k100-reshape-and-cache.log"
CHINESE = re.compile("[\u4e00-\u9fff]")


def commands(page):
    """Those in its sh blocks and code spans, in order, each once."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found = []
    for language, block, span in re.findall(r"```(\w*)\n(.*?)```|`([^`]+)`", text, re.S):
        if language == "sh":
            found += [line.split("#")[0].strip() for line in block.splitlines()]
        elif re.match(PROGRAMS, span) and span not in ("make", "accelwardctl", "accelwardd"):
            found.append(" ".join(span.split()))
    return list(dict.fromkeys(filter(None, found)))


@pytest.mark.parametrize("page", ["README", "docs/runbook", "docs/first-day"])
def test_the_chinese_page_has_the_same_commands(page):
    assert commands(f"{page}.md") and commands(f"{page}.zh_CN.md") == commands(f"{page}.md")


def add_operator(vm):
    def fill(folder):
        debian.unpack(vm.arch, TOOLS, folder / "tree")
        run("tar", "-cf", folder / "tools.tar", "-C", folder / "tree", "--exclude=doc",
            "--exclude=man", "--exclude=locale", "--transform=s,^./lib,./usr/lib,", ".")

    vm.put("/root/tools.tar", cached(f"manual-tools-{digest(vm.arch, *TOOLS)}",
                                     "fetching an operator's tools", fill) / "tools.tar")
    vm.sh("tar -xf /root/tools.tar --no-same-owner -C / && chmod u+s /usr/bin/sudo")
    vm.put("/etc/sudoers.d/ops", "Defaults !fqdn\nops ALL=(ALL) NOPASSWD: ALL\n", mode=0o440)
    vm.sh("echo 127.0.0.1 guest >>/etc/hosts; useradd -m -G systemd-journal ops; chmod 755 /root")
    for module in ("ipmi_si", "ipmi_devintf"):
        vm.modprobe(module)


class Operator:
    """Types the commands of the pages in one language, as a user who may use sudo."""

    def __init__(self, vm, language):
        self.vm, self.chinese, self.failed = vm, language == "zh_CN", []
        add_operator(vm)
        self.checkout = vm.daemon.copy_checkout()
        vm.assume_installed()

    def page(self, name):
        return commands(f"{name}.zh_CN.md" if self.chinese else f"{name}.md")

    def type_in(self, command, status=0):
        if command in NOT_RUN:
            return ""
        locale = "zh_CN.UTF-8" if self.chinese else "C.UTF-8"
        done = self.vm.run(f"cd {self.checkout} && export PATH=/usr/bin:/bin HOME=/home/ops "
                           f"LANG={locale} && {command}", "ops", timeout=300)
        text = done.stdout + done.stderr
        print(f"$ {command}\n{text}")
        speaks = re.search(r"^(sudo )?(\./)?accelwardctl|\| accelwardctl", command)
        if done.returncode != status or (speaks and bool(CHINESE.search(text)) != self.chinese):
            self.failed.append(command)
        return text

    def set(self, name, value):
        self.vm.sh(f"sed -i -E 's/^#? ?{name} =.*/{name} = {value}/' /etc/accelward.conf")


def follow_the_first_day(operator, card, other):
    vm = operator.vm
    docker = Engine(vm, "docker")
    for command in operator.page("docs/first-day"):
        if command == "sudo systemctl reload accelward" and operator.chinese:
            operator.set("language", "zh_CN")
        elif command == "accelwardctl status":
            wait_job(other, docker.run("first", devices(other)))
        elif " fence " in command:
            operator.set("mode", "contain")
            operator.type_in("sudo systemctl reload accelward")
        elif "maintenance off" in command:
            refusal = operator.type_in(f"sudo {docker.command('second', devices(card))}", 125)
            assert "--device /dev/davinci1" in refusal
            assert not operator.chinese or "）已停止服务" in refusal
            assert bool(CHINESE.search(refusal)) == operator.chinese
        said = operator.type_in(command)
        assert "make install" not in command or "is running in observe mode." in said
    vm.sh("docker rm -f first second")


def lose_the_servers_card(operator, readme, card, other):
    vm = operator.vm
    vm.put("/etc/containers/containers.conf", '[containers]\nnetns = "host"\n')
    Engine(vm, "podman")
    card.wait_state("ok")
    for command in readme:
        if "podman" in command:
            container = operator.type_in(command.replace("IMAGE", IMAGE)).strip()
    wait_answer(card)
    wait_job(card, container)
    card.aer("fatal")
    wait_answer(other)
    vm.wait_incident(device=card.bdf, kind="aer")


def save_logs(operator):
    """What `make dist` leaves, and the logs of a job that has crashed."""
    vm, checkout = operator.vm, operator.checkout
    for path in f"{checkout}/{DUMP}", f"{checkout}/vllm.log", "/home/ops/ascend/log/plog.log":
        vm.put(path, ROOT / DUMP)
    vm.sh(f"cd {checkout} && cp build/accelwardctl build/accelwardctl-0-linux-x86_64 && "
          "chown ops .")


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.parametrize("language", ["en", "zh_CN"])
@pytest.mark.machine(systemd=True, containers=True, qemu=BMC, memory_mib=1024, timeout=1800)
def test_a_new_user_follows_the_pages(vm, language):
    card, other = mortal(vm.plug("ascend")), vm.plug("ascend")
    library(vm, card, other)
    operator = Operator(vm, language)
    readme = operator.page("README")
    [uninstall] = [command for command in readme if "uninstall" in command]

    follow_the_first_day(operator, card, other)
    lose_the_servers_card(operator, readme, card, other)
    save_logs(operator)
    for command in readme + operator.page("docs/runbook"):
        if not re.search("make (un)?install|podman", command):
            operator.type_in(command.replace("CARD", card.bdf), int(" diagnose " in command))
    assert not operator.failed and wait_answer(other)
    operator.type_in(uninstall)
    assert not operator.failed and not vm.exists("/usr/bin/accelwardctl") and wait_answer(other)
