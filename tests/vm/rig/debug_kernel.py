"""A kernel built from Debian's source that checks memory, locks, leaks and sleeps."""
import os
from pathlib import Path

from . import debian
from .host import NATIVE, RigError, cached, digest, run
from .kernel import Kernel, from_path

CONFIG = Path(__file__).with_name("debug.config")


def _build(folder: Path) -> None:
    package = debian.dependency(NATIVE, "linux-source", r"linux-source-\S+")
    debian.unpack(NATIVE, [package], folder / "package")
    run("tar", "-xf", folder / f"package/usr/src/{package}.tar.xz", "--strip-components=1",
        "--exclude=Documentation/devicetree", "--exclude=drivers/gpu/drm/amd/include", cwd=folder)
    run("rm", "-r", folder / "package")
    # pciehp breaks its own lock order at any removal, and one report turns lockdep off for good.
    run("sed", "-i", "s/init_rwsem(&ctrl->reset_lock);/& lockdep_set_novalidate_class(\\&ctrl->"
        "reset_lock);/", "drivers/pci/hotplug/pciehp_hpc.c", cwd=folder)
    run("make", f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig", cwd=folder)
    chosen = (folder / ".config").read_text().splitlines()
    if missing := [line for line in CONFIG.read_text().splitlines()
                   if line.startswith("CONFIG_") and line not in chosen]:
        raise RigError(f"{package} does not take {', '.join(missing)}")
    run("make", f"-j{os.environ.get('JOBS', 1)}", "bzImage", "modules", cwd=folder)


def build() -> Kernel:
    if NATIVE != "amd64":
        raise RigError("the checking kernel is built on x86-64 only")
    folder = cached(f"kernel-debug-{digest(CONFIG)}",
                    "building a kernel with KASAN and lockdep (about 15 CPU-minutes)", _build)
    return from_path(NATIVE, folder / "arch/x86/boot/bzImage", folder)
