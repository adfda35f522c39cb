"""`make install` into a DESTDIR. tests/vm/test_systemd.py installs on a whole machine."""
import os

import pytest

from installing import ROOT, files, make, run


def stage(target, destdir, *variables):
    return make(target, f"DESTDIR={destdir}", "MODULE=no", *variables)


def test_prefix_moves_the_files_and_uninstall_finds_them(tmp_path):
    done = stage("install", tmp_path, "PREFIX=/opt/aw/")
    assert done.returncode == 0, done.stdout
    assert {"opt/aw/sbin/accelwardd", "opt/aw/bin/accelwardctl"} <= files(tmp_path)
    assert {name for name in files(tmp_path) if not name.startswith("opt/aw/")} == {
        "etc/accelward.conf", "usr/local/lib/systemd/system/accelward.service",
        *(f"usr/local/lib/systemd/system/accelward-{name}.service"
          for name in ("watchdog", "reboot", "sleep", "kubernetes", "uncordon")),
        *(f"usr/local/lib/systemd/catalog/{path.name}"
          for path in ROOT.glob("packaging/*.catalog"))}
    unit = (tmp_path / "usr/local/lib/systemd/system/accelward.service").read_text()
    assert "\nExecStart=/opt/aw/sbin/accelwardd\n" in unit and "/usr/sbin/acc" not in unit
    unit = (tmp_path / "usr/local/lib/systemd/system/accelward-watchdog.service").read_text()
    assert "\nExecStart=/opt/aw/sbin/accelwardd --ping-watchdog\n" in unit
    assert "it is installed under /opt/aw" in stage("install", tmp_path, "PREFIX=/usr").stdout
    assert stage("uninstall", tmp_path).returncode == 0
    assert files(tmp_path) == set() and not list(tmp_path.rglob("*accelward*"))
    assert stage("uninstall", tmp_path).stdout == "accelward is not installed.\n"


def test_every_example_and_page_is_installed(tmp_path):
    assert stage("install", tmp_path).returncode == 0
    for name in files(ROOT / "packaging"):
        if "/" in name and not name.startswith("install/") and "__pycache__" not in name:
            source, copy = ROOT / "packaging" / name, tmp_path / "usr/share/accelward" / name
            assert copy.read_bytes() == source.read_bytes()
            assert os.access(copy, os.X_OK) == os.access(source, os.X_OK)
    assert files(tmp_path / "usr/share/doc/accelward/docs") == files(ROOT / "docs")


def test_an_upgrade_drops_the_old_versions_files_and_renews_an_unedited_config(tmp_path):
    assert stage("install", tmp_path, "VERSION=0.0.1").returncode == 0
    for name in ("etc/accelward.conf", "usr/share/accelward/accelward.conf"):
        (tmp_path / name).write_text("# the old default\n")
    (tmp_path / "etc/accelward.hooks/ours").touch()
    assert stage("install", tmp_path, "VERSION=0.0.2").returncode == 0
    assert os.listdir(tmp_path / "usr/src") == ["accelward-0.0.2"]
    assert "[policy]" in (tmp_path / "etc/accelward.conf").read_text()
    assert "Kept" in stage("uninstall", tmp_path).stdout
    assert files(tmp_path) == {"etc/accelward.hooks/ours"}


def test_a_module_that_does_not_build_leaves_the_rest_installed(tmp_path):
    done = make("install", f"DESTDIR={tmp_path}", f"KDIR={tmp_path}/nothing")
    assert done.returncode == 0
    assert "nothing holds no kernel headers" in done.stdout and "carrying on" in done.stdout
    assert "usr/sbin/accelwardd" in files(tmp_path)


def test_an_upgrade_that_brings_no_module_keeps_the_old_one(tmp_path):
    old = tmp_path / f"lib/modules/{os.uname().release}/extra/accelward.ko"
    old.parent.mkdir(parents=True)
    old.write_text("the old module")
    assert "kept the module" in make("install", f"DESTDIR={tmp_path}", f"KDIR={tmp_path}/no").stdout
    assert old.read_text() == "the old module"
    assert stage("install", tmp_path).returncode == 0
    assert os.listdir(old.parent) == []


def test_a_packages_files_are_left_to_the_package_manager(tmp_path):
    (tmp_path / "usr/lib/accelward").mkdir(parents=True)
    (tmp_path / "usr/lib/accelward/packaged").touch()
    for target in ("install", "uninstall"):
        done = stage(target, tmp_path)
        assert done.returncode and "it is installed as a package" in done.stdout
    assert files(tmp_path) == {"usr/lib/accelward/packaged"}


@pytest.mark.parametrize("before, after", [
    (b"[policy]\nmode = contain\n", b"[policy]\nmode = observe\n"),
    (b"\xef\xbb\xbf[Policy] ; ours\r\n\tMODE=Contain # yes\r\n",
     b"\xef\xbb\xbf[Policy] ; ours\r\nmode = observe\r\n"),
    (b"[other]\nmode = on\n[policy]\n#mode = contain",
     b"[other]\nmode = on\n[policy]\n#mode = contain\n[policy]\nmode = observe\n"),
    ("[policy]\n\u3000mode\xa0= contain\n".encode(), b"[policy]\nmode = observe\n"),
])
def test_mode_changes_one_line_of_an_existing_config(tmp_path, before, after):
    config = tmp_path / "etc/accelward.conf"
    config.parent.mkdir()
    config.write_bytes(before)
    assert stage("install", tmp_path).returncode == 0
    assert config.read_bytes() == before
    assert run(tmp_path / "usr/lib/accelward/setup", "restart", f"DESTDIR={tmp_path}",
               "MODE=observe").returncode == 0
    assert config.read_bytes() == after


@pytest.mark.parametrize("setting, message", [
    ("MODE=watch", "MODE is observe or contain, not 'watch'"),
    ("PREFIX=opt", "PREFIX must be a full path"),
    ("PREFIX=/opt/a b", "PREFIX must be a full path"),
])
def test_a_bad_setting_installs_nothing(tmp_path, setting, message):
    done = stage("install", tmp_path, setting)
    assert done.returncode and message in done.stdout
    assert files(tmp_path) == set()
