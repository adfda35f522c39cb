"""A guest with stand-in cards and the product: what a scenario gets as `vm`."""
import contextlib
import json
import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from . import build, image
from .card import MODELS, Card, Chip
from .daemon import Daemon, Service
from .host import RigError
from .job import Job
from .kernel import Kernel
from .qemu import SLOTS, Machine
from .shell import PATIENCE_S, Shell

_WARNING = re.compile(r"WARNING:|\bBUG\b|Oops|Kernel panic|UBSAN|KASAN|Call [Tt]race:|"
                      r"blocked for more than|detected stall|refcount_t:|list_\w+ corruption")
_TRACE = re.compile(r"Call [Tt]race:")
# Between a warning and its trace, the kernel lists its modules and the registers.
_LINES_TO_TRACE = 30
# After a reset, QEMU can take minutes over the boot. Pid 1 has this name only until it runs init,
# which is before any of our code is loaded.
SLOW_BOOT = r"soft lockup .*\[swapper/0:1\]"
_REBOOT = "\n-- reboot --\n"
_PROGRAMS = {"accelwardd": "/usr/sbin/accelwardd", "accelwardctl": "/usr/bin/accelwardctl"}


class Abort(NamedTuple):
    """Config accesses to a dead card, by the module's code or else by the task itself."""
    device: str
    count: int
    in_module: bool
    task: str


def undeclared_warnings(log: str, allowed: list[str], printed: list[str]) -> list[str]:
    """A line that matches a pattern excuses one trace; a text that was printed, one line."""
    found, printed, traces_due = [], list(printed), []
    for number, line in enumerate(log.splitlines()):
        traces_due = [last for last in traces_due if number <= last]
        if own := next((text for text in printed if line.rstrip().endswith(text)), None):
            printed.remove(own)
        elif any(re.search(pattern, line) for pattern in allowed):
            traces_due.append(number + _LINES_TO_TRACE)
        elif traces_due and _TRACE.search(line):
            traces_due.pop(0)
        elif _WARNING.search(line):
            found.append(line)
    return found


def lockups_before_init(log: str) -> list[str]:
    """Patterns for those of the kernel's other threads in a slow boot, such as its workers."""
    boots = (boot.partition("Run /init as init process") for boot in log.split(_REBOOT))
    return [re.escape(line) for early, init, _ in boots if init
            for line in early.splitlines() if "soft lockup" in line]


class Guest(Shell):
    def __init__(self, kernel: Kernel, machine: Machine):
        self.kernel, self.machine, self.arch = kernel, machine, kernel.arch
        self.cards: list[Card] = []
        self.functions: list[Card] = []
        self.daemon = Service(self) if machine.systemd else Daemon(self)
        self._installed: set[str] = set()
        self._allowed = [SLOW_BOOT]
        self._printed: list[str] = []
        self._earlier_log = ""
        self._hung = False
        self._scratch = tempfile.TemporaryDirectory(prefix="accelward-vm-")
        super().__init__(image.start(kernel, machine, Path(self._scratch.name)))

    def __enter__(self) -> "Guest":
        # A snapshot's clock stands where it was saved.
        self.sh(f"date -s @{time.time():.0f} && dmesg -c >/rig/boot.log")
        self._boot_log = self.read("/rig/boot.log")
        return self

    def __exit__(self, *_) -> None:
        self.qemu.close()
        self._scratch.cleanup()

    # Cards and jobs

    def standin(self, *words: object) -> None:
        """A command of standin/control.c."""
        self.write("/sys/kernel/standin/control", " ".join(map(str, words)) + "\n")

    def free_slots(self) -> set[int]:
        return set(range(len(SLOTS))) - {card.slot for card in self.cards + self.functions}

    def plug(self, model: str, slot: int | None = None, **changes) -> Card:
        """Make the device in a slot, by default the first free one, a card of this model."""
        if slot is None:
            slot = min(self.free_slots())
        card = Card(self, slot, MODELS[model], **changes)
        self.cards = [other for other in self.cards if other.slot != slot] + [card]
        card.plug()
        return card

    def rescan(self) -> None:
        self.write("/sys/bus/pci/rescan", 1)

    def job(self, chip: Card | Chip | None = None, memory: int = 0, **options) -> Job:
        job = Job(self, **options)
        if chip:
            job.hold(chip, memory)
        return job

    def printk(self, text: str, level: int = 3) -> None:
        """Have the kernel itself log each line. Such a line is never taken for a warning."""
        for line in text.splitlines():
            if _WARNING.search(line):
                self._printed.append(line.strip())
            self.standin("log", f"{level}{line}")

    def unblock(self) -> None:
        """Let every reader of a blocked vendor file go on."""
        self.standin("release")

    # The product

    def install(self, *names: str) -> None:
        """Copy in accelwardd or accelwardctl. The methods that run them do it themselves."""
        for name in set(names) - self._installed:
            self.put(_PROGRAMS[name], build.product(self.arch, name))
            self._installed.add(name)

    def assume_installed(self) -> None:
        self._installed.update(_PROGRAMS)

    def load_module(self, parameters: str = "") -> None:
        self.put("/rig/accelward.ko", build.module(self.kernel))
        self.sh(f"insmod /rig/accelward.ko {parameters}")

    def unload_module(self) -> None:
        self.sh("rmmod accelward")

    def modprobe(self, name: str, parameters: str = "") -> None:
        """Load one of the guest kernel's own modules, after those it needs."""
        for path in self.kernel.load_order([name]):
            loaded = path.stem.replace("-", "_")
            if not self.exists(f"/sys/module/{loaded}/initstate"):
                self.put(f"/rig/{path.name}", path)
                own = loaded == name.replace("-", "_")
                self.sh(f"insmod /rig/{path.name} {parameters if own else ''}")

    def start(self, config: str = "", module: str | None = "") -> None:
        """Load the module with these parameters (None: no module), then start the daemon."""
        if module is not None:
            self.load_module(module)
        self.daemon.start(config)

    def ctl(self, arguments: str, user: str = "") -> str:
        self.install("accelwardctl")
        return self.sh(f"accelwardctl {arguments}", user)

    def status(self) -> dict:
        """With the daemon down too, when accelwardctl gives what it has and exits 2."""
        return json.loads(self.ctl("status --json || true"))

    def incidents(self, **fields) -> list[dict]:
        """The incidents, oldest first, that have these values."""
        return [incident for incident in json.loads(self.ctl("incidents --json"))["incidents"]
                if fields.items() <= incident.items()]

    def wait_incident(self, check=lambda incident: True, timeout: float = PATIENCE_S,
                      **fields) -> dict:
        __tracebackhide__ = True
        return self.wait(lambda: next(filter(check, self.incidents(**fields)), None),
                         f"an incident with {fields}", timeout)

    # Hangs and reboots

    def stick_cpu(self, cpu: int, seconds: float, irqs_off: bool = True) -> None:
        """Returns at once. From now on the agent, and what it starts, keep off that CPU."""
        others = (1 << self.machine.cpus) - 1 & ~(1 << cpu)
        self.sh(f"taskset -p {others:x} $PPID")
        self.standin("stick", cpu, int(seconds * 1000), int(irqs_off))

    def hang(self) -> None:
        """Stop every CPU with interrupts off. Only wait_reboot() or reset() can follow."""
        self._keep_logs()
        self.standin("hang")
        self._hung = True

    def panic(self) -> None:
        self._keep_logs()
        self.spawn("sleep 0.2; echo c >/proc/sysrq-trigger")
        self.wait_reboot()

    def reset(self) -> None:
        """The reset button: what the guest has not synced is lost."""
        if not self._hung:
            self._keep_logs()
        self.qemu.qmp("system_reset")
        self.wait_reboot()

    def reboot(self) -> None:
        """An orderly shutdown and a new boot."""
        if not self.machine.systemd and self.daemon.alive:
            self.daemon.stop()
        self._keep_logs()
        self.spawn("sleep 0.2; " + ("systemctl reboot" if self.machine.systemd else
                                    "umount -r /var/lib/accelward; sync; reboot -f"))
        self.wait_reboot()

    def wait_reboot(self, timeout: float = 2 * PATIENCE_S) -> None:
        """Wait for a reset and the next boot, and plug the cards that are still there."""
        self._follow_reset(timeout)
        self._hung = False
        self.functions.clear()
        self.daemon.forget()
        if not self.machine.systemd:
            self._installed.clear()
        for card in self.cards:
            if card.present:
                card.plug()

    # Health

    def dmesg(self) -> str:
        """This boot's kernel log, since the scenario began."""
        return self.sh("dmesg -s 1000000")

    def wait_dmesg(self, pattern: str, timeout: float = PATIENCE_S) -> re.Match:
        __tracebackhide__ = True
        return self.wait(lambda: re.search(pattern, self.dmesg()), f"/{pattern}/ in dmesg", timeout)

    def allow_warning(self, pattern: str) -> None:
        """Declare kernel warnings that the scenario provokes, each with its own stack trace."""
        self._allowed.append(pattern)

    def forbidden_reads(self) -> str:
        """What was opened since the last call, of the files that hang or reset a real card."""
        return self.read("/sys/kernel/standin/forbidden", missing="")

    def aborts(self) -> list[Abort]:
        """The product's accesses to dead cards in this boot, each of which could end a host."""
        rows = (row.split(" ", 3) for row in self.read("/sys/kernel/standin/aborts").splitlines())
        return [Abort(device, int(count), where == "1", task)
                for device, count, where, task in rows]

    def _keep_logs(self) -> None:
        self._earlier_log += self.dmesg() + _REBOOT
        self.daemon.keep_log()

    def check_health(self) -> None:
        log = f"{self._boot_log}\n{self._earlier_log}{self.dmesg()}"
        allowed = self._allowed + lockups_before_init(log)
        if warnings := undeclared_warnings(log, allowed, self._printed):
            raise AssertionError("the kernel warned:\n" + "\n".join(warnings[:10]))
        if forbidden := self.forbidden_reads():
            raise AssertionError(f"forbidden vendor files: {forbidden}")
        self.daemon.check_no_crash()

    def logs(self) -> list[tuple[str, str]]:
        """For a failure's report, as much as the guest can still give."""
        logs = {"console": self.qemu.console, "dmesg": self._earlier_log}
        with contextlib.suppress(AssertionError, OSError, RigError):
            logs["dmesg"] += self.dmesg()
            logs["daemon"] = self.daemon.log
        return [(name, "\n".join(text.splitlines()[-120:])) for name, text in logs.items() if text]
