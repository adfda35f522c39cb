"""Nothing in the programs depends on the order in which their objects are linked.

That order matters only through constructors, sections that the linker gathers into a list, and a
name that two members of the archive define.
"""
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
PLAIN = re.compile(r"\.(text|data|bss|rodata|rela|debug|eh_frame|comment|note|group|symtab|"
                   r"(sh)?strtab)")


def output(*command):
    return subprocess.run(command, cwd=ROOT, check=True, text=True, stdout=subprocess.PIPE,
                          env={"PATH": os.environ["PATH"]}).stdout


@pytest.fixture(scope="module")
def objects():
    output("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", "all")
    return [BUILD / "obj" / path.relative_to(ROOT).with_suffix(".o")
            for path in ROOT.glob("daemon/**/*.c")]


def test_no_object_has_a_constructor_or_a_section_of_its_own(objects):
    sections = set(re.findall(r"^ +\[ *[1-9]\d*\] (\S+)", output("readelf", "-SW", *objects), re.M))
    assert ".text.core_tick" in sections
    assert [name for name in sections if not PLAIN.match(name)] == []


@pytest.mark.parametrize("other_program", ["accelwardd", "accelwardctl"])
def test_no_name_is_defined_twice(objects, other_program):
    names = Counter(output("nm", "-g", "--defined-only", "-j",
                           *(path for path in objects if other_program not in path.parts)).split())
    assert names["main"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_the_order_can_be_reversed():
    def linked(*settings):
        commands = output("make", "-nB", *settings, "build/accelwardd").splitlines()
        return [re.findall(r"\S+\.o\b", line) for line in commands
                if " qcs " in line or "-o build/accelwardd" in line]

    assert len(linked()) == 2 and all(linked())
    assert linked("LINK_ORDER=reverse") == [each[::-1] for each in linked()]
