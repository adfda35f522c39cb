"""`make demo`: the installed service in a guest, with jobs and faults on stand-in cards."""
import shutil
import sys
import textwrap

from rig import GiB, Guest, Machine, MiB, build, kernel
from rig.host import NATIVE, ROOT, RigError, progress

DUMP = ROOT / "tests/cases/k100-reshape-and-cache.log"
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
        print(paint(CYAN, f"\n# accelwardctl {arguments}"), self.vm.ctl(arguments), sep="\n",
              flush=True)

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


def add_vendor_library(vm: Guest, held: dict) -> None:
    """Only Huawei's library tells how much memory an Ascend card has."""
    vm.put("/usr/local/dcmi/libdcmi.so",
           build.program(vm.arch, ROOT / "tests/dcmi/libdcmi.c", "-shared", "-fPIC"))
    vm.put("/run/dcmi-standin", "".join(
        f"chip {card.slot}.0 {card.bdf} {card.chips[0].id}\n"
        f"memory {card.slot}.0 {card.memory // MiB} {used // MiB}\n"
        for card, used in held.items()))


def play(vm: Guest) -> None:
    show = Show(vm)
    first, second, dcu = vm.plug("ascend"), vm.plug("ascend"), vm.plug("hygon")
    held = {first: int(17.9 * GiB), second: 6 * GiB}
    add_vendor_library(vm, held)
    vm.modprobe("i6300esb")
    say("A guest with two stand-in Ascend 310P cards and a Hygon K100 runs `make install`.")
    progress("installing, which takes a while under emulation")
    print(vm.daemon.install())

    say("Three jobs start and take device memory.")
    jobs = {
        first: vm.job(first, held[first], name="mindie", runc=True, sees=[first]),
        second: vm.job(second, held[second], name="embedder", opens=[first],
                       cgroup="system.slice/embedder.service"),
        dcu: vm.job(dcu, 57 * GiB, name="vllm", container="9b41c07e" + "62fd13a8" * 7),
    }
    for card, job in jobs.items():
        card.wait_holder(job)
    show.ctl("status")

    say("vllm prints a VMFault hex dump in its container and aborts. The kernel logs nothing.")
    jobs[dcu].abort(DUMP)
    show.next_alert(dcu)

    say("A suspicion: the second Ascend card has one non-fatal PCIe error while embedder runs.")
    second.aer("nonfatal")
    show.next_alert(second)

    say("Proof: the first Ascend card drops off the bus. The kernel logs nothing this time either.")
    first.drop()
    lost = show.next_alert(first)
    jobs[first].wait()

    say("What the operator sees now.")
    for command in (f"explain {lost['ACCELWARD_INCIDENT']}", "incidents", "status"):
        show.ctl(command)
    say("The alerts, from `journalctl -t accelward`:")
    for entry in show.alerts:
        print(paint(YELLOW, wrap(entry["MESSAGE"], "   ")), end="\n\n")
    vm.check_health()
    if not (vm.daemon.alive and jobs[second].alive and second.can_dma()):
        raise AssertionError("the service has ended, or a suspicion was acted on")
    if not first.status()["fenced"]:
        raise AssertionError("the card that dropped out is not fenced")
    say("The suspicion was alerted and left alone: embedder still runs on its card. The failure "
        "was contained: its card is fenced, and mindie was ended. The guest and the service are "
        "still running. On a real host: sudo make install")


def main() -> None:
    try:
        with Guest(prepare(), Machine(systemd=True)) as vm:
            play(vm)
    except (AssertionError, RigError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
