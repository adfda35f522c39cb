"""Builds the module for each kernel, and runs the scenarios that depend on the kernel."""
import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rig import build, debug_kernel, kernel, release_kernel
from rig.host import BUILD, NATIVE, ROOT, TRIPLETS, RigError, run

RELEASES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie", "newest": "sid"}
# The module by itself, and each kind of fault as this kernel raises and words it.
SCENARIOS = [*sorted(ROOT.glob("tests/vm/test_module_*.py")), ROOT / "tests/vm/test_faults.py"]
WARNING = re.compile(r"^(?:\S+: warning: |WARNING: ).*", re.MULTILINE)


def fetch(name: str, options: argparse.Namespace) -> kernel.Kernel:
    if options.kernel:
        return kernel.from_path(options.arch, options.kernel, options.kdir)
    if name == "debug":
        return debug_kernel.build()
    return release_kernel.from_release(options.arch, RELEASES[name])


def build_without_warnings(target: kernel.Kernel) -> None:
    tree = BUILD / "vm" / target.key
    shutil.rmtree(tree, ignore_errors=True)
    cross = [] if target.arch == NATIVE else [f"ARCH={target.arch.replace('amd64', 'x86_64')}",
                                              f"CROSS_COMPILE={TRIPLETS[target.arch]}-"]
    # Kbuild tries its compiler options before a makefile's own PATH counts.
    path = f"PATH={target.headers.parents[1] / 'bin'}:{os.environ['PATH']}"
    output = run("sh", "-c", '"$@" 2>&1', "sh", "env", path, "make", "module", f"BUILD={tree}",
                 *cross, f"KDIR={target.headers}",
                 f"MODULE_CC={' '.join(build.compiler(target.arch))}")
    if WARNING.search(output):
        raise RigError("the module builds with warnings:", output)


def try_kernel(name: str, options: argparse.Namespace, more: list[str]) -> tuple[bool, str]:
    try:
        target = fetch(name, options)
        print(f"== {target.release} on {target.arch}", flush=True)
        build_without_warnings(target)
    except RigError as error:
        print(error, flush=True)
        return False, f"{name}: FAILED to build"
    if options.build_only:
        return True, f"{target.release}: builds without warnings"
    status = subprocess.run([sys.executable, "-m", "pytest", "-q", "-rfEs", *SCENARIOS, *more,
                             f"--arch={target.arch}", f"--kernel={target.image}",
                             f"--kdir={target.headers}"], cwd=ROOT).returncode
    return not status, f"{target.release}: scenarios {'FAILED' if status else 'pass'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(RELEASES)}, debug")
    parser.add_argument("--arch", choices=TRIPLETS, default=NATIVE)
    parser.add_argument("--kernel", type=Path, help="a kernel image, in place of the names")
    parser.add_argument("--kdir", type=Path, help="that kernel's build tree")
    parser.add_argument("--build-only", action="store_true")
    parser.add_argument("-k", dest="pattern", default="", help="only scenarios that match")
    options, for_pytest = parser.parse_known_args()
    for_pytest += ["-k", options.pattern]
    if unknown := set(options.names) - {*RELEASES, "debug"}:
        parser.error(f"{', '.join(sorted(unknown))} is not one of {', '.join(RELEASES)}, debug")
    names = [str(options.kernel)] if options.kernel else options.names or RELEASES
    results = [try_kernel(name, options, for_pytest) for name in names]
    print("\n".join(line for _, line in results))
    return not all(passed for passed, _ in results)


if __name__ == "__main__":
    sys.exit(main())
