"""accelwardd in a guest: run by hand, or as the installed service."""
import json
import re
import signal
import tempfile
from pathlib import Path

from . import build
from .host import ROOT, run
from .shell import PATIENCE_S, Process

CONFIG = "/etc/accelward.conf"
_LOG = "/rig/accelwardd.log"
_CHECKOUT = "CHANGELOG.md Kbuild LICENSE Makefile docs include kmod mk packaging scripts".split()


class Daemon:
    def __init__(self, vm):
        self.vm = vm
        self._process: Process | None = None
        self._earlier_log = ""
        self._signalled = False

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return bool(self._process and self._process.alive)

    @property
    def log(self) -> str:
        """All that it has logged in this scenario."""
        return self._earlier_log + self.vm.read(_LOG, missing="")

    def keep_log(self) -> None:
        self._earlier_log = self.log + "\n"
        self.vm.put(_LOG, "")

    def forget(self) -> None:
        self._process = None

    def wait_log(self, pattern: str, timeout: float = PATIENCE_S) -> re.Match:
        __tracebackhide__ = True
        return self.vm.wait(lambda: re.search(pattern, self.log), f"/{pattern}/ in the log",
                            timeout)

    def start(self, config: str | bytes = "", env: str = "") -> None:
        """Returns once it is ready. Without a config, the file that is there stays."""
        self.vm.install("accelwardd", "accelwardctl")
        if config:
            self.vm.put(CONFIG, config)
        before = len(self.log)
        self._signalled = False
        self._process = self.vm.spawn(f"{env} exec accelwardd >>{_LOG} 2>&1")
        self.vm.wait(lambda: re.search(r"\bready\b", self.log[before:]) or not self.alive,
                     "the daemon to be ready")
        self.check_no_crash()

    def signal(self, number: int) -> None:
        self._signalled |= number not in (signal.SIGHUP, signal.SIGSTOP, signal.SIGCONT)
        self._process.signal(number)

    def reload(self, config: str | bytes) -> None:
        self.vm.put(CONFIG, config)
        self.signal(signal.SIGHUP)

    def stop(self) -> None:
        self.signal(signal.SIGTERM)
        if status := self._process.wait():
            raise AssertionError(f"the daemon stopped with status {status}")

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self._process.wait()

    def check_no_crash(self) -> None:
        if self._process and not self._signalled and not self.alive:
            raise AssertionError(f"the daemon ended with status {self._process.returncode}")


class Service(Daemon):
    """The same, through systemd."""

    def show(self, name: str) -> str:
        return self.vm.sh(f"systemctl show --value -p {name} accelward")

    @property
    def pid(self) -> int:
        return int(self.show("MainPID"))

    @property
    def alive(self) -> bool:
        return self.show("ActiveState") == "active"

    @property
    def log(self) -> str:
        return self.vm.sh("journalctl -q -o short-monotonic -u accelward")

    def keep_log(self) -> None:
        """The journal is on disk."""

    def journal(self, match: str = "SYSLOG_IDENTIFIER=accelward") -> list[dict]:
        entries = self.vm.sh(f"journalctl -q --all -o json {match}")
        return [json.loads(line) for line in entries.splitlines()]

    def copy_checkout(self, module: bool = True) -> str:
        """A checkout that is already built, since the guest has no compiler. Returns its path."""
        with tempfile.TemporaryDirectory() as name:
            tree = Path(name)
            run("cp", "-r", *_CHECKOUT, *ROOT.glob("README*.md"), tree, cwd=ROOT)
            built = [build.product(self.vm.arch, name) for name in ("accelwardd", "accelwardctl")]
            (tree / "build").mkdir()
            run("cp", *built, *([build.module(self.vm.kernel)] if module else []), tree / "build")
            run("touch", tree / "build/libaccelward.a")
            run("touch", *(tree / "build" / program.name for program in built))
            run("cp", "-r", build.make(self.vm.arch, "man") / "man", tree / "build")
            run("tar", "-cf", "all.tar", *(path.name for path in tree.iterdir()), cwd=tree)
            self.vm.put("/root/all.tar", tree / "all.tar")
        self.vm.sh("mkdir -p /root/accelward && tar -xf /root/all.tar -C /root/accelward")
        return "/root/accelward"

    def install(self, variables: str = "", module: bool = True) -> str:
        """Run `make install`, which starts the service, and return what it printed."""
        self.vm.assume_installed()
        return self.vm.sh(f"make -s -C {self.copy_checkout(module)} install {variables} 2>&1",
                          timeout=3 * PATIENCE_S)

    def install_staged(self, variables: str = "", module: bool = True) -> str:
        """The same in half the time: the files are gathered on the host, as for a tarball."""
        self.vm.assume_installed()
        if not self.vm.exists("/root/usr"):
            with tempfile.TemporaryDirectory() as tree:
                run("cp", *(build.product(self.vm.arch, name)
                            for name in ("accelwardd", "accelwardctl")), tree)
                run("env", f"BUILD={build.make(self.vm.arch, 'man')}", "VERSION=0",
                    "scripts/payload", f"{tree}/usr", tree)
                run("tar", "-cf", "usr.tar", "--exclude=kmod", "--exclude=docs", "usr", cwd=tree)
                self.vm.put("/root/usr.tar", Path(tree) / "usr.tar")
            self.vm.sh("tar -xf /root/usr.tar -C /root")
        if module:
            self.vm.put("/root/accelward.ko", build.module(self.vm.kernel))
            variables += " /root/accelward.ko"
        return self.vm.sh(f"/root/usr/lib/accelward/setup install {variables} 2>&1",
                          timeout=3 * PATIENCE_S)

    def start(self, config: str | bytes = "") -> None:
        if config:
            self.vm.put(CONFIG, config)
        if self.show("LoadState") == "loaded":
            self.vm.sh("systemctl start accelward")
        else:
            self.install_staged()

    def signal(self, number: int) -> None:
        self.vm.sh(f"systemctl kill --kill-who=main -s {int(number)} accelward")

    def reload(self, config: str | bytes) -> None:
        self.vm.put(CONFIG, config)
        self.vm.sh("systemctl reload accelward")

    def stop(self) -> None:
        self.vm.sh("systemctl stop accelward")

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
