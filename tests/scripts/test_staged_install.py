"""`make install` into a DESTDIR. tests/vm/test_systemd.py installs on a whole machine."""
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = os.environ.get("BUILD", "build")


def make(target, destdir, *variables):
    return subprocess.run(["make", "-s", target, f"BUILD={BUILD}", f"DESTDIR={destdir}",
                           f"KDIR={destdir}/no-headers", *variables], cwd=ROOT, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_prefix_moves_the_programs_and_uninstall_finds_them(tmp_path):
    done = make("install", tmp_path, "PREFIX=/opt/aw")
    assert done.returncode == 0, done.stdout
    assert {"opt/aw/sbin/accelwardd", "opt/aw/bin/accelwardctl"} <= files(tmp_path)
    unit = (tmp_path / "usr/local/lib/systemd/system/accelward.service").read_text()
    assert "\nExecStart=/opt/aw/sbin/accelwardd\n" in unit
    assert make("uninstall", tmp_path, "PREFIX=/opt/aw").returncode == 0
    assert files(tmp_path) == set()


@pytest.mark.parametrize("before, after", [
    (b"[policy]\nmode = contain\n", b"[policy]\nmode = observe\n"),
    (b"\xef\xbb\xbf[Policy] ; ours\r\n\tMODE=Contain # yes\r\n",
     b"\xef\xbb\xbf[Policy] ; ours\r\nmode = observe\r\n"),
    (b"[other]\nmode = on\n[policy]\n#mode = contain",
     b"[other]\nmode = on\n[policy]\n#mode = contain\n[policy]\nmode = observe\n"),
])
def test_mode_changes_one_line_of_an_existing_config(tmp_path, before, after):
    config = tmp_path / "etc/accelward.conf"
    config.parent.mkdir()
    config.write_bytes(before)
    assert make("install", tmp_path).returncode == 0
    assert config.read_bytes() == before
    assert make("install", tmp_path, "MODE=observe").returncode == 0
    assert config.read_bytes() == after


def test_an_unknown_mode_installs_nothing(tmp_path):
    done = make("install", tmp_path, "MODE=watch")
    assert done.returncode and "MODE is observe or contain, not 'watch'" in done.stdout
    assert files(tmp_path) == set()
