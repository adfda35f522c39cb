"""Debian's libcurl for a guest, which the product loads to speak to an inference server."""
import re
import shutil
import tarfile
from pathlib import Path

from rig import debian
from rig.host import TRIPLETS, cached, run


def _archive(arch: str) -> Path:
    """libcurl and all that it loads, but for what the busybox guest has already."""
    def find(root: Path, name: str) -> Path | None:
        paths = (root / top / TRIPLETS[arch] / name for top in ("lib", "usr/lib"))
        return next((path for path in paths if path.exists()), None)

    def fill(folder: Path) -> None:
        root, wanted, seen = folder / "root", ["libcurl.so.4"], set()
        debian.unpack(arch, debian.with_dependencies(arch, ["libcurl4"]), root)
        with tarfile.open(folder / "curl.tar", "w", dereference=True) as archive:
            while wanted:
                name = wanted.pop()
                if name in seen or find(debian.sysroot(arch), name):
                    continue
                seen.add(name)
                library = find(root, name)
                archive.add(library, name)
                wanted += re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-dW", library))
        shutil.rmtree(root)

    return cached(f"curl-{arch}", f"fetching libcurl for {arch}", fill) / "curl.tar"


def install_curl(vm) -> None:
    """Also brings loopback up. The busybox guest needs it again after each boot."""
    vm.put("/tmp/curl.tar", _archive(vm.arch))
    vm.sh(f"tar -xf /tmp/curl.tar -C /lib/{TRIPLETS[vm.arch]} && rm /tmp/curl.tar")
    if not vm.machine.systemd:
        vm.sh("ip link set lo up")
