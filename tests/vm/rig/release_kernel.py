"""The kernel of any Debian release, with the compiler that its users would build a module with."""
import os
import re
from pathlib import Path

from . import debian
from .host import NATIVE, TRIPLETS, cached, run
from .kernel import Kernel, from_debian, from_path

_TOOL_FOLDERS = ("usr/bin", "usr/lib/gcc*", "usr/libexec/gcc*", "usr/lib/linux-kbuild-*")


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with open(path, "rb") as file:
        head = file.read(4096)
    return head.startswith(b"\x7fELF") and b"/ld-linux" in head


def _relocate(root: Path) -> None:
    """Have that release's programs run on its own C library, where they were unpacked."""
    folders = [root / top / TRIPLETS[NATIVE] for top in ("usr/lib", "lib")]
    loader = next(path for folder in folders for path in folder.glob("ld-linux*"))
    for pattern in _TOOL_FOLDERS:
        for path in filter(_is_program, root.glob(f"{pattern}/**/*")):
            run("patchelf", "--set-interpreter", loader, path)
            run("patchelf", "--force-rpath", "--set-rpath", ":".join(map(str, folders)), path)


def _add_tools(arch: str, release: str, kbuild: str, headers: Path, root: Path) -> Path:
    """Returns the folder that has to lead the PATH."""
    version = re.search(r"^CONFIG_GCC_VERSION=(\d+)\d{4}$", (headers / ".config").read_text(),
                        re.MULTILINE)[1]
    compiler = f"gcc-{version}" + ("" if arch == NATIVE else f"-{TRIPLETS[arch]}".replace("_", "-"))
    debian.unpack(NATIVE, debian.with_dependencies(NATIVE, [kbuild, compiler], release), root,
                  release)
    _relocate(root)
    programs = root / "usr/bin"
    for name in [f"{TRIPLETS[arch]}-gcc"] + ["gcc"] * (arch == NATIVE):
        if not (programs / name).exists():
            (programs / name).symlink_to(f"{TRIPLETS[arch]}-gcc-{version}")
    return programs


def from_release(arch: str, release: str) -> Kernel:
    """A release is a code name. That of sid stays in the cache as it was first fetched."""
    def fill(root: Path) -> None:
        image = debian.dependency(arch, f"linux-image-{arch}", r"linux-image-\S+", release)
        name = image.removeprefix("linux-image-")
        # Newer releases split the image into several packages, all named after it.
        own = [package for package in debian.with_dependencies(arch, [image], release)
               if package.endswith(name)]
        common, kbuild = (debian.dependency(arch, f"linux-headers-{name}", pattern, release)
                          for pattern in (r"linux-headers-\S+-common", r"linux-kbuild-\S+"))
        debian.unpack(arch, [*own, f"linux-headers-{name}", common], root, release)
        headers = root / f"usr/src/linux-headers-{name}"
        programs = _add_tools(arch, release, kbuild, headers, root)
        makefile = (headers / "Makefile").read_text().replace("/usr/src/", f"{root}/usr/src/")
        (headers / "Makefile").write_text(f"export PATH := {programs}:$(PATH)\n{makefile}")

    if release == debian.suite():
        return from_debian(arch)
    root = cached(f"kernel-{arch}-{release}", f"fetching the {arch} kernel of Debian {release}",
                  fill)
    [image] = [*root.glob("boot/vmlinuz-*")] or root.glob("usr/lib/modules/*/vmlinuz")
    [headers] = root.glob(f"usr/src/linux-headers-*-{arch}")
    return from_path(arch, image, headers)
