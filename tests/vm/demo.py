"""`make demo`: the installed service in a guest, with jobs and faults on stand-in cards."""
import shutil
import sys
import textwrap
import time

from container_support import HEALTHY, Engine, wait_answer, wait_offer
from rig import GiB, Guest, Machine, MiB, build, kernel
from rig.host import NATIVE, ROOT, RigError, progress
from rig.shell import Process

DUMP = ROOT / "tests/cases/k100-reshape-and-cache.log"
MODEL_SIZE = 18330 * MiB
BOLD, YELLOW, CYAN = "1", "1;33", "36"


def paint(style: str, text: str) -> str:
    return f"\033[{style}m{text}\033[0m" if sys.stdout.isatty() else text


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, min(shutil.get_terminal_size((100, 24)).columns, 120),
                         initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def say(text: str) -> None:
    print("\n" + paint(BOLD, wrap(f"== {text}")), flush=True)


class Show:
    def __init__(self, vm: Guest):
        self.vm, self.alerts = vm, []

    def ctl(self, arguments: str) -> None:
        self.shell(f"accelwardctl {arguments}")

    def shell(self, command: str) -> None:
        print(paint(CYAN, f"\n# {command}"), self.vm.sh(command), sep="\n", flush=True)

    def next_alert(self, card) -> dict:
        """Print alerts as they reach the journal, up to the next one about this card."""
        def arrived() -> dict | None:
            entries = [entry for entry in self.vm.daemon.journal() if "ACCELWARD_KIND" in entry]
            new, self.alerts = entries[len(self.alerts):], entries
            for entry in new:
                print(paint(YELLOW, wrap(f"ALERT {entry['MESSAGE']}", "   ")), flush=True)
            return next((entry for entry in new if entry.get("ACCELWARD_CARD") == card.bdf), None)

        return self.vm.wait(arrived, f"an alert about {card}")


def prepare() -> kernel.Kernel:
    say("Preparing. A first run fetches a kernel and a small Debian, which takes a few minutes.")
    guest_kernel = kernel.from_debian(NATIVE)
    progress("building the daemon")
    for name in ("accelwardd", "accelwardctl"):
        build.product(NATIVE, name)
    build.module(guest_kernel)
    return guest_kernel


def set_memory(vm: Guest, held: dict) -> None:
    """Only Huawei's library tells how much memory an Ascend card has."""
    vm.put("/run/dcmi-standin.new", "".join(
        f"chip {card.slot}.0 {card.bdf} {card.chips[0].id}\n"
        f"memory {card.slot}.0 {card.memory // MiB} {used // MiB}\n"
        for card, used in held.items()))
    vm.sh("mv /run/dcmi-standin.new /run/dcmi-standin")


def request(card) -> None:
    wait_answer(card)
    print(f"   A request is answered from /dev/davinci{card.chips[0].id} ({card}).", flush=True)


def play(vm: Guest) -> None:
    show = Show(vm)
    first, second, dcu, other_dcu = map(vm.plug, ("ascend", "ascend", "hygon", "hygon"))
    vm.put("/usr/local/dcmi/libdcmi.so",
           build.program(vm.arch, ROOT / "tests/dcmi/libdcmi.c", "-shared", "-fPIC"))
    set_memory(vm, {first: MODEL_SIZE, second: 0})
    vm.modprobe("i6300esb")
    say("A guest with two stand-in Ascend 310P cards and two Hygon K100 runs `make install`.")
    progress("installing, which takes a while under emulation")
    print(vm.daemon.install())
    podman = Engine(vm, "podman")
    show.ctl("enable podman")
    wait_offer(first)

    say("Podman starts the service qwen, which asks for a healthy card. Two other jobs start too.")
    show.shell(podman.command("qwen", f"--restart always {HEALTHY}", memory_mib=MODEL_SIZE // MiB))
    request(first)
    vllm = vm.job(dcu, 57 * GiB, name="vllm", container="9b41c07e" + "62fd13a8" * 7)
    embedder = vm.job(other_dcu, 6 * GiB, name="embedder", cgroup="system.slice/embedder.service")
    first.wait_holder(Process(vm, podman.inspect("qwen")["State"]["Pid"]))
    dcu.wait_holder(vllm)
    other_dcu.wait_holder(embedder)
    show.ctl("status")

    say("vllm prints a VMFault hex dump in its container and aborts. The kernel logs nothing.")
    vllm.abort(DUMP)
    show.next_alert(dcu)

    say("A suspicion: the other K100 has one non-fatal PCIe error while embedder runs.")
    other_dcu.aer("nonfatal")
    show.next_alert(other_dcu)

    say("Proof: qwen's card drops off the bus. The kernel logs nothing this time either.")
    dropped = time.monotonic()
    first.drop()
    wait_answer(second)
    outage = time.monotonic() - dropped
    set_memory(vm, {first: 0, second: MODEL_SIZE})
    lost = show.next_alert(first)
    second.wait_holder(Process(vm, podman.inspect("qwen")["State"]["Pid"]))

    say("What the operator sees now.")
    for command in (f"explain {lost['ACCELWARD_INCIDENT']}", "incidents", "status"):
        show.ctl(command)
    say("The alerts, from `journalctl -t accelward`:")
    for entry in show.alerts:
        print(paint(YELLOW, wrap(entry["MESSAGE"], "   ")), end="\n\n")
    vm.check_health()
    if not (vm.daemon.alive and embedder.alive and other_dcu.can_dma()):
        raise AssertionError("the daemon has ended, or a suspicion was acted on")
    if not first.status()["fenced"]:
        raise AssertionError("the card that dropped out is not fenced")

    say("Nobody has touched qwen. Podman has restarted it, and it got the other card.")
    show.shell("podman ps --format '{{.Names}}: {{.Status}}'")
    request(second)
    say("The suspicion was alerted and left alone: embedder still runs on its card. The failure "
        "was contained: its card is fenced, and qwen was back on the other card after "
        f"{outage:.0f} s. On a real host: sudo make install")


def main() -> None:
    try:
        with Guest(prepare(), Machine(systemd=True, containers=True)) as vm:
            play(vm)
    except (AssertionError, RigError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
