"""A running guest as any Linux machine: files, commands, waiting and resets."""
import errno
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import Callable, TypeVar

from . import image, mailbox
from .host import RigError
from .qemu import Qemu

# Only a failing scenario waits this long.
PATIENCE_S = float(os.environ.get("PATIENCE", 90))
T = TypeVar("T")


class Process:
    """A guest's process that the agent will reap."""

    def __init__(self, vm: "Shell", pid: int):
        self.vm, self.pid = vm, pid

    @property
    def returncode(self) -> int | None:
        """None while it runs; minus the signal's number if one ended it."""
        status = self.vm.read(f"/rig/exits/{self.pid}", missing="")
        return os.waitstatus_to_exitcode(int(status)) if status else None

    @property
    def alive(self) -> bool:
        return self.returncode is None

    def signal(self, number: int = signal.SIGTERM) -> None:
        self.vm.sh(f"kill -{int(number)} {self.pid}")

    def wait(self, timeout: float = PATIENCE_S) -> int:
        self.vm.wait(lambda: not self.alive, f"process {self.pid} to end", timeout)
        return self.returncode


class Shell:
    def __init__(self, qemu: Qemu):
        self.qemu = qemu
        self._resets = qemu.resets

    def _check_no_reset(self) -> None:
        self.qemu.poll()
        if self.qemu.resets != self._resets:
            raise AssertionError("the guest was reset")

    def _ask(self, operation: int, subject: str, timeout: float = PATIENCE_S, **request):
        self._check_no_reset()
        answer = self.qemu.mailbox.ask(operation, subject, self._check_no_reset, timeout, **request)
        if answer.number < 0 and (operation, answer.number) != (mailbox.RUN, -errno.ETIMEDOUT):
            raise OSError(-answer.number, os.strerror(-answer.number), subject)
        return answer

    def _follow_reset(self, timeout: float) -> None:
        self.wait(lambda: self.qemu.resets != self._resets or self.qemu.poll(), "a reset", timeout,
                  across_resets=True)
        image.await_agent(self.qemu)
        self._resets = self.qemu.resets

    def read_bytes(self, path: str, offset: int = 0, size: int | None = None) -> bytes:
        if size is not None:
            return self._ask(mailbox.READ, path, offset=offset, number=size).data
        data = self.read_bytes(path, offset, mailbox.CHUNK)
        return data + self.read_bytes(path, offset + len(data)) if len(data) == mailbox.CHUNK \
            else data

    def read(self, path: str, missing: str | None = None) -> str:
        """A file's text without its last newline."""
        try:
            return self.read_bytes(path).decode(errors="replace").removesuffix("\n")
        except FileNotFoundError:
            if missing is None:
                raise
            return missing

    def write(self, path: str, value: object, offset: int = 0) -> None:
        """One write() to a file that exists. A refusal is an OSError with the guest's errno."""
        data = value if isinstance(value, bytes) else str(value).encode()
        self._ask(mailbox.WRITE, path, offset=offset, payload=data)

    def put(self, path: str, content: str | bytes | Path, mode: int = 0o644) -> None:
        """Create a file, and its folder, from text or from a file of the host."""
        if isinstance(content, Path):
            content, mode = content.read_bytes(), content.stat().st_mode & 0o777 | 0o444
        data = content.encode() if isinstance(content, str) else content
        try:
            self._ask(mailbox.WRITE, path, number=mode)
        except FileNotFoundError:
            self.sh(f"mkdir -p {shlex.quote(os.path.dirname(path))}")
            self._ask(mailbox.WRITE, path, number=mode)
        for offset in range(0, len(data), mailbox.CHUNK):
            self.write(path, data[offset:offset + mailbox.CHUNK], offset)

    def exists(self, path: str) -> bool:
        try:
            self.read_bytes(path, size=0)
        except OSError as error:
            return error.errno not in (errno.ENOENT, errno.ENOTDIR)
        return True

    def run(self, command: str, user: str = "",
            timeout: float = PATIENCE_S) -> subprocess.CompletedProcess:
        if user:
            command = f"su -s /bin/sh {user} -c {shlex.quote(command)}"
        answer = self._ask(mailbox.RUN, command, timeout + PATIENCE_S, number=int(timeout * 1000))
        out, err = (part.decode(errors="replace")
                    for part in (answer.data[:answer.offset], answer.data[answer.offset:]))
        if answer.number < 0:
            raise AssertionError(f"`{command}` did not end in {timeout:.0f} s\n{out}{err}")
        return subprocess.CompletedProcess(command, os.waitstatus_to_exitcode(answer.number), out,
                                           err)

    def sh(self, command: str, user: str = "", timeout: float = PATIENCE_S) -> str:
        """The output of a command that must succeed, without its last newline."""
        done = self.run(command, user, timeout)
        if done.returncode:
            raise AssertionError(f"`{command}` gave {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout.removesuffix("\n")

    def spawn(self, command: str) -> Process:
        """Start a command in the background; begin it with `exec` to get the program's own pid."""
        return Process(self, self._ask(mailbox.SPAWN, command).number)

    def monitor(self, command: str) -> None:
        """A command of QEMU's monitor that prints nothing when it works."""
        if answer := self.qemu.qmp("human-monitor-command", **{"command-line": command}):
            if not answer.startswith("OK"):
                raise RigError(f"{command}: {answer}")

    @property
    def uptime(self) -> float:
        return float(self.read("/proc/uptime").split()[0])

    def wait(self, condition: Callable[[], T], what: str = "the condition",
             timeout: float = PATIENCE_S, across_resets: bool = False) -> T:
        """Return the first true value of condition()."""
        __tracebackhide__ = True
        started = asked = time.monotonic()
        while not (value := condition()):
            waited, cost = time.monotonic() - started, time.monotonic() - asked
            if not across_resets:
                self._check_no_reset()
            if waited > timeout:
                raise AssertionError(f"waited {timeout:.0f} s for {what}")
            # A costly question must leave the guest time to do what is awaited.
            time.sleep(max(min(0.03 + waited / 5, 0.5), min(2 * cost, waited / 2, 1)))
            asked = time.monotonic()
        return value

    def stays(self, condition: Callable[[], object], seconds: float,
              what: str = "the condition") -> None:
        """Fail unless condition() holds, with no reset, for this long."""
        __tracebackhide__ = True
        end = time.monotonic() + seconds
        while True:
            last = time.monotonic() >= end
            self._check_no_reset()
            if not condition():
                raise AssertionError(f"{what} stopped holding")
            if last:
                return
            time.sleep(min(seconds / 8, 1))
