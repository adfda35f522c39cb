"""Every command of the README, the runbook and the first day's page, as written, in a guest."""
import re

import pytest

from hang_support import BMC
from recovery_support import mortal
from rig import GiB, debian
from rig.host import ROOT, cached, digest, run

PROGRAMS = r"(?:sudo|make|accelward(?:ctl|d)|journalctl|systemctl|lspci|npu-smi|hy-smi)\b"
TOOLS = ["sudo", "pciutils", "libpci3", "pci.ids", "ipmitool", "libfreeipmi17", "libreadline8"]
NOT_RUN = {
    "make demo": "needs QEMU and a compiler",
    "make check": "needs QEMU and a compiler",
    "make && build/accelwardctl diagnose tests/cases/k100-reshape-and-cache.log":
        "needs a compiler",
    "sudo msnpureport -f": "Huawei's",
    "npu-smi info": "Huawei's",
    "hy-smi": "Hygon's",
}
# The guest has had a fault, which diagnose finds.
STATUSES = {"sudo journalctl -k | accelwardctl diagnose": 1}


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


@pytest.mark.parametrize("page", ["README", "docs/runbook"])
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


@pytest.mark.slow
@pytest.mark.only("amd64")
@pytest.mark.machine(systemd=True, qemu=BMC, timeout=1800)
def test_each_command_works(vm):
    def type_in(command):
        if command not in NOT_RUN:
            done = vm.run(f"cd {checkout} && PATH=/usr/bin:/bin && {command}", "ops", timeout=300)
            print(f"$ {command}\n{done.stdout}{done.stderr}")
            if done.returncode != STATUSES.get(command, 0):
                failed.append(command)

    failed = []
    card, other = mortal(vm.plug("ascend")), vm.plug("hygon")
    add_operator(vm)
    checkout = vm.daemon.copy_checkout()
    vm.assume_installed()
    readme = commands("README.md")
    [install] = [command for command in readme if " install" in command]
    [uninstall] = [command for command in readme if "uninstall" in command]
    type_in(install)

    vm.daemon.reload("[policy]\nmode = contain\n")
    vm.daemon.wait_log("Config reloaded. Mode: contain")
    job = vm.job(card, 17 * GiB, name="mindie", container=True)
    card.wait_holder(job)
    card.aer("fatal")
    job.wait()
    vm.wait(vm.daemon.journal, "the alert")
    for command in commands("docs/runbook.md") + readme + commands("docs/first-day.md"):
        if command not in (install, uninstall):
            type_in(command)
    assert not failed and other.status()["state"] == "ok" and card.bus_master
    type_in(uninstall)
    assert not failed and not vm.exists("/usr/bin/accelwardctl")
