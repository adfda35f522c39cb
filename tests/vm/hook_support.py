"""A hook in the guest that keeps what it is given, once the guest has a "network"."""
import json

_HOOK = "#!/bin/sh\ntest ! -e /run/offline && exec cat >>/run/hooked\n"


def add_hook(vm):
    vm.put("/etc/accelward.hooks/keep", _HOOK, mode=0o700)


def go_offline(vm):
    vm.put("/run/offline", "")


def go_online(vm):
    vm.sh("rm /run/offline")


def hooked(vm, **fields):
    """The alerts that the hook has taken, with these values."""
    text = vm.read_bytes("/run/hooked").decode() if vm.exists("/run/hooked") else ""
    alerts = map(json.loads, text.split("\n")[:-1])
    return [alert for alert in alerts if fields.items() <= alert.items()]


def wait_hooked(vm, **fields):
    __tracebackhide__ = True
    return vm.wait(lambda: hooked(vm, **fields), f"the hook to take {fields}")[0]
