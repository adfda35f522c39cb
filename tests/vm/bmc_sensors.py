"""A BMC with sensors and an event log: OpenIPMI's ipmi_sim, behind QEMU's KCS port.

A scenario takes the fixture `sensors` before `vm`, and calls `sensors.attach(vm)` in each boot. The
BMC outlives a reset of the guest, with its readings and its log. It is for amd64.

    sensors.set(fans=9000, power=620)             from the scenario
    /rig/bmc-set 'fans=9000 power=620'            from a program in the guest

Either returns when the BMC has the values. These are the names, and the values at the start:

    fans=4000               all four fans, in rpm, by hundreds; 15000 is their full speed
    fan1 ... fan4           one of them; under 1000 is critical. A fifth bay is empty
    inlet=24                in degrees Celsius
    power=240               the host's draw in watts, by tens, up to 2550
    supply1=ok, supply2=ok  or failed, input_lost or absent. A third bay is empty
    log=supply_failed       adds an entry to the event log; see EVENTS

QEMU's own simulator cannot set a supply's state, and cannot stall. The watchdog is bmc.py's,
since a ping does not restart the timer of ipmi_sim 2.0.33.
"""
import contextlib
import select
import socket
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from bmc import (APPLICATION, END_OF_COMMAND, END_OF_MESSAGE, OK, TIMER_COMMANDS, Timer, answer_to,
                 extern_devices, unescape)
from rig import build, debian
from rig.host import NATIVE, TRIPLETS, RigError, cached

TEMPERATURE, FAN, SUPPLY, POWER_UNIT, OTHER, WATCHDOG = 0x01, 0x04, 0x08, 0x09, 0x0b, 0x23
THRESHOLD, SPECIFIC = 0x01, 0x6f
CELSIUS, WATTS, RPM = 1, 6, 18
NETFN_OEM, BAD_DATA = 0x30, b"\xcc"
# As Bmc.requests has them.
GET_READING, GET_RECORD, PING, GET_TIMER = (0x04, 0x2d), (0x0a, 0x23), (0x06, 0x22), (0x06, 0x25)
# The bits of a supply's state: present, failed, and input lost.
SUPPLY_STATES = {"absent": [], "ok": [0], "failed": [0, 1], "input_lost": [0, 3]}
# A sensor's type, the type of its events, and the event's offset.
EVENTS = {"supply_failed": (SUPPLY, SPECIFIC, 1), "input_lost": (SUPPLY, SPECIFIC, 3),
          "power_lost": (POWER_UNIT, SPECIFIC, 4), "overheat": (TEMPERATURE, THRESHOLD, 9)}


class Sensor(NamedTuple):
    name: str
    type: int
    entity: tuple[int, int]
    unit: int = 0
    step: int = 1
    normal_most: int = 0
    critical_below: int = 0

    def record(self, number: int) -> bytes:
        """A full sensor record, or a compact one where there is no unit: IPMI 2.0, section 43."""
        body = bytes([0x20, 0, number, *self.entity, 0x7f, 0x68, self.type])
        if self.unit:
            body += bytes([THRESHOLD, 0, 0x20, 0, 0, 2 * bool(self.critical_below), 0,
                           0, self.unit, 0, 0, self.step, 0, 0, 0, 0, 0,
                           2 * bool(self.normal_most), 0, self.normal_most // self.step, 0, 255, 0,
                           0, 0, 0, 0, self.critical_below // self.step, 0]) + bytes(5)
        else:
            body += bytes([SPECIFIC, 0x0f, 0, 0x0f, 0, 0x0f, 0, 0xc0]) + bytes(10)
        body += bytes([0xc0 | len(self.name)]) + self.name.encode()
        return bytes([number, 0, 0x51, 1 if self.unit else 2, len(body)]) + body


# The inlet's name says nothing, and a processor's misleads.
SENSORS = {
    "processor": Sensor("CPU Inlet Temp", TEMPERATURE, (0x03, 1), CELSIUS),
    "inlet": Sensor("Temp", TEMPERATURE, (0x37, 1), CELSIUS),
    "processor_power": Sensor("CPU Power", OTHER, (0x03, 1), WATTS),
    "power": Sensor("Power", OTHER, (0x07, 1), WATTS, 10),
    **{f"fan{n}": Sensor(f"FAN{n} Speed", FAN, (0x1e, n), RPM, 100, 15000, 900)
       for n in range(1, 6)},
    **{f"supply{n}": Sensor(f"PS{n} Status", SUPPLY, (0x0a, n)) for n in range(1, 4)},
}
NUMBERS = {key: number for number, key in enumerate(SENSORS, 1)}


def _unpacked(name: str, arch: str, packages: str) -> Path:
    return cached(f"{name}-{arch}", f"fetching {name}",
                  lambda folder: debian.unpack(arch, packages.split(), folder))


def _libraries(root: Path, arch: str) -> list[Path]:
    return [root / top / TRIPLETS[arch] for top in ("lib", "usr/lib")]


def install_ipmitool(vm) -> None:
    root = _unpacked("ipmitool", vm.arch, "ipmitool libfreeipmi17 libreadline8 libssl3 libtinfo6")
    vm.put("/usr/bin/ipmitool", root / "usr/bin/ipmitool")
    for name in "libfreeipmi.so.17", "libreadline.so.8", "libcrypto.so.3", "libtinfo.so.6":
        [library] = [path for folder in _libraries(root, vm.arch) for path in folder.glob(name)]
        if not vm.exists(target := f"/lib/{TRIPLETS[vm.arch]}/{name}"):
            vm.put(target, library.resolve())


class SensorBmc(Timer, threading.Thread):
    """The simulator, and the wire to it, on which a scenario can listen and make it stall."""

    def __init__(self, folder: Path):
        super().__init__(daemon=True)
        self.qemu = extern_devices(folder / "socket")
        # Requests that it ignores: True for all, or some, such as {PING}.
        self.silent: bool | set[tuple[int, int]] = False
        self.delay = 0.0  # of each answer, in seconds
        # Each request's time, and its function and command.
        self.requests: list[tuple[float, tuple[int, int]]] = []
        self._lock = threading.Lock()
        self._listener = socket.create_server(str(folder / "socket"), family=socket.AF_UNIX)
        self._start_simulator(folder)
        self.set(fans=4000, inlet=24, power=240, supply1="ok", supply2="ok", supply3="absent",
                 processor=55, processor_power=90)
        self.start()

    def attach(self, vm, tool: bool = True) -> None:
        """Gives this boot /dev/ipmi0, /rig/bmc-set and Debian's ipmitool."""
        vm.modprobe("ipmi_si")
        vm.modprobe("ipmi_devintf")
        vm.put("/rig/bmc-set", build.program(vm.arch, build.GUEST_SOURCES / "bmc-set.c", "-static"))
        if tool:
            install_ipmitool(vm)
        vm.wait(lambda: vm.run("test -c /dev/ipmi0").returncode == 0, "/dev/ipmi0")

    def set(self, **values) -> None:
        for key, value in values.items():
            if key == "fans":
                self.set(**{f"fan{n}": value for n in range(1, 5)})
            elif key == "log":
                sensor, kind, offset = EVENTS[value]
                self._command(f"sel_add 0x20 2 0 0 0 0 0x20 0 4 {sensor} 1 {kind} {offset} 255 255")
            elif SENSORS[key].unit:
                raw = min(round(float(value) / SENSORS[key].step), 255)
                self._command(f"sensor_set_value 0x20 0 {NUMBERS[key]} {raw} 0")
            else:
                for bit in 0, 1, 3:
                    self._command(f"sensor_set_bit 0x20 0 {NUMBERS[key]} {bit} "
                                  f"{int(bit in SUPPLY_STATES[value])} 0")

    def count(self, request: tuple[int, int], since: float = 0) -> int:
        """How often it was asked this, since a time.monotonic()."""
        return sum(when >= since and asked == request for when, asked in list(self.requests))

    def close(self) -> None:
        self._simulator.kill()
        self._simulator.wait()

    def _start_simulator(self, folder: Path) -> None:
        root = _unpacked("openipmi", NATIVE, "openipmi libopenipmi0 libpopt0 libssl3")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        lines = ["mc_setbmc 0x20", "mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02",
                 "sel_enable 0x20 1000 0x0a", f"sensor_add 0x20 0 0 {WATCHDOG} {SPECIFIC}"]
        for key, sensor in SENSORS.items():
            at, record = f"0x20 0 {NUMBERS[key]}", sensor.record(NUMBERS[key])
            lines += [f"sensor_add {at} {sensor.type} {THRESHOLD if sensor.unit else SPECIFIC}",
                      f"main_sdr_add 0x20 {' '.join(map(hex, record))}"]
            if key != "fan5":
                lines.append(f"sensor_set_event_support {at} enable scanning per-state"
                             + f" {0:015}" * 4)
            if sensor.critical_below:
                lines.append(f"sensor_set_threshold {at} readable 000010 0 0 0 0 "
                             f"{sensor.critical_below // sensor.step} 0")
        (folder / "commands").write_text("\n".join([*lines, "mc_enable 0x20", ""]))
        (folder / "config").write_text('name "bmc"\nset_working_mc 0x20\n'
                                       f"serial 15 127.0.0.1 {port} codec VM\n")
        self._simulator = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", root / "usr/bin/ipmi_sim", "-c", folder / "config",
             "-f", folder / "commands", "-s", folder],
            env={"PATH": "/usr/bin:/bin",
                 "LD_LIBRARY_PATH": ":".join(map(str, _libraries(root, NATIVE)))},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
        self._await_prompt()
        self._line = socket.create_connection(("127.0.0.1", port))
        self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _await_prompt(self) -> None:
        said = b""
        while not said.endswith(b"> "):
            if not (more := self._simulator.stdout.read(4096)):
                raise RigError("ipmi_sim ended", said.decode())
            said += more
        if b"**" in said:
            raise RigError("ipmi_sim refused a command", said.decode())

    def _command(self, line: str) -> None:
        with self._lock:
            self._simulator.stdin.write(line.encode() + b"\n")
            self._await_prompt()

    def _set_from_guest(self, words: bytes) -> bytes:
        try:
            for key, value in (word.split("=") for word in words.decode().split()):
                self.set(**{key: value})
        except (KeyError, ValueError):
            return BAD_DATA
        return OK

    def _pass_on(self, frame: bytes, guest: socket.socket) -> None:
        message = unescape(frame)
        request = (message[1] >> 2, message[2])
        self.requests.append((time.monotonic(), request))
        if request[0] == NETFN_OEM:
            guest.sendall(answer_to(message, self._set_from_guest(message[3:-1])))
            return
        if self.silent is True or request in (self.silent or ()):
            return
        time.sleep(self.delay)
        if request[0] == APPLICATION and request[1] in TIMER_COMMANDS:
            guest.sendall(answer_to(message, self.answer_for_timer(request[1], message[3:-1])))
        else:
            self._line.sendall(frame + END_OF_MESSAGE)

    def run(self) -> None:
        unread = b""
        with self._listener, self._line, self._listener.accept()[0] as guest, \
                contextlib.suppress(ConnectionError):
            while True:
                self.reset_if_expired(guest)
                if not (ready := select.select([self._line, guest], [], [], 0.05)[0]):
                    continue
                if not (data := ready[0].recv(4096)):
                    return
                if ready[0] is self._line:
                    guest.sendall(data)
                    continue
                for byte in (data[i:i + 1] for i in range(len(data))):
                    if byte == END_OF_MESSAGE:
                        self._pass_on(unread, guest)
                    elif byte == END_OF_COMMAND:
                        self._line.sendall(unread + byte)
                    unread = b"" if byte in (END_OF_MESSAGE, END_OF_COMMAND) else unread + byte


@pytest.fixture
def sensors(request, tmp_path_factory):
    """It must come before `vm` among a scenario's arguments."""
    with contextlib.closing(SensorBmc(tmp_path_factory.mktemp("bmc"))) as bmc:
        request.node.add_marker(pytest.mark.machine(qemu=bmc.qemu))
        yield bmc
