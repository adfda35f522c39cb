"""Programs, locks and the download cache on the machine that runs the tests."""
import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("BUILD", "build")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "accelward"
UNUSED_LIFETIME_S = 3 * 24 * 3600
TRIPLETS = {"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}
NATIVE = {"x86_64": "amd64", "aarch64": "arm64"}.get(os.uname().machine, "")

# What a make that started us exports would steer the makes that we start.
_MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "ARCH", "KDIR", "CROSS_COMPILE", "BUILD")


class RigError(Exception):
    """The rig could not do its own job, as opposed to the product failing a test."""

    def __init__(self, what: str, output: str = ""):
        super().__init__(f"{what}\n{output[-8000:]}".rstrip())
        self.output = output or what


def progress(text: str) -> None:
    print(f"  ... {text}", file=sys.__stderr__, flush=True)


def run(*command: object, cwd: Path = ROOT) -> str:
    """Return a program's output, or raise it as the error."""
    words = [str(word) for word in command]
    env = {name: value for name, value in os.environ.items() if name not in _MAKE_VARIABLES}
    # Without the folder's name in ccache's key, checkouts share their objects.
    env.update(PATH=env.get("PATH", "") + ":/usr/sbin:/sbin", LC_ALL="C", CCACHE_NOHASHDIR="1")
    done = subprocess.run(words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace")
    if done.returncode:
        raise RigError(f"{' '.join(words)} failed:", done.stdout + done.stderr)
    return done.stdout


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(path.name + ".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def digest(*parts: str | Path) -> str:
    """A name for these texts, and for the contents of these files and folders."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            total.update(part.encode() + b"\0")
            continue
        for path in sorted(part.rglob("*")) if part.is_dir() else [part]:
            if path.is_file():
                total.update(path.name.encode() + b"\0" + path.read_bytes())
    return total.hexdigest()[:16]


def _prune() -> None:
    for stamp in CACHE.glob("built/*/.complete"):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - stamp.stat().st_mtime > UNUSED_LIFETIME_S:
                stamp.unlink()
                shutil.rmtree(stamp.parent)


def cached(name: str, what: str, fill: Callable[[Path], None]) -> Path:
    """Return a folder of the cache, which one checkout fills while the others wait."""
    folder = CACHE / name
    with locked(folder):
        if not (folder / ".complete").exists():
            progress(what)
            _prune()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
        (folder / ".complete").touch()
    return folder
