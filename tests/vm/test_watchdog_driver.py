"""The watchdog's driver gets loaded, on the host and in its crash kernel."""
from pathlib import Path

import pytest

from bmc import Bmc
from hang_support import BMC, arm, coverage, pingers, running, settings, wait_armed
from rig import debian, image

pytestmark = pytest.mark.only("amd64")
IPMI = ["ipmi_si", "ipmi_watchdog"]
CRASH_IMAGE = "/usr/lib/accelward/crash-image"
UNINSTALL = "/usr/lib/accelward/setup uninstall 2>&1"
STAND_INS = Path(__file__).parent / "kdump"
# The i6300esb reaches 2046 s.
SLOW_DUMP = "[watchdog]\nkdump_timeout = 3000s\n"
# For the image from before the install, since a real one takes minutes to build.
TINY_IMAGE = "echo /etc/hostname | cpio -oH newc | gzip"
REAL_KDUMP = pytest.mark.machine(systemd=True, cmdline="crashkernel=256M root=/dev/vda rw",
                                 memory_mib=1024, iommu=False, timeout=1800)


def provide(vm, *names):
    """Installs modules of the guest's kernel, for modprobe to find."""
    for path in vm.kernel.load_order(list(names)):
        vm.put(f"/lib/modules/{vm.kernel.release}/kernel/{path.name}", path)
    vm.sh("depmod -a && { [ -e /sbin/modprobe ] || ln -s /bin/busybox /sbin/modprobe; }")


def loaded(vm, name):
    return vm.exists(f"/sys/module/{name}")


def wait_reason(vm, text):
    vm.wait(lambda: text in coverage(vm)["reason"], text)


def dump_gaps(vm):
    return [gap for gap in vm.status()["gaps"] if "crash dump" in gap["text"]]


def test_the_platforms_driver_is_loaded_only_when_its_watchdog_is_ours_to_arm(vm):
    provide(vm, "i6300esb")
    vm.put("/etc/modprobe.d/blacklist.conf", "blacklist i6300esb\n")
    vm.start("[policy]\nmode = observe\n", module=None)
    wait_reason(vm, "observe")
    vm.daemon.reload("[watchdog]\nenabled = off\n")
    wait_reason(vm, "switched off")
    vm.put("/etc/sysconfig/sbd", "SBD_DEVICE=/dev/sdb\n")
    vm.daemon.reload(settings())
    wait_reason(vm, "left to sbd")
    assert not loaded(vm, "i6300esb")
    vm.sh("rm /etc/sysconfig/sbd")
    wait_armed(vm)
    assert running(vm)
    vm.put("/etc/systemd/system/corosync.service.requires/sbd.service", "")
    vm.daemon.reload(settings())
    vm.wait(lambda: not running(vm) and not pingers(vm), "the device to be free for sbd")


def test_a_driver_that_does_not_load_is_given_up_until_the_next_start(vm):
    def tries():
        return vm.read("/tmp/tries", missing="").count("i6300esb")

    vm.put("/sbin/modprobe", '#!/bin/sh\necho "$*" >>/tmp/tries\n', 0o755)
    vm.start(module=None)
    vm.wait(lambda: tries() == 3, "three tries")
    wait_reason(vm, "modprobe i6300esb did not load it")
    vm.daemon.reload(settings())
    vm.stays(lambda: tries() == 3, 3)
    vm.daemon.stop()
    vm.daemon.start()
    vm.wait(lambda: tries() > 3, "another try")


@pytest.mark.slow
@pytest.mark.machine(systemd=True, qemu=BMC)
def test_a_guest_with_only_a_bmc_is_armed_after_the_install_and_after_a_reboot(vm):
    def check():
        wait_armed(vm)
        assert coverage(vm) == {"state": "full", "reason": "/dev/watchdog (IPMI) is armed at 120 s "
                                                           "(action=reset, preaction=pre_none)"}
        assert not loaded(vm, "i6300esb")

    provide(vm, "i6300esb", *IPMI)
    vm.put("/etc/modprobe.d/site.conf", "blacklist ipmi_si\nblacklist ipmi_watchdog\n"
                                        "install i6300esb /bin/true\n")
    assert not loaded(vm, "ipmi_msghandler")
    vm.daemon.install_staged("MODULE=no", module=False)
    check()
    vm.reboot()
    check()


@pytest.fixture
def bmc(request, tmp_path_factory):
    """It must come before `vm` among a scenario's arguments."""
    bmc = Bmc(tmp_path_factory.mktemp("bmc") / "socket")
    request.node.add_marker(pytest.mark.machine(qemu=bmc.qemu))
    return bmc


@pytest.mark.slow
def test_the_bmc_follows_a_driver_with_no_device_and_starts_only_when_we_ping(bmc, vm):
    vm.write("/sys/bus/pci/devices/0000:00:09.0/driver_override", "none")
    provide(vm, "i6300esb", *IPMI)
    vm.put("/etc/modprobe.d/site.conf",
           "options ipmi_watchdog start_now=1 nowayout=1 action=power_off\n")
    vm.start(module=None)
    wait_reason(vm, "(IPMI) is nowayout")
    assert loaded(vm, "i6300esb") and not bmc.expires
    vm.daemon.reload("[watchdog]\nnowayout = on\n")
    wait_armed(vm)
    assert bmc.expires
    assert coverage(vm)["state"] == "partial" and "action=power_off" in coverage(vm)["reason"]


@pytest.mark.slow
def test_a_bmc_that_stalls_or_restarts_does_not_reset_the_host(bmc, vm):
    def stay_silent(seconds):
        bmc.silent, bmc.ignored = True, 0
        vm.stays(lambda: pingers(vm) == first, seconds)
        assert bmc.ignored
        bmc.silent = False

    timeout = 24
    provide(vm, *IPMI)
    vm.start(settings(timeout=timeout), module=None)
    wait_armed(vm)
    first = pingers(vm)
    stay_silent(timeout / 2)
    vm.stays(lambda: bmc.expires and pingers(vm) == first, timeout)

    bmc.lose_the_timer()
    stay_silent(timeout + 1)
    assert "not taking pings" in coverage(vm)["reason"]
    vm.wait(lambda: bmc.expires and coverage(vm)["state"] == "full", "the timer to be set again")
    assert pingers(vm) == first
    vm.hang()
    vm.wait_reboot()


def set_up_stand_in_kdump(vm):
    provide(vm, "i6300esb")
    for name in "kdumpctl", "mkdumprd", "dracut", "kexec":
        vm.put(f"/usr/bin/{name}", STAND_INS / name)
    vm.put("/etc/kdump.conf", "path /var/crash\n")
    vm.put("/etc/accelward.conf", SLOW_DUMP)
    vm.sh("ln -s cat /usr/bin/lsinitrd && echo 0 >/tmp/loaded && "
          "mount --bind /tmp/loaded /sys/kernel/kexec_crash_loaded && kdumpctl start")


def images(vm):
    """The one on the disk, and the one that is loaded."""
    return [vm.read(path) for path in (f"/boot/initramfs-{vm.kernel.release}kdump.img",
                                       "/tmp/loaded-image")]


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_an_image_that_cannot_be_rebuilt_stays_and_is_alerted_until_it_has_the_driver(vm):
    set_up_stand_in_kdump(vm)
    vm.put("/tmp/dracut-fails", "")
    output = vm.daemon.install_staged("MODULE=no", module=False)
    assert "No space left" in output and "may cut a crash dump short" in output
    assert images(vm) == ["init"] * 2
    vm.wait_incident(kind="coverage_lost")
    [gap] = dump_gaps(vm)
    assert f"{CRASH_IMAGE} add" in gap["advice"] and running(vm)

    vm.sh(f"rm /tmp/dracut-fails && {CRASH_IMAGE} add")
    assert all("i6300esb.ko" in listing for listing in images(vm))
    vm.wait(lambda: not dump_gaps(vm) and coverage(vm)["state"] == "full", "the all-clear")
    vm.sh("rm /run/accelward/crash-image && systemctl reload accelward")
    vm.wait(lambda: vm.read("/run/accelward/crash-image", missing="").startswith("i6300esb\n"),
            "the daemon to look into the image by itself")


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_the_old_image_is_loaded_whatever_goes_wrong_and_after_an_uninstall(vm):
    def fails(why):
        done = vm.run(f"{CRASH_IMAGE} add")
        assert done.returncode == 1 and why in done.stderr
        assert images(vm) == ["init"] * 2 and vm.read("/sys/kernel/kexec_crash_loaded") == "1"

    set_up_stand_in_kdump(vm)
    vm.daemon.install_staged("MODE=observe MODULE=no", module=False)
    assert all("i6300esb.ko" in listing for listing in images(vm)) and not loaded(vm, "i6300esb")
    assert "Rebuilding" not in vm.sh("/usr/lib/accelward/setup restart MODE=contain 2>&1")
    wait_armed(vm)
    assert coverage(vm)["state"] == "full"
    assert "Rebuilding" not in vm.sh(f"{CRASH_IMAGE} add")
    vm.sh(f"{CRASH_IMAGE} remove")
    vm.wait(lambda: dump_gaps(vm), "the gap")

    vm.put("/tmp/no-room-for-drivers", "")
    fails("did not load")
    assert not vm.exists("/usr/lib/dracut/modules.d/99accelward")
    vm.sh("rm /tmp/no-room-for-drivers")
    vm.put("/etc/kdump.conf", "dracut_args --omit accelward\n")
    fails("could not be rebuilt with i6300esb")
    vm.put("/etc/kdump.conf", "force_no_rebuild 1\n")
    fails("force_no_rebuild")

    vm.put("/etc/kdump.conf", "path /dumps\n")
    vm.sh(f"{CRASH_IMAGE} add")
    vm.sh(UNINSTALL)
    assert images(vm) == ["init"] * 2 and vm.read("/etc/kdump.conf") == "path /dumps"
    assert vm.sh("find /usr /boot /var/tmp -name '*accelward*'") == ""


@pytest.fixture
def kdump_root(monkeypatch):
    """It must come before `vm` among a scenario's arguments."""
    monkeypatch.setattr(image, "_root", lambda *_: debian.systemd_root(kdump=True))


def install_kernel(vm):
    release = vm.kernel.release
    vm.put(f"/boot/vmlinuz-{release}", vm.kernel.image)
    vm.put(f"/boot/config-{release}", vm.kernel.headers / ".config")
    provide(vm, "i6300esb", "virtio_pci", "virtio_blk", "crc32c_generic", "ext4")
    # As on Ubuntu. So only our script can load it in the crash kernel.
    vm.put("/etc/modprobe.d/blacklist.conf", "blacklist i6300esb\n")
    vm.put("/etc/accelward.conf", SLOW_DUMP)


def install_slowly(vm):
    """The rig's own wait for an install leaves no time to build an image."""
    vm.daemon.install_staged("MODULE=no DESTDIR=/tmp/staged", module=False)
    output = vm.sh("/root/usr/lib/accelward/setup install MODULE=no 2>&1", timeout=600)
    assert "Rebuilding" in output and "cut a crash dump" not in output, output
    wait_armed(vm)
    assert coverage(vm)["state"] == "full"


def panic_into_the_crash_kernel(vm):
    vm.spawn("sync; echo 7 >/proc/sys/kernel/printk; echo c >/proc/sysrq-trigger")
    vm.wait(lambda: "accelward: stopped watchdog0" in vm.qemu.console,
            "the crash kernel to stop the timer", 300)
    vm.qemu.qmp("system_reset")
    vm.wait_reboot()


@pytest.mark.slow
@REAL_KDUMP
def test_with_kdump_tools_the_crash_kernel_has_the_driver_after_the_install(kdump_root, vm):
    path = f"/var/lib/kdump/initrd.img-{vm.kernel.release}"
    install_kernel(vm)
    vm.put("/etc/initramfs-tools/conf.d/quick", "MODULES=list\nCOMPRESSLEVEL=1\nFSTYPE=ext4\n")
    vm.sh("sed -i 's/^#* *USE_KDUMP=.*/USE_KDUMP=1/' /etc/default/kdump-tools && "
          "echo 'KDUMP_CMDLINE_APPEND=\"nr_cpus=1 reset_devices loglevel=7\"' "
          ">>/etc/default/kdump-tools")
    vm.sh(f"{TINY_IMAGE} >{path} && "
          "cp /etc/kdump/sysctl.conf /var/lib/kdump/latest_sysctls-$(uname -r) && "
          "kdump-config load")
    install_slowly(vm)
    assert "/i6300esb.ko" in vm.sh(f"lsinitramfs {path}")
    panic_into_the_crash_kernel(vm)


@pytest.mark.slow
@REAL_KDUMP
def test_with_dracut_the_crash_kernel_has_the_driver_after_the_install(kdump_root, vm):
    wanted = {"base", "bash", "fs-lib", "udev-rules", "rootfs-block"}
    others = {name[2:] for name in vm.sh("ls /usr/lib/dracut/modules.d").split()} - wanted
    install_kernel(vm)
    for name in "kdumpctl", "mkdumprd":
        vm.put(f"/usr/bin/{name}", STAND_INS / name)
    vm.put("/etc/dracut.conf.d/quick.conf",
           f'omit_dracutmodules=" {" ".join(others)} "\ncompress="zstd -1"\ndo_strip=no\n')
    vm.put("/etc/kdump.conf", "path /var/crash\n")
    vm.sh(f"{TINY_IMAGE} >/boot/initramfs-$(uname -r)kdump.img && kdumpctl start")
    install_slowly(vm)
    assert "/i6300esb.ko" in vm.sh(f"lsinitrd /boot/initramfs-{vm.kernel.release}kdump.img")
    panic_into_the_crash_kernel(vm)


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_an_upgrade_tells_the_daemon_of_it_and_enables_a_new_releases_units(vm):
    vm.daemon.install_staged("MODULE=no", module=False)
    vm.put("/etc/systemd/system/new.service",
           "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=sleep.target\n")
    vm.put("/etc/systemd/system/accelward.service.d/new.conf",
           "[Service]\nExecStop=-/bin/cp /run/accelward/upgrading /tmp/told\n"
           "[Install]\nAlso=new.service\n")
    vm.sh("/usr/lib/accelward/setup restart")
    assert vm.exists("/tmp/told") and not vm.exists("/run/accelward/upgrading")
    assert vm.sh("systemctl is-enabled new") == "enabled"
    vm.sh("systemctl disable accelward && /usr/lib/accelward/setup restart")
    assert vm.run("systemctl is-enabled accelward").stdout == "disabled\n"


@pytest.mark.slow
def test_an_armed_watchdog_is_let_go_when_sbd_is_set_up(vm):
    arm(vm)
    vm.put("/etc/sysconfig/sbd", "SBD_WATCHDOG_DEV=/dev/watchdog\n")
    vm.wait(lambda: "left to sbd" in coverage(vm)["reason"], "the next look", 150)
    assert not running(vm)
