"""scripts/layers, on a small tree that breaks each rule in turn."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def function(name, result, head=""):
    return f"{head}\nlong {name}(void);\nlong {name}(void) {{ return {result}; }}\n"


def circle(size):
    return {f"core/f{i}.c": function(f"f{i}", f"f{(i + 1) % size}()",
                                     f"long f{(i + 1) % size}(void);") for i in range(size)}


FILES = {
    "base/base.h": '#include "base/time.h"\n',
    "base/time.h": "long now(void);\nlong one(void);\n",
    "base/inner.h": "struct inner { int n; };\n",
    "base/time.c": function("now", "time(0)", "#include <time.h>") + function("one", "1"),
    "output/output.h": "",
    "output/show.c": function("show", "1"),
    "service/service.h": "",
}


@pytest.mark.parametrize("files, complaint", [
    ({"core/a.c": function("a", "one()", '#include "base/time.h"')}, ""),
    ({"core/a.c": function("a", "now()", '#include "base/time.h"')},
     "daemon/core/ is pure, but reaches time()"),
    ({"core/a.h": '#include "output/output.h"'}, "daemon/core/a.h:1: core may not use output"),
    ({"core/a.h": '#include "../output/output.h"'}, "daemon/core/a.h:1: core may not use output"),
    ({"core/card/a.h": '#include "core/repair/b.h"', "core/repair/b.h": ""},
     "daemon/core/card/a.h:1: core/card may not use core/repair"),
    ({"accelwardctl/a.h": '#include "service/service.h"'},
     "daemon/accelwardctl/a.h:1: accelwardctl may not use service"),
    ({"core/a.h": '#include "base/inner.h"'},
     "daemon/core/a.h:1: base does not offer base/inner.h"),
    ({"core/a.c": function("a", "show()", "long show(void);")},
     "daemon/core/a.c may not call daemon/output/show.c"),
    ({"core/a.h": "enum inner { A };"},
     "the type inner is defined more than once: base/inner.h core/a.h"),
    ({"misc/a.h": ""}, "daemon/misc has no place in the order of scripts/layers"),
    ({f"core/{i}.c": "" for i in range(16)}, "daemon/core has more than 15 .c files"),
    (circle(3), ""),
    (circle(4), "these call each other in a circle: core/f0.c core/f1.c core/f2.c core/f3.c"),
])
def test_a_broken_rule_is_named(tmp_path, files, complaint):
    for name, text in {**FILES, **files}.items():
        path = tmp_path / "daemon" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    shutil.copy(ROOT / "Makefile", tmp_path)
    done = subprocess.run([ROOT / "scripts/layers"], cwd=tmp_path, capture_output=True, text=True,
                          env={"PATH": os.environ["PATH"]})
    assert (done.stdout.strip(), done.returncode) == (complaint, bool(complaint)), done.stderr
