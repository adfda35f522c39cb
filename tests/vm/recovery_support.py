"""Cards that only a reset revives, and the vendors' means of resetting them."""
import re

from rig import GiB
from test_vendor import Dcmi

QUICK = "[cards]\nsample_interval = 300ms\n[recovery]\nprobation = 2s\n"
RESETS = QUICK + "reset = on\n"


def mortal(card):
    """From now on its probe needs DMA, and it stays dead after a fatal error until one."""
    card.vm.standin("mortal", card.bdf)
    return card


def boots(card) -> int:
    return len(re.findall(f"standin: {card.bdf} booted", card.vm.dmesg()))


def script(vm, path: str, text: str) -> None:
    vm.sh(f"mkdir -p $(dirname {path}) && rm -f {path}")
    vm.put(path, f"#!/bin/sh\n{text}\n")
    vm.sh(f"chmod 755 {path}")


def in_band_reset(card, pause: float = 0.5) -> str:
    """Shell text for what Ascend's driver does: unbind, a silent bus, remove and rescan."""
    return (f"echo {card.bdf} >>/run/resets\n"
            f"echo {card.bdf} >{card.path}/driver/unbind\n"
            f"echo silence {card.bdf} 0 >/sys/kernel/standin/control\n"
            f"sleep {pause}\n"
            f"echo revive {card.bdf} >/sys/kernel/standin/control\n"
            f"echo 1 >{card.path}/remove\n"
            f"echo 1 >{card.port.path}/rescan")


def library(vm, *cards) -> Dcmi:
    dcmi = Dcmi(vm, *cards)
    for card in cards:
        number = dcmi.id(card)
        script(vm, f"/rig/reset{number}", in_band_reset(card))
        dcmi.set(f"reset {number}.0 /rig/reset{number}", f"serial {number} S{card.serial}",
                 f"alive {number} {card.path}/standin_alive")
    return dcmi


def hy_smi(vm, *cards) -> None:
    """Numbers the cards against their PCI order, so that a guessed index shows."""
    cards = cards[::-1]
    buses = "".join(f"HCU[{i}] : PCI Bus: {card.bdf.upper()}\\n" for i, card in enumerate(cards))
    resets = "".join(f"'--hcureset -d {i}') echo reset {card.bdf} 300 >/sys/kernel/standin/control"
                     f"; echo {card.bdf} >>/run/resets; sleep 1;;\n"
                     for i, card in enumerate(cards))
    script(vm, "/opt/hyhal/bin/hy-smi",
           f"case \"$*\" in\n--showbus) printf '{buses}';;\n"
           f"--help) echo '  --hcureset  Reset the HCU that -d names';;\n{resets}*) exit 1;;\nesac")


def resets(vm) -> list[str]:
    return vm.read("/run/resets", missing="").split()


def steps(incident) -> list[str]:
    return [f"{each['action']} {each['result']}" for each in incident["actions"]]


def wait_need(card, need: str) -> str:
    def found():
        recovery = card.status().get("recovery", {})
        return recovery.get("needs") == need and recovery

    return card.vm.wait(found, f"{card} to need {need}").get("why", "")


def refusal(vm, arguments: str) -> str:
    done = vm.run(f"accelwardctl {arguments}")
    assert done.returncode == 2, done.stdout
    return " ".join((done.stdout + done.stderr).split())


def holder(card, **options):
    job = card.vm.job(card, GiB, **options)
    card.wait_holder(job)
    return job


def wait_back(card, boot: int) -> None:
    card.vm.wait(lambda: boots(card) == boot and card.status().get("state") == "ok",
                 f"{card} to be back from reset {boot}")
