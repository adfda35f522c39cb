"""accelwardctl soak, on hosts that differ only in a hidden flaw."""
import json
import signal

import pytest

from curl_support import install_curl
from recovery_support import hy_smi, script
from serving_support import THROTTLE_LIMIT, ServingHost

pytestmark = pytest.mark.machine(disk=True)
slow, amd64 = pytest.mark.slow, pytest.mark.only("amd64")
LONGEST_S = 400


def start(vm, host) -> None:
    install_curl(vm)
    vm.start()
    vm.install("accelwardctl")
    for card in host.cards:
        vm.wait(lambda: {"temperature", "power"} <= card.status().keys(), f"readings of {card}")


def command(host, arguments: str = "--time 2min") -> str:
    return f"accelwardctl soak --yes --json --server {host.url} {arguments}"


def soak(vm, command: str, status: int) -> dict:
    done = vm.run(command, timeout=LONGEST_S)
    print(done.stderr)
    assert done.returncode == status, done.stdout
    return json.loads(done.stdout)


def results(report: dict) -> dict:
    return {phase["name"]: phase["result"] for phase in report["phases"]}


def answers(report: dict) -> dict:
    return {name: factor["answer"] for name, factor in report["factors"].items()}


def assert_blames_only(report: dict, cause: str, proven: bool) -> None:
    assert (report["result"], report["cause"], report["proven"]) == ("fail", cause, proven)
    assert [name for name, answer in answers(report).items()
            if answer in ("yes", "suspected")] == [cause]


def flawed(vm, bmc, flaw: str, **options) -> ServingHost:
    host = ServingHost(vm, flaw, cards=2, sensors=bmc, **options)
    start(vm, host)
    return host


@slow
@amd64
def test_a_soak_passes_a_sound_host(sensors, vm):
    host = flawed(vm, sensors, "none")
    report = soak(vm, command(host), 0)
    assert results(report) == {"idle": "pass", "memory": "pass", "link": "skipped", "heat": "pass",
                               "power": "pass", "length": "pass"}
    assert set(answers(report).values()) == {"no_sign"}
    assert [card["result"] for card in report["cards"]] == ["pass", "pass"]
    assert not host.working
    [incident] = vm.incidents()
    assert (incident["kind"], incident["priority"]) == ("soak", "notice")


@slow
@amd64
def test_a_soak_finds_no_airflow_and_stops_short_of_the_limit(sensors, vm):
    host = flawed(vm, sensors, "airflow")
    report = soak(vm, command(host, "--time 2min --html /tmp/soak.html"), 1)
    assert_blames_only(report, "heat", proven=True)
    assert results(report)["heat"] == "fail"
    assert "No fan sped up. Device memory did not run out." in report["summary"]
    assert "BMC" in report["advice"][0]
    assert all(card["hottest"] < THROTTLE_LIMIT for card in host.truth["cards"])
    assert not host.working and host.serving
    assert vm.wait_incident(kind="soak")["blame"] == "thermal"
    assert "Fans" in vm.read("/tmp/soak.html")


@slow
@amd64
@pytest.mark.parametrize("bmc_logs", [False, True], ids=["unwitnessed", "logged"])
def test_the_next_boot_finishes_a_soak_that_a_weak_supply_ended(sensors, vm,
                                                                bmc_logs):
    host = flawed(vm, sensors, "supply", bmc_logs=bmc_logs)
    vm.spawn(f"exec {command(host)} >/dev/null 2>&1")
    host.wait_reset(180)
    vm.start()
    incident = vm.wait_incident(kind="soak")
    assert (incident["blame"], incident["priority"]) == ("power", "error")
    report = soak(vm, "accelwardctl soak --last --json", 1)
    assert_blames_only(report, "power", proven=bmc_logs)
    assert (results(report)["heat"], results(report)["power"]) == ("pass", "fail")
    assert (answers(report)["heat"], answers(report)["memory"]) == ("no_sign", "no_sign")
    assert report["incident"] == incident["id"]
    vm.daemon.stop()
    vm.daemon.start()
    vm.stays(lambda: len(vm.incidents(kind="soak")) == 1, 3, "one report")


@slow
@amd64
def test_a_soak_finds_memory_that_runs_out(sensors, vm):
    host = flawed(vm, sensors, "memory")
    report = soak(vm, command(host), 1)
    assert_blames_only(report, "memory", proven=True)
    assert "max-model-len" in report["advice"][0]


@slow
@amd64
def test_a_soak_finds_a_link_that_errs_under_traffic(sensors, vm):
    host = flawed(vm, sensors, "link")
    report = soak(vm, command(host), 1)
    assert_blames_only(report, "link", proven=True)
    assert report["device"] == host.cards[1].bdf
    assert report["factors"]["link"]["reason"].endswith("under load, and 0 at rest")
    assert results(report)["idle"] == "pass"


@slow
@amd64
@pytest.mark.parametrize("restart", [False, True], ids=["once", "twice"])
def test_a_soak_finds_software_that_fails_at_one_length(sensors, vm, restart):
    host = flawed(vm, sensors, "length", restart=restart)
    report = soak(vm, command(host), 1)
    assert_blames_only(report, "software", proven=restart)
    assert [results(report)[name] for name in ("heat", "power", "length")] == \
        ["pass", "pass", "fail"]
    assert len(report["failures"]) == 1 + restart
    assert all(1950 <= failure["tokens"] <= 2048 for failure in report["failures"])
    assert answers(report)["memory"] == "no_sign"


@slow
@amd64
def test_a_soak_whose_load_goes_elsewhere_is_no_pass(vm):
    host = flawed(vm, None, "elsewhere")
    report = soak(vm, command(host, "--time 40s"), 3)
    assert report["result"] == "incomplete"
    assert [name for name, result in results(report).items() if result == "pass"] == ["idle"]
    assert set(answers(report).values()) == {"unknown"}


@slow
def test_a_soak_of_mindie_is_incomplete_if_its_answers_are_cut_short(vm):
    host = ServingHost(vm, api="mindie", max_output=512)
    start(vm, host)
    report = soak(vm, command(host, "--time 50s"), 3)
    assert (results(report)["heat"], results(report)["length"]) == ("pass", "unreached")
    assert "--tokens 512" in report["advice"][0]


@slow
@amd64
def test_a_quick_soak_of_a_dcu_passes_with_a_command(vm):
    host = ServingHost(vm, model="hygon")
    start(vm, host)
    report = soak(vm, f"accelwardctl soak --yes --json --quick --load {host.load_command()} dcu0",
                  0)
    assert (results(report)["heat"], results(report)["power"]) == ("pass", "pass")
    assert 50 <= report["seconds"] and not host.working


@slow
@amd64
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["int", "kill"])
def test_a_soak_that_is_ended_leaves_no_request_running(vm, number):
    host = flawed(vm, None, "none")
    running = vm.spawn(f"exec {command(host, '--quick')} >/dev/null 2>&1")
    vm.wait(lambda: host.truth["requests"] > 4, "the load")
    running.signal(number)
    running.wait()
    vm.wait(lambda: not host.working, "the load to end")
    vm.stays(lambda: not host.working, 2, "no load")
    assert "incomplete" in vm.wait_incident(kind="soak")["summary"]


@slow("arm64")
def test_the_next_boot_finishes_a_soak_whose_command_tripped_the_supply(vm):
    host = ServingHost(vm, "supply", model="hygon")
    start(vm, host)
    vm.spawn(f"exec accelwardctl soak --yes --quick --load {host.load_command()} >/dev/null 2>&1")
    host.wait_reset()
    vm.start()
    assert vm.wait_incident(kind="soak")["blame"] == "power"
    assert_blames_only(soak(vm, "accelwardctl soak --last --json", 1), "power", proven=False)


def reset_with_test(vm, host, test: str):
    """The card has failed, and an operator has reset it."""
    [card] = host.cards
    vm.install("accelwardctl")
    hy_smi(vm, card)
    vm.start(f"[recovery]\nprobation = 2s\ntest_time = 90s\ntest_command = {test}\n")
    vm.wait(lambda: "power" in card.status(), "its readings")
    vm.ctl(f"fail {card}")
    vm.wait(lambda: card.status().get("recovery", {}).get("needs") == "reset", "its drain")
    reset = vm.spawn(f"exec accelwardctl reset {card} >/tmp/reset 2>&1")
    vm.wait(lambda: card.status().get("recovery", {}).get("step") == "test", "its test")
    return card, reset


@slow
@amd64
def test_a_reset_card_is_ok_only_after_its_quick_soak(vm):
    host = ServingHost(vm, model="hygon")
    vm.install("accelwardctl")
    card, reset = reset_with_test(
        vm, host, f"{vm.sh('command -v accelwardctl')} soak --quick --time 30s --yes "
        f"--load {host.load_command()} $ACCELWARD_CARD")
    vm.stays(lambda: card.status()["state"] == "degraded" and reset.alive, 15, "the test")
    assert reset.wait() == 0, vm.read("/tmp/reset")
    card.wait_state("ok")
    assert "quick soak passed" in vm.wait_incident(kind="soak")["summary"]


@slow
@amd64
def test_a_reset_card_that_fails_its_soak_or_other_test_is_fenced_again(vm):
    host = ServingHost(vm, model="hygon")
    script(vm, "/opt/test", 'while [ ! -e /tmp/go ]; do sleep 0.2; done; echo "bad $1"; exit 4')
    card, reset = reset_with_test(vm, host, "/opt/test $ACCELWARD_CARD")
    vm.put("/tmp/go", "")
    assert reset.wait() == 2
    assert "did not pass test_command: exit status 4" in " ".join(vm.read("/tmp/reset").split())
    card.wait_state("failed")
    card.wait_sysfs("fenced", 1)
    assert vm.read("/run/accelward/test-output") == f"bad {card}"
    assert f"bad {card}" not in vm.daemon.log + json.dumps(vm.incidents())


@slow
@amd64
def test_maintenance_ends_a_soak_or_other_test_and_it_runs_again(vm):
    host = ServingHost(vm, model="hygon")
    script(vm, "/opt/test", "echo $$ >>/tmp/pids; while [ ! -e /tmp/go ]; do sleep 0.2; done")
    card, reset = reset_with_test(vm, host, "/opt/test")
    pid = vm.wait(lambda: vm.read("/tmp/pids", missing=""), "the test")
    vm.ctl("maintenance on")
    vm.wait(lambda: not vm.exists(f"/proc/{pid}/exe"), "the test to be ended")
    vm.put("/tmp/go", "")
    vm.ctl("maintenance off")
    assert reset.wait() == 0
    card.wait_state("ok")
    assert len(vm.read("/tmp/pids").split()) == 2


@slow
@amd64
def test_a_mistyped_soak_or_other_test_fences_no_card(vm):
    card, reset = reset_with_test(vm, ServingHost(vm, model="hygon"), "/opt/tset")
    assert reset.wait() == 2
    assert "gave no result" in " ".join(vm.read("/tmp/reset").split())
    vm.stays(lambda: card.status()["state"] == "degraded" and card.bus_master, 3, "no fence")
