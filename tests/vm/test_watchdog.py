"""Nothing that befalls the service, or one CPU, may reset a live host."""
import signal

import pytest

from hang_support import (DOG, TIMEOUT_S, arm, coverage, hangs, outlives_three_timeouts, pingers,
                          running, settings, wait_armed)

pytestmark = pytest.mark.only("amd64")
FREEZER = "/sys/fs/cgroup/system.slice/accelward.service/cgroup.freeze"
UNIT = "accelward-watchdog.service"


def cgroups(vm):
    return [vm.read(f"/proc/{pid}/cgroup").rpartition("::")[2] for pid in pingers(vm)]


def wait_replaced(vm, first):
    vm.wait(lambda: len(set(pingers(vm)) - set(first)) == 2, "new pingers")
    wait_armed(vm)


def test_it_is_armed_by_default_and_a_stop_disarms_it(vm):
    vm.modprobe("i6300esb")
    vm.start(module=None)
    wait_armed(vm)
    assert (coverage(vm)["state"], vm.read(f"{DOG}/timeout")) == ("full", "120")
    vm.daemon.reload(settings(timeout=3000))
    vm.wait(lambda: 1800 < int(vm.read(f"{DOG}/timeout")) <= 2046, "what the driver grants")
    vm.daemon.reload("[policy]\nmode = observe\n")
    vm.wait(lambda: not running(vm) and not pingers(vm), "observe mode to disarm it")
    vm.daemon.reload(settings())
    wait_armed(vm)
    vm.daemon.stop()
    assert not running(vm)
    vm.wait(lambda: not pingers(vm), "the pingers to go")


def test_a_killed_daemon_leaves_it_pinged_and_the_next_adopts_the_pingers(vm):
    arm(vm, module=None)
    first = pingers(vm)
    vm.daemon.kill()
    outlives_three_timeouts(vm)
    vm.daemon.start()
    vm.wait_incident(kind="daemon_crash")
    wait_armed(vm)
    assert pingers(vm) == first


def test_sigstop_of_the_daemon_and_the_pingers_resets_nothing(vm):
    arm(vm)
    vm.sh(f"kill -STOP {vm.daemon.pid} {' '.join(map(str, pingers(vm)))}")
    outlives_three_timeouts(vm)
    vm.daemon.signal(signal.SIGCONT)
    vm.wait(lambda: vm.run("accelwardctl status").returncode == 0, "the daemon")
    vm.stays(lambda: not vm.incidents(), 2, "no alert")


def test_a_killed_pinger_disarms_it_and_is_replaced(vm):
    arm(vm, module=None)
    first = pingers(vm)
    vm.sh(f"kill -KILL {first[0]}")
    vm.wait(lambda: len(set(pingers(vm)) - set(first)) == 2, "new pingers")
    vm.daemon.kill()
    vm.sh(f"kill -KILL {' '.join(map(str, pingers(vm)))}")
    vm.wait(lambda: not running(vm), "the timer to stop")
    vm.stays(lambda: not running(vm), TIMEOUT_S + 1)


@pytest.mark.parametrize("cpu", [0, 1])
def test_a_cpu_stuck_for_longer_than_the_timeout_is_reported_and_resets_nothing(vm, cpu):
    cards = [vm.plug("ascend"), vm.plug("ascend")]
    arm(vm)
    vm.stick_cpu(cpu, 3 * TIMEOUT_S)
    vm.stays(lambda: running(vm), 3 * TIMEOUT_S + 1)
    [incident] = vm.wait(lambda: hangs(vm), "the alert")
    assert (incident["events"][0]["cpu"], incident["events"][0]["lockup"]) == (cpu, "hard")
    assert [card.status()["fenced"] for card in cards] == [False, False]


def test_nowayout_is_left_alone_unless_asked_for_and_then_pinged_for_good(vm):
    vm.modprobe("i6300esb", "nowayout=1")
    vm.start(settings(), module=None)
    vm.wait(lambda: "is nowayout" in coverage(vm)["reason"], "the refusal")
    assert not running(vm) and not pingers(vm)
    vm.daemon.reload(settings("nowayout = on", timeout=8))
    wait_armed(vm)
    vm.daemon.reload("[watchdog]\nenabled = off\n")
    first = pingers(vm)
    vm.sh(f"kill -KILL {' '.join(map(str, first))}")
    vm.wait(lambda: len(set(pingers(vm)) - set(first)) == 2, "new pingers")
    vm.daemon.stop()
    vm.sh(f"kill -TERM {' '.join(map(str, pingers(vm)))}")
    vm.stays(lambda: running(vm), 10)


def test_another_programs_watchdog_is_left_to_it_until_it_lets_go(vm):
    vm.modprobe("i6300esb")
    owner = vm.spawn("exec watchdog -F -t 1 -T 60 /dev/watchdog")
    vm.wait(lambda: running(vm), "busybox's watchdog")
    vm.start(settings(), module=None)
    vm.wait(lambda: f"watchdog (pid {owner.pid}) keeps" in coverage(vm)["reason"], "its name")
    assert not pingers(vm) and vm.read(f"{DOG}/timeout") == "60"
    owner.signal()
    wait_armed(vm)


def test_with_no_hardware_softdog_is_offered_and_nothing_is_left_behind(vm):
    vm.start(settings(), module=None)
    vm.wait(lambda: "softdog = on" in coverage(vm)["reason"], "the offer")
    assert coverage(vm)["state"] == "none" and not pingers(vm)
    vm.modprobe("softdog")
    vm.sh("rmmod softdog")
    vm.put("/sbin/modprobe", '#!/bin/sh\nexec insmod "/rig/$2.ko"\n')
    vm.sh("chmod +x /sbin/modprobe")
    vm.daemon.reload(settings("softdog = on", timeout=120))
    wait_armed(vm)
    assert coverage(vm)["state"] == "partial"
    assert "CPUs have all stopped" in coverage(vm)["reason"]


@pytest.mark.machine(systemd=True)
def test_under_systemd_a_frozen_killed_or_stopped_service_resets_nothing(vm):
    def outlives_the_timeout(armed=True):
        vm.stays(lambda: running(vm) == armed, 10, f"armed={armed}")

    vm.modprobe("i6300esb")
    vm.daemon.start(settings(timeout=8))
    wait_armed(vm)
    first = pingers(vm)
    assert cgroups(vm) == [f"/{UNIT}"] * 2
    vm.write(FREEZER, 1)
    outlives_the_timeout()
    vm.write(FREEZER, 0)
    vm.sh("systemctl kill -s KILL accelward")
    outlives_the_timeout()
    vm.wait_incident(kind="daemon_crash")
    wait_armed(vm)
    assert pingers(vm) == first
    vm.daemon.stop()
    outlives_the_timeout(armed=False)
    assert vm.run(f"systemctl is-active {UNIT}").stdout.strip() == "inactive"


@pytest.mark.machine(systemd=True)
def test_under_systemd_nowayout_is_pinged_through_a_kill_and_a_stop_of_its_unit(vm):
    vm.put(f"/run/systemd/system/{UNIT}.d/quick.conf", "[Service]\nTimeoutStopSec=200ms\n")
    vm.modprobe("i6300esb", "nowayout=1")
    vm.daemon.start(settings("nowayout = on", timeout=60))
    wait_armed(vm)
    first = pingers(vm)
    vm.sh(f"systemctl kill {UNIT} && systemctl stop {UNIT}")
    assert pingers(vm) == first


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_under_systemd_nowayout_outlasts_an_upgrade_and_an_uninstall_and_lets_a_shutdown_end(vm):
    vm.modprobe("i6300esb", "nowayout=1")
    vm.daemon.start(settings("nowayout = on", timeout=20))
    wait_armed(vm)
    first = pingers(vm)
    vm.sh(f"systemctl kill -s KILL {UNIT}")
    wait_replaced(vm, first)
    assert cgroups(vm) == [f"/{UNIT}"] * 2
    second = pingers(vm)
    vm.daemon.install_staged()
    assert "cannot be stopped" in vm.sh("/usr/lib/accelward/setup uninstall 2>&1")
    assert vm.run(f"systemctl is-active {UNIT}").stdout.strip() == "inactive"
    vm.run(f"systemctl stop {UNIT}")
    vm.stays(lambda: pingers(vm) == second, 25)

    # systemd would wait 90 s for a process that ignores its last SIGTERM.
    vm.spawn("sleep 0.2; systemctl reboot")
    vm.wait(lambda: "reboot: Restarting system" in vm.qemu.console, "the shutdown's end", 60,
            across_resets=True)
    vm.wait_reboot()


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_under_systemd_the_pingers_follow_the_settings_with_or_without_their_unit(vm):
    def disarm():
        vm.daemon.reload("[policy]\nmode = observe\n")
        vm.wait(lambda: not running(vm) and not pingers(vm), "observe mode to disarm it")

    def arm_in(cgroup):
        vm.daemon.reload(settings(timeout=8))
        wait_armed(vm)
        assert cgroups(vm) == [cgroup] * 2

    vm.modprobe("i6300esb")
    vm.daemon.start(settings(timeout=60))
    wait_armed(vm)
    for command in (f"systemctl stop {UNIT}", f"systemctl restart {UNIT}",
                    "accelwardctl maintenance on && while pgrep -x aw-watchdog; do sleep 1; done "
                    "&& accelwardctl maintenance off"):
        first = pingers(vm)
        vm.sh(command)
        wait_replaced(vm, first)
        assert cgroups(vm) == [f"/{UNIT}"] * 2
    disarm()
    vm.daemon.stop()
    vm.sh(f"systemctl start {UNIT}")
    vm.stays(lambda: not running(vm), 3, "no order, no watchdog")
    vm.daemon.start()

    vm.sh(f"rm /usr/lib/systemd/system/{UNIT} && systemctl daemon-reload")
    arm_in(f"/{UNIT}")
    vm.write(FREEZER, 1)
    vm.stays(lambda: running(vm), 10)
    vm.write(FREEZER, 0)
    disarm()

    vm.sh(f"systemctl mask {UNIT}")
    arm_in("/system.slice/accelward.service")
    assert f"{UNIT} did not start" in vm.daemon.log
    vm.daemon.stop()
    assert not running(vm)


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_under_systemd_no_mishap_of_the_service_resets_the_host(vm):
    vm.modprobe("i6300esb")
    vm.daemon.start(settings(timeout=8))
    wait_armed(vm)
    vm.write(FREEZER, 1)
    outlives_three_timeouts(vm, timeout=8)
    vm.write(FREEZER, 0)
    vm.daemon.install_staged()
    wait_armed(vm)

    def crash():
        vm.run("systemctl kill -s SEGV accelward")
        return vm.sh("systemctl show --value -p ActiveState accelward") == "failed"

    vm.wait(crash, "systemd's start limit", 240)
    assert "repeated too quickly" in vm.daemon.log
    outlives_three_timeouts(vm, timeout=8)
    vm.sh("systemctl reset-failed accelward && systemctl start accelward")
    wait_armed(vm)
    vm.daemon.stop()
    outlives_three_timeouts(vm, armed=False, timeout=8)


@pytest.mark.slow
@pytest.mark.machine(disk=True)
def test_five_minutes_of_load_and_a_full_disk_are_no_hang(vm):
    card = vm.plug("ascend")
    arm(vm, timeout=10)
    card.wait_holder(vm.job(card, 1 << 30))
    loads = ["while :; do :; done"] * 8 + [
        "while :; do dd if=/dev/zero of=/dev/null bs=150M count=4; done"] * 3 + [
        "while :; do dd if=/dev/zero of=/var/lib/accelward/fill bs=1M; sync; sleep 2; done"]
    workers = [vm.spawn(f"exec 2>/dev/null; {load}") for load in loads]
    vm.stays(lambda: running(vm), 300)
    assert all(worker.alive for worker in workers)
    for worker in workers:
        worker.signal(signal.SIGKILL)
    assert not hangs(vm)
    assert vm.status()["coverage"]["recorder"]["state"] == "full"
