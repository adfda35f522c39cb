"""The kernel that a guest boots: Debian's, or any other by path."""
import functools
import lzma
import re
from dataclasses import dataclass, replace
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
                path = _unpacked(path) if path.suffix == ".xz" else path
                needs = re.search(rb"\0depends=([^\0]*)", path.read_bytes())
                order += self.load_order(needs[1].decode().split(",") if needs else [])
                order.append(path)
        return list(dict.fromkeys(order))


@functools.cache
def _module_files(folder: Path) -> dict[str, Path]:
    return {path.name.split(".")[0].replace("-", "_"): path for path in folder.rglob("*.ko*")
            if path.name.endswith((".ko", ".ko.xz"))}


def _unpacked(path: Path) -> Path:
    def fill(folder: Path) -> None:
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))

    return cached(f"built/ko-{digest(path)}", f"unpacking {path.name}", fill) / path.stem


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
    """Its own modules are looked for where a package puts them, or else in its build tree."""
    headers = headers.resolve()
    kernel = Kernel(arch, image.resolve(), headers, headers)
    places = [headers / f"{up}/lib/modules/{kernel.release}" for up in ("../..", "../../..")]
    return replace(kernel, modules=next((place.resolve() for place in places
                                         if (place / "kernel").is_dir()), headers))
