"""The module alone: its parameters, its files, /dev/accelward, and unloading."""
import errno

import pytest

import module as aw
from module import Module, set_fenced, verdict

CARDS = "/sys/kernel/accelward/cards"
PCI_COMMAND = 4


def refusal(call, *arguments, **keywords) -> int:
    with pytest.raises(OSError) as caught:
        call(*arguments, **keywords)
    return caught.value.errno


def test_cards_are_found_at_load_and_later_and_nothing_else_is(vm):
    duo = vm.plug("duo")
    module = Module(vm)
    assert vm.sh(f"ls {CARDS}").split() == [duo.bdf]
    vm.plug("nic", slot=1, vendor_id=0x1d94, device_id=0x1458)
    dcu = vm.plug("hygon", slot=2)
    by_driver = vm.plug("hygon", slot=3, device_id=0x7777)
    assert [(card.sysfs("vendor"), card.sysfs("model")) for card in (duo, dcu, by_driver)] == [
        ("ascend", "Ascend 310P"), ("hygon", "Hygon K100"), ("hygon", "Hygon DCU")]
    assert module.info() == (1, 0, 0x3f7 if vm.arch == "arm64" else 0x3ff, 3, 0)
    assert module.card(0).chips == 2
    assert module.card(1) == (aw.PRESENT | aw.AER_NATIVE, dcu.bdf, list(map(str, dcu.ports)), 2, 1)
    assert refusal(module.card, 3) == errno.ENOENT


def test_ids_add_boards_and_bad_parameters_are_named(vm):
    Module(vm, "ids=abcd:0001=hygon,19e5:a222=ascend")
    assert vm.read(f"{CARDS}/0000:01:00.0/vendor") == "ascend"
    vm.unload_module()
    for parameter, reason in [("mode=contian", 'mode: "contian" is not one of'),
                              ("poll_card=2", 'poll_card: "2" is not one of'),
                              ("ids=19e5:a222=ascend,19e5=hygon", "ids: entry 2 is not")]:
        assert vm.run(f"insmod /rig/accelward.ko {parameter}").returncode
        assert reason in vm.dmesg() and not vm.exists(CARDS)


def test_anyone_reads_sysfs_and_only_root_does_more(vm):
    card = vm.plug("ascend")
    Module(vm)
    assert len(vm.sh(f"cat {CARDS}/{card}/*", user="nobody").splitlines()) == 8
    assert vm.run(f"echo 1 >{CARDS}/{card}/fenced", user="nobody").returncode
    assert vm.run("poke read 128 nonblock", user="nobody").returncode == errno.EACCES
    vm.sh("chmod 666 /dev/accelward")
    assert vm.run("poke read 128 nonblock", user="nobody").returncode == errno.EPERM
    for text in ("2", "yes", "10", ""):
        assert refusal(set_fenced, card, text) == errno.EINVAL
    assert verdict(card) == ("ok", False)


def test_state_is_pollable_and_the_worse_of_two_views(vm):
    card = vm.plug("hygon")
    module = Module(vm)
    vm.spawn(f"exec poke follow {CARDS}/{card}/state >/tmp/states")

    def wait_told(state):
        vm.wait(lambda: vm.read("/tmp/states", missing="").endswith(state), state)

    wait_told("ok")
    module.request(card, "publish", "degraded")
    wait_told("degraded")
    module.request(card, "latch", "failed", aw.ANSWERED)
    module.wait_fenced(card, "failed", "daemon")
    wait_told("failed")
    module.request(card, "publish", "degraded")
    assert card.sysfs("state") == "failed"
    module.request(card, "clear")
    wait_told("ok")


def test_every_request_is_answered_in_order_and_bad_ones_are_refused(vm):
    card = vm.plug("hygon")
    module = Module(vm)
    for operation in ("clear", "fence", "fence", "latch", "latch", "clear"):
        module.request(card, operation, "lost" if operation == "latch" else "ok")
    vm.wait(lambda: len(module.records(type="clear")) == 2)
    assert [record.type for record in module.records()] == \
        "add clear fence fence latch fence fence clear".split()
    assert refusal(module.request, "0000:02:00.0", "fence") == errno.ENODEV
    assert refusal(module.request, card, "latch", "degraded") == errno.EINVAL
    assert refusal(module.request, card, "none") == errno.EINVAL
    assert refusal(module.request, card, "fence", flags=aw.GUESS) == errno.EINVAL
    for bad in (dict(mode=2), dict(poll_ms=0), dict(dropout_polls=0), dict(burst_limit=17),
                dict(stall_ms=1), dict(storm_hold_ms=0)):
        assert refusal(module.configure, **bad) == errno.EINVAL
    assert refusal(module.poke, "ioctl 0xac7f 00") == errno.ENOTTY


@pytest.mark.parametrize("how", ["block", "poll"])
def test_one_reader_at_a_time_waits_for_whole_records(vm, how):
    card, _ = vm.plug("ascend"), vm.plug("ascend")
    module = Module(vm)
    assert refusal(module.poke, "read 127 nonblock") == errno.EINVAL
    assert [len(module.poke("read 255 nonblock")) for _ in range(2)] == [128, 128]
    assert refusal(module.poke, "read 128 nonblock") == errno.EAGAIN
    reader = vm.spawn(f"exec poke read 128 {how} >/tmp/record")
    vm.wait(lambda: "accelward" in vm.run(f"ls -l /proc/{reader.pid}/fd").stdout)
    assert refusal(module.info) == errno.EBUSY
    assert vm.run("rmmod accelward").returncode and reader.alive
    card.aer("correctable")
    assert (reader.wait(), len(vm.read("/tmp/record"))) == (0, 256)


def test_repeats_are_merged_and_a_flood_costs_only_its_source(vm):
    quiet, noisy = vm.plug("ascend"), vm.plug("hygon")
    module = Module(vm)
    noisy.aer("correctable", count=50)
    noisy.wait_sysfs("aer_correctable", 50)
    merged = module.records(type="aer")
    assert sum(record.count for record in merged) == 50 and len(merged) < 25

    module.forget()
    quiet.aer("correctable")
    # 4.19 rescans the bus as it recovers, and a fence that has to wait for that makes two records.
    aw.strike(quiet)
    quiet.wait_sysfs("state", "failed")
    vm.sh(f"for i in $(seq 400); do echo 1 >{CARDS}/{noisy}/fenced; "
          f"echo 0 >{CARDS}/{noisy}/fenced; done")
    kept = len(module.records(device=noisy))
    dropped = module.info().dropped
    assert kept + dropped == 800 and dropped > 0
    assert sum(record.lost for record in module.records()) == dropped
    assert [record.type for record in module.records(device=quiet)][:3] == ["aer", "aer", "latch"]
    assert module.records()[-1].seq == max(record.seq for record in module.records())


def test_it_unloads_in_the_middle_of_anything(vm):
    noisy, rebound = vm.plug("ascend"), vm.plug("hygon")
    # QEMU 7.2 can crash when one CPU maps or unmaps a BAR while another touches a device. So the
    # card that comes and goes decodes no address, and has no driver that would turn that on.
    restless = vm.plug("hygon", driver="none")
    restless.write_config(PCI_COMMAND, 0)
    Module(vm)
    assert vm.exists(f"{CARDS}/{restless}")
    control, driver = "/sys/kernel/standin/control", f"/sys/bus/pci/drivers/{rebound.model.driver}"
    loops = [vm.spawn(f"until [ -e /tmp/stop ]; do {body}; done 2>/dev/null; true") for body in (
        f"echo aer {noisy} 2 64 3 >{control}; echo dma_fault {noisy} 1 >{control}",
        f"echo 1 >{restless.path}/remove; echo 1 >/sys/bus/pci/rescan; "
        f"echo {rebound} >{driver}/unbind; echo {rebound} >{driver}/bind",
        f"for c in {CARDS}/*; do echo 1 >$c/fenced; cat $c/* >/dev/null; echo 0 >$c/fenced; done")]
    vm.sh("for i in $(seq 10); do rmmod accelward && insmod /rig/accelward.ko || exit; done; "
          "rmmod accelward; touch /tmp/stop", timeout=600)
    assert [loop.wait() for loop in loops] == [0, 0, 0]
    assert not vm.exists("/sys/kernel/accelward") and not vm.exists("/dev/accelward")
    assert restless.present and vm.exists(f"{rebound.path}/driver")
