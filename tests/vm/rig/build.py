"""Builds what runs in a guest, each part when a scenario first needs it."""
import functools
import os
import shutil
from pathlib import Path

from . import debian
from .host import BUILD, NATIVE, ROOT, TRIPLETS, cached, digest, locked, run
from .kernel import Kernel

GUEST_SOURCES = ROOT / "tests/vm/guest"
STANDIN_SOURCES = ROOT / "tests/vm/standin"
MODULE_SOURCES = [ROOT / name for name in ("Kbuild", "Makefile", "include", "kmod", "mk/module.mk")]
_KERNEL_ARCH = {"amd64": "x86_64", "arm64": "arm64"}
_JOBS = f"-j{os.environ.get('JOBS', 1)}"


def compiler(arch: str) -> list[str]:
    name = "gcc" if arch == NATIVE else f"{TRIPLETS[arch]}-gcc"
    return ["ccache", name] if shutil.which("ccache") else [name]


def _kbuild_options(kernel: Kernel) -> list[str]:
    if kernel.arch == NATIVE:
        return []
    return [f"ARCH={_KERNEL_ARCH[kernel.arch]}", f"CROSS_COMPILE={TRIPLETS[kernel.arch]}-"]


@functools.cache
def program(arch: str, source: Path, *flags: str) -> Path:
    """Compile one C file for a guest: a program, or with -shared a library."""
    def fill(folder: Path) -> None:
        run(*compiler(arch), "-O2", "-s", "-Wall", "-Werror", "-D_GNU_SOURCE", source, *flags,
            "-o", folder / source.stem)

    key = digest(arch, source, *flags, *sorted(source.parent.glob("*.h")),
                 STANDIN_SOURCES / "uapi.h")
    return cached(f"built/{source.stem}-{key}", f"building {source.name}", fill) / source.stem


def standin_in(folder: Path, kernel: Kernel, *options: str) -> None:
    shutil.copytree(STANDIN_SOURCES, folder, dirs_exist_ok=True)
    run("make", _JOBS, "-C", kernel.headers, f"M={folder}", *_kbuild_options(kernel), *options,
        "modules")


@functools.cache
def standin(kernel: Kernel) -> Path:
    key = digest(kernel.key, STANDIN_SOURCES)
    return cached(f"built/standin-{key}", "building the stand-in driver",
                  lambda folder: standin_in(folder, kernel)) / "standin.ko"


@functools.cache
def module(kernel: Kernel) -> Path:
    """Checkouts with the same sources share one build."""
    def fill(folder: Path) -> None:
        tree = BUILD / "vm" / kernel.key
        run("make", _JOBS, "module", f"BUILD={tree}", f"KDIR={kernel.headers}",
            f"MODULE_CC={' '.join(compiler(kernel.arch))}", *_kbuild_options(kernel))
        run(f"{TRIPLETS[kernel.arch]}-strip", "--strip-debug", "-o", folder / "accelward.ko",
            tree / "accelward.ko")

    key = digest(kernel.key, *MODULE_SOURCES)
    return cached(f"built/module-{key}", "building the module", fill) / "accelward.ko"


def make(arch: str, *targets: str, version: str = "") -> Path:
    """Make these files of the build folder for an architecture, and return that folder."""
    folder, options = BUILD, [f"CC={' '.join(compiler(arch))}"]
    options += [f"VERSION={version}"] * bool(version)
    if arch != NATIVE:
        folder, root = BUILD / "vm" / arch, debian.sysroot(arch)
        libraries = [root / top / TRIPLETS[arch] for top in ("lib", "usr/lib")]
        options += [f"AR={TRIPLETS[arch]}-ar", f"CPPFLAGS=-isystem {root}/usr/include",
                    f"LDFLAGS=-L{libraries[1]} -Wl,-rpath-link={libraries[0]}:{libraries[1]}"]
    relative = os.path.relpath(folder, ROOT)
    with locked(folder / "product"):
        run("make", _JOBS, f"BUILD={relative}", *options,
            *(f"{relative}/{target}" for target in targets))
    return folder


@functools.cache
def product(arch: str, name: str) -> Path:
    """accelwardd or accelwardctl, without the debug data that would be slow to copy in."""
    built, stripped = make(arch, name) / name, BUILD / "vm" / f"{name}-{arch}" / name
    with locked(stripped):
        if not stripped.exists() or stripped.stat().st_mtime < built.stat().st_mtime:
            run(f"{TRIPLETS[arch]}-strip", "--strip-debug", "-o", stripped, built)
    return stripped
