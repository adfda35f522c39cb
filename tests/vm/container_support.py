"""Real Podman, Docker and containerd in a guest, and an image whose server uses a stand-in card.

It needs machine(systemd=True, containers=True). The server (serving/contained.c) takes:

    PORT          8000, on the host's loopback
    MEMORY_MIB    1024, which it takes on its chip
    LOAD_S        0, the seconds that it runs before it takes them and listens
    VENDOR        ascend or hygon, for a container that has the nodes of both
    ON_DEAD_CARD  Unset: a start on a dead card exits with 1, and a running server answers 500.
                  exit: a running server exits too, at its next request.
                  hang: a start stays for good, with whatever memory the driver granted.
"""
import hashlib
import io
import json
import tarfile

from rig.card import Card, Chip
from rig.shell import PATIENCE_S
from serving_support import program

IMAGE = "localhost/server:1"
SHARED_NODES = {"ascend": ["/dev/davinci_manager", "/dev/devmm_svm", "/dev/hisi_hdc"],
                "hygon": ["/dev/kfd", "/dev/mkfd"]}
HEALTHY = "--device accelward.io/card=healthy"
_ARCHIVE = "/rig/server.tar"


def _tar(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o755
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def _image(arch: str) -> bytes:
    """As `docker save` writes one, which all three engines load."""
    layer = _tar({"server": program(arch, "contained", "http").read_bytes()})
    config = json.dumps({
        "architecture": arch, "os": "linux", "config": {"Cmd": ["/server"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }).encode()
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    return _tar({"manifest.json": json.dumps(manifest).encode(), "config.json": config,
                 "layer.tar": layer})


def _first_chip(target: Card | Chip) -> Chip:
    return target.chips[0] if isinstance(target, Card) else target


def node_of(target: Card | Chip) -> str:
    chip = _first_chip(target)
    if chip.card.vendor == "ascend":
        return f"/dev/davinci{chip.id}"
    before = [card for card in chip.card.vm.cards
              if card.vendor == "hygon" and card.slot < chip.card.slot]
    return f"/dev/dri/renderD{128 + len(before)}"


def devices(target: Card | Chip) -> str:
    """The options with which the vendors' manuals give a container one chip."""
    nodes = [node_of(target), *SHARED_NODES[_first_chip(target).card.vendor]]
    return " ".join(f"--device {node}" for node in nodes)


def ask(vm, port: int = 8000) -> dict | None:
    """One request. A good answer has `chip`, and `started`: the guest's uptime at that start."""
    done = vm.run(f"exec bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port} && "
                  r"""printf "GET / HTTP/1.1\r\nConnection: close\r\n\r\n" >&3 && """
                  """{ read -rd "" -t 10 text <&3; echo "$text"; }'""")
    head, _, body = done.stdout.partition("\r\n\r\n")
    return json.loads(body) if head.startswith("HTTP/1.1 200") else None


def answers_on(target: Card | Chip, port: int = 8000) -> dict | None:
    chip = _first_chip(target)
    answer = ask(chip.card.vm, port)
    return answer if answer and answer["chip"] == chip.id else None


def wait_answer(target: Card | Chip, port: int = 8000, timeout: float = PATIENCE_S) -> dict:
    __tracebackhide__ = True
    chip = _first_chip(target)
    return chip.card.vm.wait(lambda: answers_on(chip, port),
                             f"an answer on port {port} from chip {chip.id}", timeout)


def wait_job(card: Card, container: str) -> None:
    """Until the daemon has seen the memory of the container with this id on the card."""
    __tracebackhide__ = True
    card.vm.wait(lambda: any(holder.get("container") == container and holder.get("memory")
                             for holder in card.status()["holders"]), "the server's memory")


def wait_offer(target: Card | Chip) -> None:
    """Until the CDI spec under /run gives this chip to whoever asks for a healthy one next."""
    __tracebackhide__ = True
    vm = _first_chip(target).card.vm

    def offered() -> bool:
        spec = json.loads(vm.read("/run/cdi/accelward.json", missing="null"))
        return bool(spec) and {"path": node_of(target)} in \
            spec["devices"][0]["containerEdits"]["deviceNodes"]

    vm.wait(offered, f"the spec to offer {node_of(target)}")


class Engine:
    """Starts "podman", "docker" or "containerd" and loads the image. After a reboot, call boot().

    The guest has no bridge and no firewall, so containers use the host's network.
    """

    def __init__(self, vm, name: str):
        self.vm, self.name = vm, name
        if name == "docker":
            vm.put("/etc/default/docker", 'DOCKER_OPTS="--bridge=none --iptables=false"\n')
        self.boot()
        vm.put(_ARCHIVE, _image(vm.arch))
        vm.sh(f"ctr images import {_ARCHIVE}" if name == "containerd" else
              f"{name} load -i {_ARCHIVE}")

    def boot(self) -> None:
        self.vm.modprobe("overlay")
        if self.name != "podman":
            self.vm.sh(f"systemctl start {self.name}", timeout=3 * PATIENCE_S)

    def command(self, name: str, options: str = "", verb: str = "run -d", **settings) -> str:
        """The command that starts a server; settings are its variables, in lower case."""
        options += "".join(f" --env {key.upper()}={value}" for key, value in settings.items())
        if self.name == "containerd":
            return f"ctr {verb} --net-host {options} {IMAGE} {name}"
        return f"{self.name} {verb} --name {name} --network host {options} {IMAGE}"

    def run(self, name: str, options: str = "", **settings) -> str:
        """Starts a server, which must not be refused. Podman and Docker return its id."""
        return self.vm.sh(self.command(name, options, **settings))

    def inspect(self, name: str) -> dict:
        """Of Podman or Docker, as is logs()."""
        return json.loads(self.vm.sh(f"{self.name} container inspect {name}"))[0]

    def logs(self, name: str) -> str:
        return self.vm.sh(f"{self.name} logs {name} 2>&1")
