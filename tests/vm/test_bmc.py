"""The BMC's sensors, through the kernel's drivers and ipmitool, from OpenIPMI's simulator."""
import time

import pytest

from bmc_sensors import GET_READING, GET_RECORD, GET_TIMER, PING
from hang_support import postmortem, settings, wait_armed
from rig import GiB

pytestmark = pytest.mark.only("amd64")
QUICK = "[cards]\nsample_interval = 200ms\n"


def coverage(vm):
    return vm.status()["coverage"]["bmc"]


def wait_bmc(vm, check=bool):
    return vm.wait(lambda: (bmc := vm.status().get("bmc")) and check(bmc) and bmc, "the BMC")


def wait_reason(vm, text):
    vm.wait(lambda: text in coverage(vm)["reason"], text)


def readers(vm):
    return vm.run("cat /proc/[0-9]*/comm | grep -xE 'ipmitool|aw-bmc'").stdout.split()


def times_of(sensors, request, since):
    return [when for when, asked in sensors.requests if when > since and asked == request]


def busy_card(vm, sensors):
    sensors.attach(vm)
    card = vm.plug("hygon")
    card.set(celsius=45, busy=90)
    return card


def test_the_bmc_is_read_and_one_that_hangs_delays_nothing(sensors, vm):
    card = busy_card(vm, sensors)
    vm.start(QUICK)
    bmc = wait_bmc(vm)
    assert bmc.pop("age") < 5
    assert bmc == {
        "inlet_temperature": 24, "power": 240, "fan_speed": 4000, "fan_unit": "rpm",
        "fans": [{"name": f"FAN{n} Speed", "speed": 4000, "speed_max": 15000, "unit": "rpm",
                  "failed": False} for n in range(1, 5)],
        "supplies": [{"name": f"PS{n} Status", "state": state, "failed": False}
                     for n, state in enumerate(["ok", "ok", "absent"], 1)]}
    assert coverage(vm)["state"] == "full"

    listed = sensors.count(GET_RECORD)
    vm.sh("/rig/bmc-set 'fan2=0 inlet=31 supply2=input_lost'")
    bmc = wait_bmc(vm, lambda bmc: bmc["supplies"][1]["failed"] and bmc["inlet_temperature"] == 31
                   and bmc["fans"][1]["failed"])
    assert bmc["fan_speed"] == 3000 and sensors.count(GET_RECORD) == listed

    job = vm.job(card, GiB)
    card.wait_holder(job)
    sensors.silent, since = True, time.monotonic()
    vm.wait(lambda: any(when > since for when, _ in sensors.requests), "a request to hang")
    card.drop()
    card.wait_state("lost")
    job.wait()
    incident = vm.wait_incident(device=card.bdf)
    assert 'Power: the BMC says that supply "PS2 Status" has lost its input.' in \
        incident["suspected"]
    assert incident["blame"] == "power" and not incident["proven"]
    wait_reason(vm, "does not answer")
    assert not vm.status()["gaps"] and len(readers(vm)) <= 2


@pytest.mark.slow
def test_a_bmc_that_hangs_in_a_reading_gathers_no_processes_and_is_read_again(sensors, vm):
    def stays_lively():
        card.set(celsius=(celsius := next(temperatures)))
        card.wait_reading("temperature", celsius)
        assert readers(vm).count("ipmitool") <= 1
        return "does not answer" in coverage(vm)["reason"]

    temperatures = (45 + step % 2 for step in range(10000))
    card = busy_card(vm, sensors)
    vm.start(QUICK)
    wait_bmc(vm)
    sensors.silent = {GET_READING}
    vm.wait(stays_lively, "the deadline")
    vm.wait(lambda: not readers(vm), "the reader to be ended")
    sensors.silent = False
    sensors.set(inlet=30)
    wait_bmc(vm, lambda bmc: bmc["inlet_temperature"] == 30)
    assert coverage(vm)["state"] == "full" and not vm.incidents()


@pytest.mark.slow
def test_the_bmc_is_left_alone_while_our_ping_is_late(sensors, vm):
    busy_card(vm, sensors)
    vm.modprobe("ipmi_watchdog")
    vm.start(QUICK + settings(timeout=60), module=None)
    wait_armed(vm)
    wait_bmc(vm)
    sensors.silent, since = {GET_READING}, time.monotonic()
    vm.wait(lambda: sensors.count(GET_READING, since), "a reading to be under way")
    sensors.silent = {GET_READING, PING}
    wait_reason(vm, "a ping of its watchdog was late")
    since = time.monotonic()
    vm.stays(lambda: "ipmitool" not in readers(vm), 12)
    # The kernel may still have had one request of ours.
    assert sensors.count(GET_READING, since) <= 1 and not sensors.count(GET_TIMER, since)
    sensors.silent, since = False, time.monotonic()
    vm.wait(lambda: coverage(vm)["state"] == "full", "readings again")
    assert times_of(sensors, PING, since)[0] + 4 < times_of(sensors, GET_TIMER, since)[0]


@pytest.mark.slow
def test_a_slow_bmc_takes_every_ping_while_it_is_read(sensors, vm):
    busy_card(vm, sensors)
    vm.modprobe("ipmi_watchdog")
    vm.start(QUICK + settings(timeout=40), module=None)
    wait_armed(vm)
    wait_bmc(vm)
    sensors.delay, since = 0.2, time.monotonic()
    vm.wait(lambda: sensors.count(GET_TIMER, since) == 2, "a reading, and the start of the next")
    began, again = times_of(sensors, GET_TIMER, since)[:2]
    ended = max(when for when in times_of(sensors, GET_READING, began) if when < again)
    assert any(when < ended for when in times_of(sensors, PING, began)), "no ping cut in"
    assert again - ended >= 3 * (ended - began)
    assert coverage(vm)["state"] == "full"
    assert vm.status()["coverage"]["watchdog"]["state"] == "full"


@pytest.mark.slow
def test_the_bmc_is_left_alone_while_another_programs_ping_is_late(sensors, vm):
    busy_card(vm, sensors)
    vm.start(QUICK + "[watchdog]\nenabled = off\n", module=None)
    wait_bmc(vm)
    # A timer of 30 s that takes no action.
    vm.sh("ipmitool raw 6 0x24 4 0 0 0 0x2c 1 && ipmitool mc watchdog reset")
    since = time.monotonic()
    wait_reason(vm, "a ping of its watchdog was late")
    late = time.monotonic()
    assert sensors.count(GET_READING, since + 10)
    vm.wait(lambda: sensors.count(GET_TIMER, late), "another look at the timer")
    assert not sensors.count(GET_READING, late)
    vm.sh("ipmitool mc watchdog reset")
    vm.wait(lambda: coverage(vm)["state"] == "full", "readings again")


@pytest.mark.slow
@pytest.mark.machine(disk=True)
def test_fans_that_ignore_a_card_are_warned_of_and_are_in_the_postmortem(sensors, vm):
    card = busy_card(vm, sensors)
    vm.start(QUICK)
    card.wait_reading("temperature", 45)
    sensors.set(inlet=25)
    wait_bmc(vm, lambda bmc: bmc["inlet_temperature"] == 25)
    card.set(celsius=84)
    warning = vm.wait_incident(kind="fans_unchanged")
    said = "the card rose from 45 to 84 °C and no fan sped up (4000 rpm)"
    assert said in warning["summary"] and "fan mode" in warning["advice"][0]
    assert card.status()["state"] == "ok"

    sensors.set(log="supply_failed")
    vm.reset()
    sensors.attach(vm)
    vm.start(QUICK)
    vm.wait_incident(kind="unclean_boot")
    found = postmortem(vm)
    assert said in found["factors"]["heat"]["reason"]
    assert "The BMC logged a power supply that failed" in found["factors"]["power"]["reason"]
    assert set(found["bmc"]["past"]["fan_speed"]["values"]) - {None} == {4000}


@pytest.mark.slow
@pytest.mark.machine(systemd=True)
def test_the_service_can_read_the_bmc(sensors, vm):
    sensors.attach(vm)
    vm.daemon.start()
    assert wait_bmc(vm)["inlet_temperature"] == 24
