"""`make install` and the service, on a Debian with systemd, journald and udev."""
import signal

import pytest

from hang_support import running, wait_armed
from rig import GiB

pytestmark = pytest.mark.machine(systemd=True)


def alerts(vm, card):
    return vm.daemon.journal(f"SYSLOG_IDENTIFIER=accelward ACCELWARD_CARD={card.bdf}")


def test_an_installed_service_contains_a_fault_and_tells_the_journal(vm):
    card = vm.plug("ascend")
    assert "accelward is running" in vm.daemon.install()
    assert [vm.daemon.show(name) for name in ("Type", "SubState", "UnitFileState")] == [
        "notify", "running", "enabled"]
    assert vm.sh(f"readlink /proc/{vm.daemon.pid}/ns/mnt") == vm.sh("readlink /proc/1/ns/mnt")
    assert {"docker.service", "kubelet.service", "slurmd.service"} <= set(
        vm.daemon.show("Before").split())
    assert vm.sh("systemd-analyze verify accelward.service accelward-watchdog.service 2>&1") == ""
    assert vm.status()["coverage"]["module"]["state"] == "full"

    job = vm.job(card, 17 * GiB, name="mindie", runc=True)
    card.wait_holder(job)
    card.drop()
    job.wait()
    [alert] = vm.wait(lambda: alerts(vm, card), "the alert")
    [incident] = vm.incidents()
    assert {name: alert[f"ACCELWARD_{name}"] for name in ("INCIDENT", "KIND", "STATE", "PID")} == {
        "INCIDENT": str(incident["id"]), "KIND": "card_lost", "STATE": "lost", "PID": str(job.pid)}
    assert alert["ACCELWARD_BLAME"] == incident["blame"]
    assert alert["ACCELWARD_ACTION"]
    assert alert["ACCELWARD_CONTAINER"].startswith(job.container[:8])
    assert f"mindie (pid {job.pid}" in alert["MESSAGE"]
    assert "Subject:" in vm.sh(f"journalctl --dump-catalog {alert['MESSAGE_ID']}")
    assert card.bdf in vm.ctl("status", user="nobody")


def test_systemd_replaces_a_daemon_that_stops_answering(vm):
    vm.put("/etc/systemd/system/accelward.service.d/quick.conf",
           "[Service]\nWatchdogSec=10\nTimeoutStopSec=2\n")
    vm.daemon.install_staged()
    first, pinged = vm.daemon.pid, vm.daemon.show("WatchdogTimestampMonotonic")
    vm.wait(lambda: vm.daemon.show("WatchdogTimestampMonotonic") != pinged, "a ping")
    assert vm.daemon.pid == first
    vm.daemon.signal(signal.SIGSTOP)
    vm.wait(lambda: vm.daemon.pid not in (0, first) and vm.daemon.alive, "a new daemon")
    assert "Watchdog timeout" in vm.daemon.log


def test_observe_outlasts_a_bad_reload_and_a_good_one_ends_it(vm):
    watched, contained = vm.plug("ascend"), vm.plug("ascend")
    vm.daemon.install_staged("MODE=observe")
    pid, job = vm.daemon.pid, vm.job(watched, GiB)
    watched.wait_holder(job)
    vm.put("/etc/accelward.conf", "[policy]\nmode = contain\nno_such_key = 1\n")
    assert vm.run("systemctl reload accelward").returncode != 0
    vm.daemon.wait_log(r"accelward.conf:3\b.*no_such_key")

    watched.aer("fatal")
    incident = vm.wait_incident(lambda incident: incident["actions"], device=watched.bdf)
    assert {action["result"] for action in incident["actions"]} == {"observed"}
    assert job.alive and watched.sysfs("fenced") == "0"

    vm.daemon.reload("[policy]\nmode = contain\n")
    vm.daemon.wait_log("Config reloaded. Mode: contain")
    watched.wait_sysfs("fenced", 1)
    assert job.wait() == -signal.SIGTERM and not watched.can_dma()

    def done(incident):
        return {action["action"] for action in incident["actions"] if action["result"] == "done"}

    vm.wait_incident(lambda incident: done(incident) == {"fence", "sigterm", "drain"},
                     device=watched.bdf)
    vm.wait(lambda: any("fence" in alert["ACCELWARD_ACTION"] for alert in alerts(vm, watched)),
            "an alert of what was done")
    assert watched.status()["state"] == "failed" and contained.sysfs("fenced") == "0"
    contained.aer("fatal")
    contained.wait_sysfs("fenced", 1)
    assert vm.daemon.pid == pid


def test_install_carries_on_without_the_module(vm):
    vm.plug("hygon")
    assert "the module was not built; carrying on" in vm.daemon.install_staged(module=False)
    assert vm.daemon.alive
    assert vm.status()["coverage"]["module"]["state"] == "none"


def test_a_second_install_keeps_config_and_fence_and_uninstall_leaves_nothing_running(vm):
    card = vm.plug("ascend")
    vm.modprobe("i6300esb")
    vm.put("/run/systemd/system/accelward.service.d/once.conf", "[Service]\nRestart=no\n")
    vm.daemon.install_staged()
    vm.wait(lambda: running(vm), "the watchdog")
    vm.ctl(f"fence {card.bdf}")
    vm.sh("echo '# ours' >>/etc/accelward.conf")
    assert "holds a fence" in vm.daemon.install_staged()
    assert vm.read("/etc/accelward.conf").endswith("# ours")
    assert vm.daemon.alive and not card.bus_master

    vm.wait(lambda: running(vm), "the watchdog")
    vm.daemon.kill()
    vm.sh("rm -r /run/systemd/system/accelward.service.d")
    output = vm.sh("/usr/lib/accelward/setup uninstall 2>&1")
    assert "Kept /etc/accelward.conf" in output and f"setpci -s {card.bdf}" in output
    assert vm.sh("find /usr /etc /run -iname '*accelward*' ! -path /run/accelward-watchdog") == \
        "/etc/accelward.conf"
    assert not vm.exists("/sys/module/accelward")
    vm.wait(lambda: vm.run("pgrep '^(accelward|aw-)'").returncode == 1, "its processes to end")
    assert vm.read("/sys/class/watchdog/watchdog0/state") == "inactive"


@pytest.mark.slow
def test_the_service_and_its_module_come_up_at_boot(vm):
    for path in vm.kernel.load_order(["i6300esb"]):
        vm.put(f"/root/{path.name}", path)
    vm.put("/etc/systemd/system/accelward.service.d/driver.conf", "[Service]\n" + "".join(
        f"ExecStartPre=-/sbin/insmod /root/{path.name}\n"
        for path in vm.kernel.load_order(["i6300esb"])))
    vm.daemon.install_staged()
    vm.reboot()
    assert vm.daemon.alive and vm.exists("/sys/module/accelward")
    wait_armed(vm)
    assert vm.sh("systemctl is-active accelward-watchdog") == "active"
    assert "ordering cycle" not in vm.sh("journalctl -b -q -p warning")


@pytest.mark.slow
def test_uninstall_after_a_crash_resumes_a_paused_job_and_removes_the_metrics(vm):
    def is_paused():
        return "\tT " in vm.sh(f"grep State: /proc/{job.pid}/status")

    card = vm.plug("hygon")
    vm.put("/etc/systemd/system/accelward.service.d/once.conf", "[Service]\nRestart=no\n")
    vm.sh("mkdir /var/lib/textfiles")
    vm.daemon.start("[relief]\npause = on\n[metrics]\nfolder = /var/lib/textfiles\n")
    job = vm.job(card, GiB)
    card.wait_holder(job)
    card.set(celsius=94)
    vm.wait(lambda: is_paused() and vm.exists("/var/lib/textfiles/accelward.prom"), "the pause")
    vm.daemon.signal(signal.SIGSTOP)
    vm.sh("kill -9 $(pgrep -x aw-guard)")
    vm.daemon.kill()
    assert is_paused()

    assert "Kept /var/lib/accelward." in vm.sh("/usr/lib/accelward/setup uninstall 2>&1")
    assert not is_paused()
    assert vm.sh("ls -A /var/lib/textfiles") == ""
