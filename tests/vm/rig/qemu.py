"""The emulated machine, and a QEMU process that runs it."""
import json
import select
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from . import mailbox
from .host import RigError
from .kernel import Kernel

# The card's address, QEMU's name for the port that holds it, and the ports above it, nearest first.
SLOTS = [
    ("0000:01:00.0", "port0", ["0000:00:10.0"]),
    ("0000:02:00.0", "port1", ["0000:00:11.0"]),
    ("0000:05:00.0", "down0", ["0000:04:00.0", "0000:03:00.0", "0000:00:12.0"]),
    ("0000:06:00.0", "down1", ["0000:04:01.0", "0000:03:00.0", "0000:00:12.0"]),
]
_PORTS = [
    "pcie-root-port,id=port0,addr=10,chassis=1,slot=1",
    "pcie-root-port,id=port1,addr=11,chassis=1,slot=2",
    "pcie-root-port,id=port2,addr=12,chassis=1,slot=9",
    "x3130-upstream,id=switch,bus=port2",
    "xio3130-downstream,id=down0,bus=switch,addr=0,chassis=1,slot=3",
    "xio3130-downstream,id=down1,bus=switch,addr=1,chassis=1,slot=4",
]
# The second line turns off what only costs time under emulation.
_CMDLINE = ("loglevel=1 panic=-1 log_buf_len=4M printk.devkmsg=on "
            "cryptomgr.notests mitigations=off init_on_alloc=0 audit=0 apparmor=0")
_ARCH_CMDLINE = {"amd64": "console=ttyS0 no_timer_check tsc=reliable", "arm64": "console=ttyAMA0"}


@dataclass(frozen=True)
class Machine:
    """The options of the `machine` marker."""
    iommu: bool = True
    cmdline: str = ""
    qemu: Sequence[str] = ()
    cpus: int = 2
    memory_mib: int = 768
    disk: bool = False
    systemd: bool = False
    builder: bool = False
    containers: bool = False
    fresh: bool = False
    take_turns: bool = False
    timeout: int = 900


def card_device(slot: int) -> str:
    return (f"virtio-rng-pci,id=card{slot},bus={SLOTS[slot][1]},aer=on,iommu_platform=on,"
            "disable-legacy=on")


def hardware(kernel: Kernel, machine: Machine) -> list[str]:
    """QEMU's arguments, but for the files that one run uses."""
    cmdline = f"{_CMDLINE} {_ARCH_CMDLINE[kernel.arch]}"
    if kernel.arch == "amd64":
        words = ("qemu-system-x86_64 -M q35,kernel-irqchip=split,sata=off,smbus=off,i8042=off "
                 "-global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off").split()
        # A kernel that gets its entropy late patches its own code then, in mid-scenario. That
        # waits for a stuck CPU, and under QEMU 7.2 another CPU can run the half-made patch.
        words += ["-cpu", "qemu64,+rdrand"]
        if machine.iommu:
            words += ["-device", "intel-iommu,intremap=on"]
            cmdline += " intel_iommu=on"
    else:
        iommu = "smmuv3" if machine.iommu else "none"
        words = f"qemu-system-aarch64 -M virt,iommu={iommu},gic-version=3 -cpu cortex-a72".split()
    words += ["-accel", "tcg,thread=single" if machine.take_turns else "tcg"]
    words += (f"-smp {machine.cpus} -m {machine.memory_mib} -M memory-backend=ram "
              "-nodefaults -nic none -display none -action watchdog=reset").split()
    devices = ["ivshmem-plain,memdev=mailbox,master=on,addr=8", "i6300esb,addr=9", *_PORTS]
    devices += map(card_device, range(len(SLOTS)))
    if machine.disk or machine.systemd:
        devices.append("virtio-blk-pci,drive=disk,addr=a")
    for device in devices:
        words += ["-device", device]
    return words + ["-kernel", str(kernel.image), "-append", f"{cmdline} {machine.cmdline}",
                    *machine.qemu]


class Qemu:
    """Starts paused. It ends at its timeout, or with the process that started it."""

    def __init__(self, arguments: list[str], folder: Path, timeout: int):
        self.resets = 0
        self.reset_time = 0.0
        self.mailbox = mailbox.Mailbox(folder / "mailbox")
        self._console, self._errors = folder / "console", folder / "errors"
        self._socket, theirs = socket.socketpair()
        self._unread = b""
        command = [
            "setpriv", "--pdeathsig=TERM", "timeout", "--foreground", "--kill-after=5",
            str(timeout), *arguments, "-S", "-serial", f"file:{self._console}",
            "-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control",
            "-object", f"memory-backend-file,id=mailbox,size={mailbox.SIZE},share=on,"
                       f"mem-path={folder}/mailbox",
        ]
        with theirs, open(self._errors, "w") as errors:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=errors,
                                             stderr=errors, pass_fds=[theirs.fileno()])
        self.qmp("qmp_capabilities")

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._socket.close()

    @property
    def console(self) -> str:
        return self._console.read_text(errors="replace")

    def _receive(self) -> dict:
        while b"\n" not in self._unread:
            try:
                data = self._socket.recv(65536)
            except ConnectionError:
                data = b""
            if not data:
                why = "ran out of time" if self._process.wait() == 124 else "ended"
                raise RigError(f"QEMU {why}\n{self._errors.read_text()[-2000:]}")
            self._unread += data
        line, self._unread = self._unread.split(b"\n", 1)
        message = json.loads(line)
        if message.get("event") == "RESET":
            self.resets += 1
            stamp = message["timestamp"]
            self.reset_time = stamp["seconds"] + stamp["microseconds"] / 1e6
        return message

    def poll(self) -> None:
        """Take in the events so far. Raises if QEMU has ended."""
        while b"\n" in self._unread or select.select([self._socket], [], [], 0)[0]:
            self._receive()

    def qmp(self, command: str, **arguments: object):
        self.poll()
        self._socket.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        while True:
            message = self._receive()
            if "error" in message:
                raise RigError(f"QEMU refused {command}: {message['error']['desc']}")
            if "return" in message:
                return message["return"]

    def _migrate(self, command: str, uri: str) -> None:
        """Only the devices' state moves: memory is a file that the copies map privately."""
        self.qmp("migrate-set-capabilities",
                 capabilities=[{"capability": "x-ignore-shared", "state": True}])
        self.qmp(command, uri=uri)
        while (status := self.qmp("query-migrate")).get("status") != "completed":
            if status.get("status") == "failed":
                raise RigError(f"QEMU could not {command}: {status}")
            time.sleep(0.01)

    def save(self, path: Path) -> None:
        self.qmp("stop")
        self._migrate("migrate", f"exec:cat >'{path}'")
        # A copy compares the mailbox's address before it has loaded the BAR that sets it.
        before, block, after = path.read_bytes().partition(b"/mailbox" + mailbox.SIZE.to_bytes(8))
        path.write_bytes(before + block + bytes(8) + after[8:])

    def restore(self, path: Path) -> None:
        self._migrate("migrate-incoming", f"exec:cat '{path}'")
