"""scripts/need on an RPM host, whose rpm, dnf, yum and sudo are stand-ins that log their words."""
import shutil

import pytest

from installing import ROOT, run


@pytest.mark.parametrize("managers, used", [(["yum"], "yum"), (["yum", "dnf"], "dnf")])
def test_only_the_missing_packages_are_asked_for(tmp_path, managers, used):
    scripts = {"rpm": 'case "$*" in *jansson*|*kernel*) exit 1;; esac', "sudo": '"$@"',
               "uname": "echo 3.10.0", **{name: f'echo {name} "$@"' for name in managers}}
    for name, text in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "id").symlink_to(shutil.which("id"))
    done = run(ROOT / "scripts/need", "build", "headers", env={"PATH": str(tmp_path)})
    assert done.stdout.splitlines()[-1] == f"{used} -y install jansson-devel kernel-devel-3.10.0"
