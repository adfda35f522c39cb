"""A process in the guest that holds device memory: the host's end of guest/workload.c."""
import itertools
import json
import os
import shlex
from pathlib import Path
from typing import Sequence

from .card import Card, Chip
from .shell import Process

CONTAINER = "3f2a9c1b" + "5d7e0a46" * 7
_MEMORY_NODES = {"ascend": "/dev/devmm_svm", "hygon": "/dev/kfd"}
_numbers = itertools.count(1)


def _chip(target: Card | Chip) -> Chip:
    return target.chips[0] if isinstance(target, Card) else target


def _address(target: Card | Chip) -> str:
    chip = _chip(target)
    return f"{_MEMORY_NODES[chip.card.vendor]} {chip.id}"


class Job(Process):
    def __init__(self, vm, name: str = "workload", args: Sequence[str] = (), env: str = "",
                 container: bool | str = False, runc: bool = False, cgroup: str = "",
                 sees: Sequence[Card | Chip] = (), opens: Sequence[Card] = (), uid: int = 0,
                 ignore_term: bool = False, redirect: str = ""):
        super().__init__(vm, 0)
        self.folder = f"/rig/jobs/{next(_numbers)}"
        self.output_path = f"{self.folder}/output"
        self.container = container if isinstance(container, str) else \
            CONTAINER if container or runc else ""
        self._steps = 0
        self._held: dict[Chip, int] = {}
        if self.container and not cgroup:
            cgroup = f"system.slice/docker-{self.container}.scope"
        self._launch([f"{self.folder}/{name}", *args], env, cgroup if runc else "",
                     redirect or f">{self.output_path} 2>&1")

        steps = []
        if cgroup and not runc:
            cgroup = os.path.join("/sys/fs/cgroup", cgroup)
            vm.sh(f"mkdir -p {shlex.quote(cgroup)}")
            steps += [f"join {cgroup}/cgroup.procs"] + ["contain"] * bool(self.container)
        if ignore_term or self.container:
            steps.append("ignore-term" if ignore_term else "handle-term")
        steps += [f"expose {_address(chip)}" for chip in sees]
        steps += [f"open {node}" for card in opens for node in self._nodes(card)]
        self.do(*steps)
        if uid:
            vm.sh("chmod a+rw /dev/kfd /dev/devmm_svm /dev/davinci* 2>/dev/null || true")
            self.do(f"user - {uid}")
        if runc:
            self.pid = int(vm.read(f"{self.folder}/pid"))

    def _launch(self, command: list[str], env: str, runc_cgroup: str, redirect: str) -> None:
        folder, env = self.folder, f"{env} WORKLOAD={self.folder}"
        prepare = (f"mkdir -p {folder} && cd {folder} && mkfifo steps && : >done && "
                   f"ln /rig/workload {shlex.quote(command[0])} && cd /")
        launch = f"{env} exec {shlex.join(command)}"
        if runc_cgroup:
            self.vm.put(f"{folder}/config.json", _runc_config(command, env, runc_cgroup))
            launch = (f"mkdir {folder}/rootfs && exec runc run -d -b {folder} "
                      f"--pid-file {folder}/pid {self.container}")
        launcher = self.vm.spawn(f"{prepare} && {launch} {redirect}")
        self.vm.wait(lambda: self._progress() or launcher.returncode, "the job to start")
        if not self._progress():
            raise AssertionError(f"the job did not start: {self.output}")
        if runc_cgroup:
            launcher.wait()
        self.pid = self._progress()[2]
        self._in_runc = bool(runc_cgroup)

    @staticmethod
    def _nodes(card: Card) -> list[str]:
        own = ["/dev/davinci_manager", *(f"/dev/davinci{chip.id}" for chip in card.chips)]
        return own * (card.vendor == "ascend") + [_MEMORY_NODES[card.vendor]]

    def _progress(self) -> list[int]:
        return [int(word) for word in self.vm.read(f"{self.folder}/done", missing="").split()]

    def do(self, *steps: str, wait: bool = True) -> None:
        """Have it take these steps of workload.c, with no pause between them."""
        if not steps:
            return
        self._steps += len(steps)
        self.vm.write(f"{self.folder}/steps", "\n".join(steps) + "\n")
        if not wait:
            return
        self.vm.wait(lambda: self._progress()[0] == self._steps, f"the job to {steps}")
        _, error, pid = self._progress()
        if not self._in_runc:
            self.pid = pid
        if error:
            raise OSError(error, os.strerror(error), "; ".join(steps))

    @property
    def output(self) -> str:
        return self.vm.read(self.output_path, missing="")

    def hold(self, chip: Card | Chip, memory: int) -> None:
        """Hold exactly this much; OSError (ENOMEM) if the chip has no room."""
        self.do(f"hold {_address(chip)} {int(memory)}")
        self._held[_chip(chip)] = int(memory)

    def grow(self, chip: Card | Chip, per_second: int) -> None:
        """From the last hold(), until the chip is full or the next hold()."""
        self.do(f"grow {_address(chip)} {self._held.get(_chip(chip), 0)} {int(per_second)}")

    def _print_step(self, text: str | bytes | Path, fd: int) -> str:
        self.vm.put(f"{self.folder}/text", text)
        return f"print {self.folder}/text {fd}"

    def print(self, text: str | bytes | Path, fd: int = 2) -> None:
        self.do(self._print_step(text, fd))

    def abort(self, text: str | bytes | Path = "", fd: int = 2, unlink: str = "") -> None:
        """Print, delete a file and call abort(), all at once; returns when it has ended."""
        self.do(self._print_step(text, fd), *([f"unlink {unlink}"] if unlink else []), "abort",
                wait=False)
        self.wait()

    def exit(self, status: int = 0) -> None:
        self.do(f"exit - {status}", wait=False)
        self.wait()

    def spin_in_driver(self, card: Card, cpu: int, seconds: float, irqs_off: bool) -> None:
        """Returns at once. From now on the agent, and what it starts, keep off that CPU."""
        others = (1 << self.vm.machine.cpus) - 1 & ~(1 << cpu)
        self.vm.sh(f"taskset -p {others:x} $PPID && taskset -p {1 << cpu:x} {self.pid}")
        self.do(f"spin {_MEMORY_NODES[card.vendor]} {int(seconds * 1000)} {int(irqs_off)}",
                wait=False)

    def sleep_in_driver(self, card: Card, seconds: float, mapping: bool = False) -> None:
        """Returns once it is in D state, where it stays for this long or until vm.unblock()."""
        self.do(f"sleep{'-mapping' * mapping} {_MEMORY_NODES[card.vendor]} {int(seconds * 1000)}",
                wait=False)
        self.vm.wait(lambda: "driver_sleep" in self.vm.read(f"/proc/{self.pid}/stack"),
                     "the job to sleep")

    def block(self) -> None:
        """Readers of its memory files sleep in D state, and the files stay, until vm.unblock()."""
        self.vm.standin("block_job", self.pid)


def _runc_config(command: list[str], env: str, cgroup: str) -> str:
    def bind(path: str) -> dict:
        return {"destination": path, "source": path, "options": ["rbind"]}

    return json.dumps({
        "ociVersion": "1.0.2",
        "root": {"path": "rootfs"},
        "process": {"args": command, "env": shlex.split(env), "cwd": "/"},
        "mounts": [{"destination": "/proc", "type": "proc"}, bind("/dev"), bind("/rig")],
        "linux": {
            "cgroupsPath": f"/{cgroup}",
            "namespaces": [{"type": kind} for kind in ("pid", "mount", "ipc", "uts")],
            "resources": {"devices": [{"allow": True, "access": "rwm"}]},
        },
    })
