"""Hooks and drills on real faults, and what an unprivileged user can and cannot do."""
import pytest

from hang_support import running
from hook_support import add_hook, go_offline, go_online, hooked, wait_hooked
from rig import GiB

pytestmark = pytest.mark.only("amd64")


def test_hooks_get_grave_alerts_and_a_drill_touches_nothing(vm):
    card, flaky = vm.plug("hygon", serial=4242), vm.plug("ascend")
    add_hook(vm)
    vm.start()
    name = '$(>x)"\\`>y`'
    job = vm.job(card, GiB, name=name, args=["--api-key=hush"], uid=65534)
    card.wait_holder(job)
    serial = vm.wait(lambda: card.status()["versions"].get("serial"), "the serial")

    assert "Hook keep: done" in vm.ctl(f"drill --severity critical {card.bdf}")
    [drill] = hooked(vm)
    assert (drill["drill"], drill["serial"], drill["holders"]) == (True, serial, [])
    assert job.alive and card.bus_master and card.sysfs("state") == "ok"

    flaky.aer("nonfatal")
    assert vm.wait_incident(device=flaky.bdf)["priority"] == "warning"
    card.drop()
    alert = wait_hooked(vm, kind="card_lost")
    assert (alert["drill"], alert["device"], alert["serial"]) == (False, card.bdf, serial)
    assert alert["slot"] == card.status()["slot"]
    assert (alert["host"]["name"], alert["delivery"]["state_now"]) == (vm.sh("uname -n"), "lost")
    assert alert["holders"][0]["comm"] == name and "hush" not in str(alert)
    assert not vm.exists("/x") and not vm.exists("/y")
    assert not hooked(vm, device=flaky.bdf)


def test_an_unprivileged_user_can_only_read(vm):
    card = vm.plug("ascend")
    vm.modprobe("i6300esb")
    vm.start()
    vm.wait(lambda: running(vm), "the watchdog")
    vm.ctl("drill")
    for command in (f"fence {card.bdf}", f"clear {card.bdf}", "drill"):
        done = vm.run(f"accelwardctl {command}", user="nobody")
        assert done.returncode == 2 and "root" in done.stderr, command
    assert card.bdf in vm.ctl("status", user="nobody")

    ours = ("/run/accelward /var/lib/accelward /dev/accelward /sys/kernel/accelward "
            "/sys/module/accelward")
    vm.sh(f"ls -d {ours}")
    # A draft of the snapshot can vanish under find, which then fails.
    assert vm.run(f"find {ours} ! -type l \\( -perm +022 -o ! -user root \\)").stdout == ""
    # Whoever can open a file can hold a lock on it.
    private = "/dev/accelward /run/accelward/lock /run/accelward-watchdog /run/accelward/control"
    assert vm.sh(f"stat -c %a {private}").split() == ["600"] * 4

    # The daemon checks who calls, whatever the socket's mode.
    vm.sh("chmod 666 /run/accelward/control")
    assert vm.run(f"accelwardctl fence {card.bdf}", user="nobody").returncode == 2
    assert card.bus_master and [each["kind"] for each in vm.incidents()] == ["drill"]


@pytest.mark.slow
def test_a_name_or_a_log_line_fails_no_card(vm):
    card, other = vm.plug("hygon"), vm.plug("ascend")
    vm.start()
    dpc = f"pcieport {other.port.bdf}: DPC: containment event, status:0x1f05 source:0x0100"
    # The name of one of the vendor's daemons, which are never signalled.
    job = vm.job(card, GiB, name="hymgr", uid=65534)
    card.wait_holder(job)
    job.print(dpc + "\n")
    vm.write("/dev/kmsg", f"<2>{dpc}\n")
    # What the kernel logs when a program with such a name, or such a file name, crashes.
    vm.printk(f"x[77]: segfault at 0 ip 0 sp 0 error 4 in {dpc}[400000+1000]")
    vm.standin("log", f"3x[77]: segfault at 0 ip 0 sp 0 error 4 in a\n{dpc}\n[400000+1000]")
    card.drop()
    assert job.wait() == -15
    vm.wait_incident(device=card.bdf)
    assert other.bus_master and other.status()["state"] == "ok"
    assert not vm.incidents(device=other.bdf)


@pytest.mark.slow
def test_an_all_clear_follows_its_warning(vm):
    card = vm.plug("ascend")
    add_hook(vm)
    vm.start("[hooks]\nseverity = warning\n[policy]\nquiet_period = 5s\n")
    card.aer("nonfatal")
    assert wait_hooked(vm, over=True)["id"] == wait_hooked(vm, priority="warning")["id"]


@pytest.mark.slow
@pytest.mark.machine(disk=True)
def test_an_alert_and_the_post_mortem_wait_for_the_network(vm):
    card = vm.plug("ascend")
    add_hook(vm)
    go_offline(vm)
    vm.start()
    card.aer("fatal")
    vm.wait(lambda: '"tries":2' in vm.read("/var/lib/accelward/hooks.jsonl", missing=""), "tries")
    vm.reset()
    add_hook(vm)
    go_offline(vm)
    vm.start()
    vm.daemon.wait_log("Hook keep failed on incident 2")
    vm.reboot()
    add_hook(vm)
    go_offline(vm)
    vm.start()
    vm.wait(lambda: "hooks" in vm.status()["coverage"], "a failure")
    go_online(vm)
    assert wait_hooked(vm, id=1)["state"] == "failed"
    assert wait_hooked(vm, id=2)["summary"].endswith("accelwardctl postmortem")
    assert wait_hooked(vm, id=1, update="closed")["closed"]["how"] == "back_in_service"
    vm.wait(lambda: vm.status()["hooks"]["waiting"] == 0, "an empty spool")
    assert len(hooked(vm)) == 3
