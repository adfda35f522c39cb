"""scripts/layers, on a small tree that breaks each rule in turn."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FILES = {
    "base/time.h": "long now(void);\nlong twice(long n);\n",
    "base/time.c": '#include <time.h>\n#include "base/time.h"\n'
                   "long now(void) { return time(0); }\nlong twice(long n) { return 2 * n; }\n",
    "host/pci/pci.h": "",
    "parse/line.c": "int line(void);\nint line(void) { return 1; }\n",
}


@pytest.mark.parametrize("include, call, complaint", [
    ("base/time.h", "twice(1)", ""),
    ("base/time.h", "now()", "daemon/core is pure, but reaches time()"),
    ("host/pci/pci.h", "1", "daemon/core/incident/correlate.c:1: core may not use host"),
    ("../host/pci.h", "1", "daemon/core/incident/correlate.c:1: core may not use host"),
])
def test_a_broken_rule_is_named(tmp_path, include, call, complaint):
    fold = f'#include "{include}"\nlong fold(void);\nlong fold(void) {{ return {call}; }}\n'
    for name, text in {**FILES, "core/incident/correlate.c": fold}.items():
        path = tmp_path / "daemon" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    shutil.copy(ROOT / "Makefile", tmp_path)
    done = subprocess.run([ROOT / "scripts/layers"], cwd=tmp_path, capture_output=True, text=True,
                          env={"PATH": os.environ["PATH"]})
    assert (done.stdout.strip(), done.returncode) == (complaint, bool(complaint)), done.stderr
