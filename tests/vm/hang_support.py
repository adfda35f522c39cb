"""What the scenarios of hangs and watchdogs share."""
import json

DOG = "/sys/class/watchdog/watchdog0"
HISTORY = "/var/lib/accelward/incidents.jsonl"
TIMEOUT_S = 4
BMC = ["-device", "ipmi-bmc-sim,id=bmc", "-device", "isa-ipmi-kcs,bmc=bmc"]


def settings(more="", timeout=TIMEOUT_S):
    return f"[watchdog]\ntimeout = {timeout}s\n{more}\n"


def coverage(vm):
    return vm.status()["coverage"]["watchdog"]


def pingers(vm):
    names = vm.run("grep -lx aw-watchdog /proc/[0-9]*/comm").stdout.split()
    return sorted(int(name.split("/")[2]) for name in names)


def wait_armed(vm):
    vm.wait(lambda: "is armed" in coverage(vm)["reason"] and len(pingers(vm)) == 2,
            "the watchdog to be armed")


def load_i6300esb(vm):
    """On 3.10 it is outside the watchdog class, and only the kernel's config tells of nowayout."""
    vm.modprobe("i6300esb")
    if not vm.exists(DOG):
        vm.put(f"/boot/config-{vm.kernel.release}", vm.kernel.headers / ".config")


def arm(vm, more="", module="", timeout=TIMEOUT_S):
    """Starts the product with the i6300esb."""
    load_i6300esb(vm)
    vm.start(settings(more, timeout), module)
    wait_armed(vm)


def running(vm):
    if state := vm.read(f"{DOG}/state", missing=""):
        return state == "active"
    return bool(vm.read_bytes("/sys/bus/pci/devices/0000:00:09.0/config", 0x68, 1)[0] & 2)


def outlives_three_timeouts(vm, armed=True, timeout=TIMEOUT_S):
    vm.stays(lambda: running(vm) == armed, 3 * timeout + 1, f"armed={armed}")


def postmortem(vm, options=""):
    return json.loads(vm.ctl(f"postmortem --json {options}"))


def wait_recorded(vm, check, what):
    """Until a post-mortem of the record so far would pass the check."""
    def recorded():
        done = vm.run("accelwardctl postmortem --json --last")
        return done.returncode == 0 and check(json.loads(done.stdout))
    vm.wait(recorded, what)


def hangs(vm):
    return [incident for incident in vm.incidents()
            if any(event["kind"] == "host_lockup" for event in incident["events"])]
