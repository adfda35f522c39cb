"""Debian packages of any architecture, unpacked into the cache and never installed."""
import os
import platform
import re
import tempfile
import time
from pathlib import Path

from .host import CACHE, RigError, cached, digest, locked, run

LISTS_LIFETIME_S = 3600
SYSROOT_PACKAGES = """busybox-static libc6 libcap2 libgcc-s1 libgcrypt20 libgpg-error0
    libjansson-dev libjansson4 liblz4-1 liblzma5 libstdc++6 libsystemd-dev libsystemd0
    libudev-dev libudev1 libzstd1""".split()
ROOT_PACKAGES = "systemd,systemd-sysv,udev,kmod,runc,make,procps,libjansson4,libstdc++6"
BUILDER_PACKAGES = "dkms,openssl,pciutils,rpm"
CONTAINER_PACKAGES = "containerd,dbus,docker.io,podman"
KDUMP_PACKAGES = "kdump-tools,makedumpfile,initramfs-tools,dracut-core,zstd"


def suite() -> str:
    return platform.freedesktop_os_release()["VERSION_CODENAME"]


def sources(release: str = "") -> list[str]:
    """For this machine's own release or another, so that its mirror is the one used."""
    targets = run("apt-get", "indextargets", "--no-release-info", "--format",
                  "$(REPO_URI) $(RELEASE) $(COMPONENT)", "Identifier: Packages")
    wanted = re.compile(rf"\S+ {suite()}(-updates|-security)? main")
    lines = sorted({f"deb {line}" for line in targets.splitlines() if wanted.fullmatch(line)})
    if not lines:
        raise RigError(f"apt has no source for Debian {suite()} main")
    if release:
        return [line.replace(f" {suite()} ", f" {release} ") for line in lines
                if f" {suite()} " in line]
    return lines


def _apt(arch: str, tool: str, *arguments: str, cwd: Path = CACHE, release: str = "") -> str:
    state = CACHE / "-".join(filter(None, ["apt", arch, release]))
    settings = {
        "APT::Architecture": arch, "APT::Architectures": arch, "Acquire::Languages": "none",
        "Acquire::Retries": 3, "Dir::State::Lists": state / "lists", "Dir::Cache": state,
        "Dir::State::status": os.devnull, "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "none",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    stamp = state / "updated"
    with locked(state):
        if not stamp.exists() or time.time() - stamp.stat().st_mtime > LISTS_LIFETIME_S:
            for folder in ("lists/partial", "none"):
                (state / folder).mkdir(parents=True, exist_ok=True)
            (state / "sources.list").write_text("\n".join(sources(release)) + "\n")
            run("apt-get", *options, "update", "--error-on=any")
            stamp.touch()
        return run(tool, *options, *arguments, cwd=cwd)


def dependency(arch: str, package: str, pattern: str, release: str = "") -> str:
    listing = _apt(arch, "apt-cache", "depends", package, release=release)
    match = re.search(rf"Depends: ({pattern})$", listing, re.MULTILINE)
    if not match:
        raise RigError(f"{package} depends on nothing like {pattern}")
    return match[1]


def with_dependencies(arch: str, packages: list[str], release: str = "") -> list[str]:
    plan = _apt(arch, "apt-get", "install", "--simulate", "--no-install-recommends", *packages,
                release=release)
    return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)


def unpack(arch: str, packages: list[str], folder: Path, release: str = "") -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as downloads:
        _apt(arch, "apt-get", "download", *packages, cwd=Path(downloads), release=release)
        for package in Path(downloads).glob("*.deb"):
            run("dpkg-deb", "-x", package, folder)


def sysroot(arch: str) -> Path:
    """Busybox and the libraries that the product links against."""
    def fill(folder: Path) -> None:
        unpack(arch, SYSROOT_PACKAGES, folder)
        for link in [path for path in folder.rglob("*") if path.is_symlink()]:
            target = link.readlink()
            if target.is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(folder / target.relative_to("/"), link.parent))

    return cached(f"sysroot-{arch}", f"fetching {arch} libraries", fill)


def systemd_root(builds_for: str = "", kdump: bool = False, containers: bool = False) -> Path:
    """A disk image of a small Debian with systemd, journald, udev and runc.

    Given a kernel's release, it also has that kernel's headers, a compiler, DKMS and rpm.
    With kdump, it has kdump-tools and both makers of an initramfs.
    With containers, it has Podman, Docker and containerd, whose services do not start at boot.
    """
    def fill(folder: Path) -> None:
        image = folder / "root.ext2"
        # The guest has no network, and its timers and terminals would only cost time.
        masked = "timers.target getty.target e2scrub_reap.service systemd-random-seed.service"
        engines = ("docker.service docker.socket containerd.service podman.service podman.socket "
                   "podman-restart.service podman-auto-update.service podman-auto-update.timer")
        off = [f'--customize-hook=chroot "$1" systemctl disable {engines}'] * containers
        run("mmdebstrap", "--variant=essential", f"--include={packages}",
            "--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/man/*",
            "--dpkgopt=path-exclude=/usr/share/locale/*",
            "--setup-hook=apt-config dump | grep -i '^Acquire::.*proxy' "
            '>"$1/etc/apt/apt.conf.d/proxy" || true',
            f'--customize-hook=chroot "$1" systemctl mask {masked}', *off,
            '--customize-hook=echo guest >"$1/etc/hostname"; rm -f "$1/etc/apt/sources.list"',
            suite(), image, *sources())
        run("resize2fs", "-f", image, "2G" if builds_for or containers else "1G")
        run("tune2fs", "-j", image)
        if containers:
            # For overlayfs. e2fsck fills the types in, and says so with status 1.
            run("tune2fs", "-O", "filetype", image)
            run("sh", "-c", 'e2fsck -fy "$0"; test $? -le 1', image)

    packages = ROOT_PACKAGES
    if builds_for:
        packages += f",{BUILDER_PACKAGES},linux-headers-{builds_for}"
    if kdump:
        packages += f",{KDUMP_PACKAGES}"
    if containers:
        packages += f",{CONTAINER_PACKAGES}"
    key = digest(packages, suite())
    return cached(f"root-{key}", "building a Debian root with systemd", fill) / "root.ext2"
