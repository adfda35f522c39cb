"""What a guest boots from, and the snapshots that save each scenario a boot."""
import functools
import shutil
import tempfile
from pathlib import Path

from . import build, debian, mailbox
from .host import TRIPLETS, RigError, cached, digest, run
from .kernel import Kernel
from .qemu import Machine, Qemu, hardware

BOOT_TIMEOUT_S = 600
_DISK_MODULES = ["virtio_pci", "virtio_blk", "crc32c_generic", "ext4"]
_FOLDERS = "bin dev etc mnt proc rig/exits rig/modules run sbin sys tmp usr/bin usr/sbin var/lib"
_PASSWD = "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"


def _add_libraries(arch: str, root: Path) -> None:
    sysroot, folder = debian.sysroot(arch), root / "lib" / TRIPLETS[arch]
    folder.mkdir(parents=True)
    for top in ("lib", "usr/lib"):
        for library in (sysroot / top / TRIPLETS[arch]).glob("*.so.*"):
            shutil.copy(library, folder, follow_symlinks=False)
    [loader] = folder.glob("ld-linux*")
    (root / "lib" / loader.name).symlink_to(f"{folder.name}/{loader.name}")
    (root / "lib64").symlink_to("lib")


@functools.cache
def _initramfs(kernel: Kernel, disk: bool, systemd: bool) -> Path:
    """It holds nothing of the product, so a change to that leaves the snapshots good."""
    sources = build.GUEST_SOURCES
    files = {"init": sources / "init", "bin/busybox": debian.sysroot(kernel.arch) / "bin/busybox"}
    for name in ("agent", "workload"):
        files[f"rig/{name}"] = build.program(kernel.arch, sources / f"{name}.c", "-static")
    modules = kernel.load_order(_DISK_MODULES if disk or systemd else [])
    for number, module in enumerate([build.standin(kernel), *modules]):
        files[f"rig/modules/{number:02}-{module.name}"] = module
    if systemd:
        files["rig/rig.service"] = sources / "rig.service"

    def fill(folder: Path) -> None:
        root = folder / "root"
        for name in _FOLDERS.split():
            (root / name).mkdir(parents=True)
        (root / "tmp").chmod(0o1777)
        (root / "etc/passwd").write_text(_PASSWD)
        for name, source in files.items():
            shutil.copy(source, root / name)
        if not systemd:
            _add_libraries(kernel.arch, root)
        run("sh", "-c", "chmod -R a+rX . && find . | cpio -oH newc -R 0:0 >../initramfs", cwd=root)
        shutil.rmtree(root)

    key = digest(Path(__file__), *files, *files.values())
    return cached(f"built/initramfs-{key}", "packing a guest", fill) / "initramfs"


def _root(kernel: Kernel, machine: Machine) -> Path:
    return debian.systemd_root(builds_for=kernel.release if machine.builder else "",
                               containers=machine.containers)


def _make_disk(kernel: Kernel, machine: Machine, path: Path) -> None:
    if machine.systemd:
        run("cp", "--sparse=always", _root(kernel, machine), path)
    elif machine.disk:
        run("mke2fs", "-q", "-t", "ext4", "-m", "0", path, "128M")


def _files(machine: Machine, initramfs: Path, folder: Path, private: bool) -> list[str]:
    share, snapshot = ("off", "on") if private else ("on", "off")
    words = ["-initrd", str(initramfs), "-object",
             f"memory-backend-file,id=ram,size={machine.memory_mib}M,share={share},"
             f"mem-path={folder}/ram"]
    if machine.disk or machine.systemd:
        words += ["-drive", f"id=disk,if=none,format=raw,cache=unsafe,snapshot={snapshot},"
                            f"file={folder}/disk"]
    return words


def await_agent(qemu: Qemu) -> None:
    def check() -> None:
        qemu.poll()
        if "Kernel panic" in qemu.console[start:]:
            raise RigError(f"the guest did not boot:\n{qemu.console[-4000:]}")

    start = len(qemu.console)
    qemu.mailbox.withdraw()
    qemu.mailbox.ask(mailbox.READ, "/dev/null", check, BOOT_TIMEOUT_S)


def _run(arguments: list[str], scratch: Path, timeout: int, state: Path | None = None) -> Qemu:
    qemu = Qemu(arguments + (["-incoming", "defer"] if state else []), scratch, timeout)
    try:
        if state:
            qemu.restore(state)
        qemu.qmp("cont")
        await_agent(qemu)
    except BaseException:
        qemu.close()
        raise
    return qemu


@functools.cache
def _qemu_version(program: str) -> str:
    return run(program, "--version")


def start(kernel: Kernel, machine: Machine, scratch: Path) -> Qemu:
    """A running guest whose agent answers."""
    base = hardware(kernel, machine)
    initramfs = _initramfs(kernel, machine.disk, machine.systemd)

    def boot(folder: Path, work: Path) -> Qemu:
        _make_disk(kernel, machine, folder / "disk")
        return _run(base + _files(machine, initramfs, folder, False), work, machine.timeout)

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as work:
            qemu = boot(folder, Path(work))
            try:
                qemu.save(folder / "state")
            finally:
                qemu.close()

    # Added devices may not be able to save their state.
    if machine.fresh or machine.qemu:
        return boot(scratch, scratch)
    key = digest(*base, str(initramfs), _qemu_version(base[0]), kernel.key,
                 str(_root(kernel, machine)) if machine.systemd else "")
    folder = cached(f"built/snapshot-{key}", "booting a guest", fill)
    return _run(base + _files(machine, initramfs, folder, True), scratch, machine.timeout,
                folder / "state")
