"""The module without the daemon: /dev/accelward as abi.h lays it out, written down again."""
import errno
import os
import struct
from collections import namedtuple
from pathlib import Path

from rig import build

STATES = "ok degraded recovering gone failed lost".split()
CAUSES = ("none fatal nonfatal_bursts iommu_bursts not_recovered struck_again link_down slot_off "
          "all_ones surprise_removal daemon stuck_cpu port_reset").split()
TYPES = ("none aer iommu latch fence clear add remove stall stall_end storm storm_end "
         "log_lost").split()
SEVERITIES = "nonfatal fatal correctable".split()
OPERATIONS = "none publish latch fence clear unfence release".split()
DONE, UNREACHABLE, OBSERVED, REAPPLIED, LINK_HELD, UNTOUCHED = range(6)
READ, WRITE, ADDRESS, OPERATOR, IRQS_OFF, GUESS, POLLED = (1 << bit for bit in range(7))
ANSWERED, STANDS, FORCE = 0x80, 0x100, 0x200
STORM_MASKED, STORM_OBSERVED, STORM_FIRMWARE = range(3)
HOOK_AER, HOOK_IOMMU, HOOK_PORT_POLL, HOOK_CARD_POLL, HOOK_HEARTBEAT = (1 << n for n in range(5))
PRESENT, FENCED, ASSIGNED, RECOVERING, SILENT, AER_NATIVE, HELD = (1 << bit for bit in range(7))

USUAL_MASK, FULL_MASK = 0xe000, 0xf1c1

_DEFAULTS = dict(mode=0, poll_ms=100, dropout_polls=2, poll_card=0, burst_gap_ms=2000,
                 burst_limit=3, burst_window_ms=60000, recovery_ms=60000, restrike_ms=600000,
                 removal_ms=5000, stall_ms=4000, storm_rate=100, storm_hold_ms=300000)
_RECORD = struct.Struct("<HHIQQQQIIIBBBx16sIII16s28x")
Record = namedtuple("Record", "version type flags seq time_ns device address lost count status "
                              "severity state cause tlp cpu duration_ms pid comm")
Info = namedtuple("Info", "version mode hooks cards dropped")
CardInfo = namedtuple("CardInfo", "flags device path vendor chips")


def _name(number: int) -> str | None:
    if number == 2 ** 64 - 1:
        return None
    return f"{number >> 16:04x}:{number >> 8 & 0xff:02x}:{number >> 3 & 0x1f:02x}.{number & 7}"


def _number(device) -> int:
    domain, bus, slot, function = (int(n, 16) for n in str(device).replace(".", ":").split(":"))
    return domain << 16 | bus << 8 | slot << 3 | function


def _ioctl_words(direction: int, number: int, data: bytes) -> str:
    return f"ioctl {direction << 30 | len(data) << 16 | 0xac00 | number} {data.hex()}"


def _request(device, operation: str, state: str = "ok", flags: int = 0) -> bytes:
    return struct.pack("<QIII12x", _number(device), OPERATIONS.index(operation),
                       STATES.index(state), flags)


def _decode(fields: tuple) -> Record:
    raw = Record(*fields)
    return raw._replace(type=TYPES[raw.type], device=_name(raw.device), state=STATES[raw.state],
                        severity=SEVERITIES[raw.severity], cause=CAUSES[raw.cause],
                        comm=raw.comm.rstrip(b"\0").decode())


def set_fenced(card, value: object) -> None:
    card.vm.write(f"/sys/kernel/accelward/cards/{card}/fenced", f"{value}\n")


def strike(device, severity: str = "fatal") -> None:
    """An error, and the kernel's recovery from it."""
    def recoveries() -> int:
        return device.vm.dmesg().count(" successful")

    before = recoveries()
    device.aer(severity)
    device.vm.wait(lambda: recoveries() > before, "the kernel's recovery")


def verdict(card) -> tuple[str, bool]:
    return card.sysfs("state"), card.sysfs("fenced") == "1"


def aer_register(device, offset: int) -> int:
    """Where in config space a register of the AER capability is."""
    at = 0x100
    while (header := device.config(at, 4)) & 0xffff != 1:
        at = header >> 20
    return at + offset


def storm_mask(device) -> int:
    """The mask on its correctable errors."""
    return device.config(aer_register(device, 0x14), 4)


def counters(card) -> dict[str, int]:
    """Those that are not zero."""
    names = ("aer_correctable", "aer_nonfatal", "aer_fatal", "iommu_faults")
    return {name: count for name in names if (count := int(card.sysfs(name)))}


class Module:
    """Loads the module. Keywords are settings."""

    def __init__(self, vm, parameters: str = "", **settings: int):
        self.vm = vm
        self._seen: list[Record] = []
        vm.put("/bin/poke", build.program(vm.arch, Path(__file__).with_name("poke.c"), "-static"))
        vm.load_module(parameters)
        if settings:
            self.configure(**settings)

    def poke(self, arguments: str) -> bytes:
        done = self.vm.run(f"poke {arguments}")
        if done.returncode:
            raise OSError(done.returncode, os.strerror(done.returncode))
        return bytes.fromhex(done.stdout)

    def _ioctl(self, direction: int, number: int, data: bytes) -> bytes:
        return self.poke(_ioctl_words(direction, number, data))

    def info(self) -> Info:
        return Info(*struct.unpack("<4IQ40x", self._ioctl(2, 0x40, bytes(64))))

    def card(self, index: int) -> CardInfo:
        answer = self._ioctl(3, 0x41, struct.pack("<I188x", index))
        flags, device, *path, vendor, chips = struct.unpack("<4xIQ8Q40xBB70x", answer)
        return CardInfo(flags, _name(device), list(filter(None, map(_name, path))), vendor, chips)

    def request(self, *fields, **named) -> None:
        self._ioctl(1, 0x42, _request(*fields, **named))

    def requests(self, *requests: tuple) -> None:
        """With as little time between them as a shell allows."""
        self.vm.sh(" && ".join(f"poke {_ioctl_words(1, 0x42, _request(*each))}"
                               for each in requests))

    def configure(self, **settings: int) -> None:
        self._ioctl(1, 0x43, struct.pack("<13I44x", *(_DEFAULTS | settings).values()))

    def records(self, **fields) -> list[Record]:
        """All so far that have these values. A device may be given as a card or a port."""
        try:
            self._seen += map(_decode, _RECORD.iter_unpack(self.poke("read 65536 nonblock")))
        except OSError as error:
            if error.errno != errno.EAGAIN:
                raise
        if fields.get("device"):
            fields["device"] = str(fields["device"])
        return [record for record in self._seen if fields.items() <= record._asdict().items()]

    def wait(self, type: str, **fields) -> Record:
        __tracebackhide__ = True
        try:
            return self.vm.wait(lambda: self.records(type=type, **fields), f"{type} {fields}")[0]
        except AssertionError as error:
            raise AssertionError("\n".join(map(str, [error, *self._seen[-20:]]))) from None

    def ask(self, card, operation: str, state: str = "ok", flags: int = 0) -> Record:
        """A latch, fence or clear, and the record that answers it. Earlier ones are forgotten."""
        __tracebackhide__ = True
        self.forget()
        self.request(card, operation, state, flags)
        return self.wait("clear" if operation == "clear" else "fence", device=card)

    def forget(self) -> None:
        self.records()
        self._seen.clear()

    def wait_fenced(self, card, state: str, cause: str) -> None:
        """Until the card has this verdict and the fence is in its hardware."""
        __tracebackhide__ = True
        self.wait("latch", device=card, state=state, cause=cause)
        self.wait("fence", device=card, status=DONE)
        assert verdict(card) == (state, True)
