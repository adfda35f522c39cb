"""The kernel that a guest boots: Debian's, or any other by path."""
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from . import debian
from .host import NATIVE, cached, digest


@dataclass(frozen=True)
class Kernel:
    arch: str
    image: Path
    headers: Path
    modules: Path

    @property
    def release(self) -> str:
        text = (self.headers / "include/generated/utsrelease.h").read_text()
        return text.split('"')[1]

    @property
    def key(self) -> str:
        """Names the folder for what is built against this kernel."""
        place = digest(str(self.headers), str(self.image.stat().st_mtime))[:6]
        return f"{self.arch}-{self.release}-{place}"

    def load_order(self, names: list[str]) -> list[Path]:
        """The files of these modules, each after those it needs. Built-in ones have none."""
        order: list[Path] = []
        for name in names:
            path = _module_files(self.modules).get(name.replace("-", "_"))
            if path:
                needs = re.search(rb"\0depends=([^\0]*)", path.read_bytes())
                order += self.load_order(needs[1].decode().split(",") if needs else [])
                order.append(path)
        return list(dict.fromkeys(order))


@functools.cache
def _module_files(folder: Path) -> dict[str, Path]:
    return {path.stem.replace("-", "_"): path for path in folder.rglob("*.ko")}


def from_debian(arch: str) -> Kernel:
    def fill(folder: Path) -> None:
        image = debian.dependency(arch, f"linux-image-{arch}", r"linux-image-\S+")
        headers = image.replace("image", "headers")
        common = debian.dependency(arch, headers, r"linux-headers-\S+-common")
        kbuild = debian.dependency(arch, headers, r"linux-kbuild-\S+")
        debian.unpack(arch, [image, headers, common], folder)
        debian.unpack(NATIVE, [kbuild], folder)
        source = folder / "usr/src"
        (source / headers / "Makefile").write_text(f"include {source / common}/Makefile\n")

    folder = cached(f"kernel-{arch}", f"fetching Debian's {arch} kernel", fill)
    [image] = folder.glob("boot/vmlinuz-*")
    release = image.name.removeprefix("vmlinuz-")
    return Kernel(arch, image, folder / f"usr/src/linux-headers-{release}",
                  folder / f"lib/modules/{release}")


def from_path(arch: str, image: Path, headers: Path) -> Kernel:
    """A kernel's own modules, if it has any, are looked for in its build tree."""
    return Kernel(arch, image.resolve(), headers.resolve(), headers.resolve())
