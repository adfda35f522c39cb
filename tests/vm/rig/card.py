"""Stand-in cards, the ports above them, and what can go wrong with each."""
import contextlib
import dataclasses
import errno
from dataclasses import dataclass

from .qemu import SLOTS, card_device
from .shell import PATIENCE_S

MiB, GiB = 1 << 20, 1 << 30

# Status bits, as lspci spells them.
_CORRECTABLE = {"RxErr": 0, "BadTLP": 6, "BadDLLP": 7, "Rollover": 8, "Timeout": 12,
                "AdvNonFatalErr": 13}
_UNCORRECTABLE = {"DLP": 4, "SDES": 5, "TLP": 12, "FCP": 13, "CmpltTO": 14, "CmpltAbrt": 15,
                  "UnxCmplt": 16, "RxOF": 17, "MalfTLP": 18, "ECRC": 19, "UnsupReq": 20,
                  "ACSViol": 21}
# The kernel's number for each, and the error that is raised unless another is named.
_SEVERITIES = {"nonfatal": (0, "CmpltTO"), "fatal": (1, "MalfTLP"), "correctable": (2, "BadTLP")}
_STICKS, _RESET_FLAG, _NO_REGISTERS = 0x1, 0x2, 0x4

_COMMAND, _BUS_MASTER = 0x04, 0x4
_LINK_CAPABILITIES, _LINK_CONTROL, _SLOT_CONTROL = 0x0c, 0x10, 0x18
_LINK_DISABLE, _POWER_OFF, _INDICATOR_OFF = 0x10, 0x400, 0x300


@dataclass(frozen=True)
class Model:
    """Any field can be changed in vm.plug(). A driver of another name leaves the card unbound."""
    vendor: str
    driver: str
    vendor_id: int
    device_id: int
    pci_class: int
    subsystem_id: int = 0x0100
    memory: int = 0
    chips: int = 1
    serial: int = 0
    ids: tuple[int, ...] = ()


_ASCEND = Model("ascend", "devdrv_device_driver", 0x19e5, 0xd500, 0x120000, memory=21 * GiB)
MODELS = {
    "ascend": _ASCEND,
    "duo": dataclasses.replace(_ASCEND, subsystem_id=0x0110, memory=43 * GiB, chips=2),
    "hygon": Model("hygon", "hycu", 0x1d94, 0x62b7, 0x0b4000, memory=64 * GiB),
    "nic": Model("", "standin", 0x19e5, 0xa222, 0x020000, chips=0),
}


@dataclass(frozen=True)
class Chip:
    card: "Card"
    id: int  # Ascend's physical id, or KFD's gpu_id

    def lose_heartbeat(self, link_alive: bool = True) -> None:
        count = 1187 if link_alive else 2 ** 64 - 1
        self.card.vm.printk(
            "[ascend] [drv_soft_fault] [ERROR] [heartbeat_judge 412] <kworker/u8:2:77,77> "
            f"Heartbeat lost! (device_id={self.id}; old_count={count}; current_count={count}; "
            "lost_count=4; total_lost_count=4; miss_read_count=0).", level=5)


class Device:
    """Any PCI function: a card or a port."""

    def __init__(self, vm, bdf: str):
        self.vm, self.bdf = vm, bdf
        self.path = f"/sys/bus/pci/devices/{bdf}"

    def __str__(self) -> str:
        return self.bdf

    def _standin(self, command: str, *arguments: object) -> None:
        self.vm.standin(command, self.bdf, *arguments)

    @property
    def present(self) -> bool:
        return self.vm.exists(self.path)

    def config(self, offset: int, size: int = 2) -> int:
        return int.from_bytes(self.vm.read_bytes(f"{self.path}/config", offset, size), "little")

    def write_config(self, offset: int, value: int, size: int = 2) -> None:
        self.vm.write(f"{self.path}/config", value.to_bytes(size, "little"), offset)

    def config_space(self) -> bytes:
        return self.vm.read_bytes(f"{self.path}/config")

    def patch_config(self, offset: int, mask: int, value: int) -> None:
        """Have these bits of a dword read as value, until revive()."""
        self._standin("patch", offset, mask, value)

    @property
    def express(self) -> int:
        """The offset of the PCI Express capability."""
        space = self.vm.read_bytes(f"{self.path}/config", size=256)
        offset = space[0x34]
        while space[offset] != 0x10:
            offset = space[offset + 1]
        return offset

    @property
    def bus_master(self) -> bool:
        return bool(self.config(_COMMAND) & _BUS_MASTER)

    @property
    def link_disabled(self) -> bool:
        """Of a port."""
        return bool(self.config(self.express + _LINK_CONTROL) & _LINK_DISABLE)

    def disable_link(self, disabled: bool = True) -> None:
        offset = self.express + _LINK_CONTROL
        self.write_config(offset, self.config(offset) & ~_LINK_DISABLE | disabled * _LINK_DISABLE)

    def aer(self, severity: str, *errors: str, count: int = 1,
            firmware_first: bool = False, reset_flag: bool = False, registers: bool = True,
            sticks: bool = False) -> None:
        """reset_flag and registers=False describe firmware's record, and imply firmware_first."""
        number, default = _SEVERITIES[severity]
        names = _CORRECTABLE if severity == "correctable" else _UNCORRECTABLE
        bits = sum(1 << names[name] for name in errors or [default])
        options = sticks * _STICKS | reset_flag * _RESET_FLAG | (not registers) * _NO_REGISTERS
        command = "ghes" if firmware_first or reset_flag or not registers else "aer"
        self._standin(command, number, bits, count, options)

    def all_ones(self, seconds: float = 0) -> None:
        """Config space reads as all-ones, for this long or until revive(). The port looks fine."""
        self._standin("silence", int(seconds * 1000))

    def link_width(self, width: int, capable: int = 16) -> None:
        express = self.express
        self.patch_config(express + _LINK_CAPABILITIES, 0x3f << 4, capable << 4)
        self.patch_config(express + _LINK_CONTROL, 0x3f << 20, width << 20)

    def revive(self) -> None:
        self._standin("revive")

    def log(self, text: str) -> None:
        """A kernel line with the prefix "DRIVER BDF: ", as dev_err() prints it."""
        for line in text.splitlines():
            self._standin("device_log", line)

    def remove(self) -> None:
        """Through sysfs; vm.rescan() brings it back."""
        self.vm.write(f"{self.path}/remove", 1)
        # 3.10 only schedules it.
        self.vm.wait(lambda: not self.present, f"{self} to go")


class Card(Device):
    def __init__(self, vm, slot: int, model: Model, **changes):
        bdf, _, above = SLOTS[slot]
        super().__init__(vm, bdf)
        self.slot, self.model = slot, dataclasses.replace(model, **changes)
        self.vendor, self.memory = self.model.vendor, self.model.memory
        self.serial = self.model.serial or 7001 + slot
        self.ports = [Device(vm, port) for port in above]
        self.port = self.ports[0]
        self.chips = [Chip(self, number) for number in self.model.ids or self._free_ids()]

    def _free_ids(self) -> range:
        first = 41000 + 1111 * self.slot
        if self.vendor == "ascend":
            first = max((chip.id + 1 for card in self.vm.cards for chip in card.chips
                         if card.vendor == "ascend" and card.slot != self.slot), default=0)
        return range(first, first + self.model.chips)

    def plug(self) -> None:
        model = self.model
        self._standin("plug", model.driver, f"{model.vendor_id:x} {model.device_id:x}",
                      f"{model.subsystem_id:x} {model.pci_class:x}", self.serial, model.memory,
                      len(self.chips), *(chip.id for chip in self.chips))

    # Its shares and its peers

    def add_function(self, slot: int | None = None) -> "Card":
        """A virtual function, played by the device of another slot: the last that is free."""
        slot = max(self.vm.free_slots()) if slot is None else slot
        function = Card(self.vm, slot, self.model, vendor="", driver="standin", chips=0, ids=(),
                        memory=0)
        self._standin("function", function)
        function.plug()
        self.vm.functions.append(function)
        return function

    def set_mediated(self, present: bool = True) -> None:
        """Give it a mediated device, or take that away."""
        self._standin("mediated", int(present))

    def link_to(self, *peers: "Card") -> None:
        """From now on a driver_reset() of one of these DCUs resets them all."""
        for peer in peers:
            self._standin("link", peer)

    # Faults

    def die(self, link_alive: bool = False) -> None:
        """Silently, until revive(); raise the fault that tells of it next. See vm.aborts().

        With link_alive only its chips die, and config space still answers.
        """
        self._standin("die", int(link_alive))

    def platform_reset(self) -> None:
        """Kunpeng's recovery: the root port is removed, and found again a second later."""
        self._standin("platform_reset")

    def iommu_fault(self, count: int = 1) -> None:
        """Real DMA to an unmapped address."""
        self._standin("dma_fault", count)

    def can_dma(self) -> bool:
        """Whether the card completes a write into a mapped buffer."""
        try:
            self._standin("dma_probe", 1500 if not self.bus_master else 20000)
        except OSError as error:
            if error.errno != errno.ETIME:
                raise
            return False
        return True

    def _slot_control(self, mask: int, bits: int) -> None:
        offset = self.port.express + _SLOT_CONTROL
        self.port.write_config(offset, self.port.config(offset) & ~mask | bits)

    def drop(self, slot_control: bool = False) -> None:
        """A silent dropout. With slot_control, QEMU cuts the power and the port shows that."""
        if slot_control:
            self._slot_control(_POWER_OFF, _POWER_OFF)
        else:
            self.all_ones()

    def revive(self) -> None:
        self._slot_control(_POWER_OFF, 0)
        self.port.revive()
        with contextlib.suppress(OSError):
            super().revive()

    def link_down(self) -> None:
        """The port loses the link and the card for good. The card stays in sysfs."""
        self._slot_control(_POWER_OFF | _INDICATOR_OFF, _POWER_OFF | _INDICATOR_OFF)

    def surprise_remove(self) -> None:
        """The same on a slot that shows power, so that pciehp also removes the device."""
        offset = self.port.express + _SLOT_CONTROL
        control = self.port.config(offset)
        self.port.patch_config(offset, _POWER_OFF, 0)
        self.port.write_config(offset, control | _POWER_OFF | _INDICATOR_OFF)
        self.vm.wait(lambda: not self.present, f"{self} to be removed")

    def unplug(self) -> None:
        """An orderly removal by the slot's button, which takes pciehp 5 s."""
        self.vm.monitor(f"device_del card{self.slot}")
        self.vm.wait(lambda: not self.present, f"{self} to be removed")

    def replug(self) -> None:
        """A hot-add after unplug()."""
        self.vm.wait(lambda: f'"card{self.slot}"' not in self.vm.qemu.qmp(
            "human-monitor-command", **{"command-line": "info pci"}), "the slot to be empty")
        self.vm.monitor(f"device_add {card_device(self.slot)}")
        self.vm.wait(lambda: self.vm.exists(f"{self.path}/driver"), f"{self} to be bound")

    # Its driver

    def unbind(self) -> None:
        self.vm.write(f"{self.path}/driver/unbind", self.bdf)

    def bind(self) -> None:
        self.vm.write(f"/sys/bus/pci/drivers/{self.model.driver}/bind", self.bdf)

    def give_to_vm(self) -> None:
        """Bind it to vfio-pci."""
        self.vm.modprobe("vfio-pci", "disable_idle_d3=1")
        self.unbind()
        self.vm.write(f"{self.path}/driver_override", "vfio-pci")
        self.vm.write("/sys/bus/pci/drivers/vfio-pci/bind", self.bdf)

    def take_from_vm(self) -> None:
        self.unbind()
        self.vm.write(f"{self.path}/driver_override", "\n")
        self.bind()

    def probe_takes(self, seconds: float) -> None:
        """In each probe from now on, it reads all-ones for this long."""
        self._standin("probe", int(seconds * 1000))

    def driver_restores(self) -> None:
        """The driver restores config space and sets Bus Master, as after its own reset."""
        self._standin("restore")

    def driver_reset(self, seconds: float = 0) -> None:
        """A DCU's driver resets it, and it reads all-ones for this long."""
        self._standin("reset", int(seconds * 1000))

    def recovery_takes(self, seconds: float) -> None:
        """After a fatal AER error, a DCU will read all-ones for this long."""
        self._standin("recovery", int(seconds * 1000))

    def set_file(self, name: str, text: object) -> None:
        self._standin("set", name, text)

    def set(self, celsius: float | None = None, watts: float | None = None,
            busy: int | None = None, unowned: int | None = None) -> None:
        """A DCU's sensors, and device memory that no process owns."""
        if celsius is not None:
            for sensor in "123":
                self.set_file(f"temp{sensor}_input", int(celsius * 1000))
        if watts is not None:
            self.set_file("power1_average", int(watts * 1e6))
        if busy is not None:
            self.set_file("gpu_busy_percent", busy)
        if unowned is not None:
            self._standin("unowned", unowned)

    def block(self, name: str) -> None:
        """Readers of this vendor file sleep in D state until vm.unblock()."""
        self._standin("block", name)

    # What the product says of it

    def sysfs(self, name: str) -> str:
        return self.vm.read(f"/sys/kernel/accelward/cards/{self.bdf}/{name}")

    def wait_sysfs(self, name: str, value: object, timeout: float = PATIENCE_S) -> None:
        __tracebackhide__ = True
        self._wait(name, lambda: self.vm.read(f"/sys/kernel/accelward/cards/{self.bdf}/{name}",
                                              missing=""), str(value), timeout)

    def status(self) -> dict:
        """Its entry in `accelwardctl status --json`; empty if it has none."""
        return next((card for card in self.vm.status()["cards"] if card["device"] == self.bdf), {})

    def wait_state(self, state: str, timeout: float = PATIENCE_S) -> None:
        __tracebackhide__ = True
        self._wait("state", lambda: self.status().get("state"), state, timeout)

    def wait_reading(self, name: str, value: object) -> dict:
        __tracebackhide__ = True
        return self.vm.wait(lambda: (status := self.status()).get(name) == value and status,
                            f"{name} of {self} to be {value}")

    def wait_holder(self, job, timeout: float = PATIENCE_S) -> dict:
        """Wait until the daemon has sampled a job's memory on this card."""
        __tracebackhide__ = True
        return self.vm.wait(lambda: next((holder for holder in self.status().get("holders", [])
                                          if holder["pid"] == job.pid and holder.get("memory")),
                                         None), f"pid {job.pid} to hold {self}", timeout)

    def _wait(self, name: str, read, wanted: str, timeout: float) -> None:
        __tracebackhide__ = True
        try:
            self.vm.wait(lambda: read() == wanted, f"{name} of {self} to be {wanted}", timeout)
        except AssertionError as error:
            raise AssertionError(f"{error}; it is {read()!r}") from None
