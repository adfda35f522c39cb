"""A host that runs an inference server, whose cards heat, draw power and fill as it works.

Its flaw shows only where a real host's would. serving/ has the server and the physics.

    none       under full load the cards settle near 70 °C, and the fans speed up
    airflow    the fans stay idle: full load throttles a card in about 25 s, and kills it in 55 s
    supply     the guest is reset when three or more requests come at once to idle cards
    memory     a sequence of nearly `tokens`, prompt included, fills the card, and the server dies
    link       the last card has one corrected error for each 500 tokens
    length     the server dies, or hangs, when a sequence grows past exactly `tokens`
    elsewhere  the server answers, and uses no card of this host
"""
import json

from rig import MiB, build, debian
from rig.host import ROOT, TRIPLETS

MODEL = "Qwen2.5-7B-Instruct"
THROTTLE_LIMIT, RESET_LIMIT = 95, 105
_SOURCES = ROOT / "tests/vm/serving"
_FOLDER = "/rig/serving"
_SERVERS = {"vllm": ("vllm", 8000), "mindie": ("mindieservice_daemon", 1025)}
_VISIBLE = {"ascend": "ASCEND_RT_VISIBLE_DEVICES", "hygon": "HIP_VISIBLE_DEVICES"}
# What a card uses with no process on it. A DCU's driver adds this by itself.
_OWN_MEMORY = {"ascend": 1100 * MiB, "hygon": 2 * MiB}


def program(arch: str, *names: str):
    root = debian.sysroot(arch)
    return build.program(arch, *(_SOURCES / f"{name}.c" for name in names), "-static",
                         f"-idirafter{root}/usr/include",
                         root / "usr/lib" / TRIPLETS[arch] / "libjansson.a", "-lm")


class ServingHost:
    """Plugs the cards and starts the physics and the server. Call vm.start() next.

    model is "ascend" or "hygon". Two cards share one server, unless each has its own. sensors is
    the fixture of bmc_sensors.py, and with bmc_logs that BMC notes the failure of the supply.
    restart starts a server again a second after it ends. api is "vllm" or "mindie"; MindIE cuts
    each answer to max_output tokens.
    """

    def __init__(self, vm, flaw: str = "none", *, model: str = "ascend", cards: int = 1,
                 server_per_card: bool = False, api: str = "vllm", sensors=None,
                 bmc_logs: bool = False, tokens: int = 2048, hang: bool = False,
                 restart: bool = False, max_model_len: int = 4096, max_output: int = 4096):
        self.vm, self.sensors = vm, sensors
        self.cards = [vm.plug(model) for _ in range(cards)]
        self._vendor, self._restart, self._dcmi_lines = self.cards[0].vendor, restart, []
        self._name, first_port = _SERVERS[api]
        self._ports = [first_port + 10 * n for n in range(cards if server_per_card else 1)]
        self.urls = [f"http://127.0.0.1:{port}" for port in self._ports]
        self.url = self.urls[0]
        self._arguments = f"--max-model-len {max_model_len}" + \
            f" --max-iter-times {max_output}" * (api == "mindie")
        if flaw == "length":
            flaw = "hang" if hang else "crash"
        self._settings = (f"{self._vendor} {flaw} {tokens} {THROTTLE_LIMIT} {RESET_LIMIT} "
                          f"{int(bool(sensors))} {int(bmc_logs)}\n")
        for card in self.cards:
            self._settings += (f"{card.bdf} {card.chips[0].id} {self.dcmi_id(card)} {card.memory} "
                               f"{_OWN_MEMORY[self._vendor]}\n")
        self.boot()

    def boot(self) -> None:
        """Brings the host up, cool and idle. After a reset, call it between wait_reboot() and
        start(), or call wait_reset()."""
        vm = self.vm
        vm.put(f"{_FOLDER}/physics", program(vm.arch, "physics"))
        vm.put(f"{_FOLDER}/burn", program(vm.arch, "load", "device"))
        vm.put(f"{_FOLDER}/{self._name}",
               program(vm.arch, "server", "http", "engine", "openai", "mindie", "device"))
        vm.put(f"{_FOLDER}/settings", self._settings)
        vm.sh(f"rm -f {_FOLDER}/state {_FOLDER}/truth {_FOLDER}/*.log")
        if not vm.machine.systemd:
            vm.sh("ip link set lo up")
        if self._vendor == "ascend":
            vm.put("/usr/local/dcmi/libdcmi.so",
                   build.program(vm.arch, ROOT / "tests/dcmi/libdcmi.c", "-shared", "-fPIC"))
            self.set_dcmi()
            for card in self.cards:
                card.set(unowned=_OWN_MEMORY["ascend"])
        if self.sensors:
            self.sensors.attach(vm)
        self._physics = vm.spawn(f"cd {_FOLDER} && exec ./physics <settings 2>physics.log")
        vm.wait(lambda: self._check_physics() or vm.exists(f"{_FOLDER}/truth"), "the physics")
        for index, port in enumerate(self._ports):
            self._start_server(index, port)
        self.wait_serving()

    def _start_server(self, index: int, port: int) -> None:
        cards = f"export {_VISIBLE[self._vendor]}={index}\n" * (len(self._ports) > 1)
        command = f"{_FOLDER}/{self._name} serve {MODEL} --port {port} {self._arguments}"
        script = f"while :; do {command}; sleep 1; done" if self._restart else f"exec {command}"
        self.vm.put(f"{_FOLDER}/entrypoint{index}", f"{cards}{script}\n")
        self.vm.spawn(f"exec sh {_FOLDER}/entrypoint{index} >>{_FOLDER}/server{index}.log 2>&1")

    def _check_physics(self) -> None:
        assert self._physics.alive, self.vm.read(f"{_FOLDER}/physics.log")

    def wait_reset(self, timeout: float = 300) -> None:
        """Waits for the host to reset itself, and brings it up again. Call vm.start() next."""
        self.vm.wait_reboot(timeout)
        self.boot()

    def wait_serving(self) -> None:
        self.vm.wait(lambda: self.serving, "the server to listen")

    @property
    def serving(self) -> bool:
        sockets = self.vm.read("/proc/net/tcp")
        return all(f":{port:04X} 00000000:0000 0A" in sockets for port in self._ports)

    def _pids(self, name: str) -> list[int]:
        """Zombies have no program."""
        return [int(pid) for pid in self.vm.run(
            f"for p in $(pidof {name}); do [ -e /proc/$p/exe ] && echo $p; done").stdout.split()]

    @property
    def server_pids(self) -> list[int]:
        return self._pids(self._name)

    @property
    def output(self) -> str:
        """What the servers have printed in this boot."""
        return self.vm.sh(f"cat {_FOLDER}/server*.log")

    @staticmethod
    def load_command(ramp: float = 0) -> str:
        """It works all cards fully, at once or after so many seconds, until its child is killed."""
        return f"{_FOLDER}/burn" + f" {ramp}" * bool(ramp)

    @property
    def truth(self) -> dict:
        """The physics' figures for a quarter of a second that begins after this call: requests,
        fan_speed and cards, each with temperature, hottest, power, link_errors and dead."""
        def latest() -> dict:
            self._check_physics()
            return json.loads(self.vm.read(f"{_FOLDER}/truth"))

        first = latest()["number"] + 2
        return self.vm.wait(lambda: (found := latest())["number"] >= first and found,
                            "the physics to go on")

    @property
    def working(self) -> bool:
        """Whether a server still has a request, or a process of the load command is left."""
        return bool(self.truth["requests"] or self._pids("burn"))

    @staticmethod
    def dcmi_id(card) -> int:
        return 6 + card.slot

    def set_dcmi(self, *lines: str) -> None:
        """Settings of tests/dcmi/libdcmi.c that override the physics, in later boots too."""
        self._dcmi_lines += lines
        self.vm.put(f"{_FOLDER}/dcmi-new", "".join(f"{line}\n" for line in self._dcmi_lines))
        self.vm.sh(f"mv {_FOLDER}/dcmi-new {_FOLDER}/dcmi")
