"""The daemon is killed at any moment of an incident, and a holder's pid is given to another."""
import json
import os
import random
import re
import time

import pytest

from recovery_support import holder, library, mortal, resets
from rig import GiB

ROUNDS = int(os.environ.get("ROUNDS", 200))
# A budget that never runs out, so that it hides no repeat.
CONFIG = ("[cards]\nsample_interval = 500ms\n[watchdog]\nenabled = off\n"
          "[recovery]\nreset = on\nprobation = 1s\nreset_budget = 16\nbudget_window = 1min\n")
# What the daemon says at each step of an incident. The kill comes a random time after one of these.
MOMENTS = ["", "Step fence", "Step sigterm", "Step drain", "Resetting", "Step reset", "Step check"]
LOG = "/rig/accelwardd.log"


@pytest.mark.only("amd64")
@pytest.mark.machine(timeout=4 * 3600, take_turns=True)
@pytest.mark.parametrize("rounds", [len(MOMENTS), pytest.param(ROUNDS, marks=pytest.mark.slow)])
def test_kill_9_loses_no_incident_and_repeats_no_reset(vm, rounds):
    # The short run repeats its delays, and each long one tries new ones.
    seed = int(os.environ.get("SEED", 6 if rounds == len(MOMENTS) else random.randrange(1 << 32)))
    print(f"SEED={seed}")
    dice = random.Random(seed)
    card = mortal(vm.plug("ascend"))
    library(vm, card)
    vm.start(CONFIG)
    reported, endings, pids = {}, [], []

    def ending():
        status = card.status()
        recovery = status.get("recovery", {})
        if status["state"] == "ok":
            return "back"
        return "cut short" in recovery.get("why", "") and status["fenced"] and "cut short"

    for number in range(rounds):
        job, before = holder(card), len(resets(vm))
        pids.append(job.pid)
        earlier_log = vm.read(LOG)
        reported |= alerts(earlier_log)
        vm.put(LOG, "")
        moment = MOMENTS[number % len(MOMENTS)]
        delay = dice.uniform(0, 3.5 if moment == "Step drain" else dice.choice([0.02, 1]))
        card.aer("fatal")
        vm.sh(f"until grep -q '{moment}' {LOG}; do sleep 0.02; done; sleep {delay:.3f}")
        vm.daemon.kill()
        this_round = alerts(vm.read(LOG))
        vm.daemon.start()
        job.wait()
        try:
            card_ended = vm.wait(ending, f"round {number} to end")
        except AssertionError:
            print(earlier_log, card.status(), vm.sh("cat /run/accelward/*latches*"), sep="\n")
            raise
        endings.append(card_ended)
        assert len(resets(vm)) - before == (card_ended == "back"), f"round {number}: {moment}"
        if card_ended != "back":
            vm.ctl(f"reset {card}")
            card.wait_state("ok")
        reported |= this_round
        if number % 20 == 0:
            print(time.strftime("%T"), "round", number, flush=True)

    reported |= alerts(vm.read(LOG))
    # More than one answer of the guest holds.
    vm.sh("accelwardctl incidents --json >/tmp/incidents")
    incidents = json.loads(vm.read("/tmp/incidents"))["incidents"]
    stored = {(incident["id"], incident["kind"] == "recovery") for incident in incidents}
    by_id = {incident["id"]: (incident["kind"], incident["summary"]) for incident in incidents}
    lost = [f"{line}\nbut stored: {by_id.get(key[0])}" for key, line in reported.items()
            if key not in stored]
    assert not lost, "\n".join(lost)
    failures = [each for each in incidents if each["kind"] not in ("recovery", "daemon_crash")]
    assert [[held["pid"] for held in each["holders"]] for each in failures] == [[n] for n in pids]
    for failure in failures:
        said = [event.get("signature") for event in failure["events"]]
        # The chip is dead from the error to the reset, so DCMI may be asked in time to say so.
        state = "lost" if "ascend-not-ready" in said else "failed"
        assert (failure["kind"], failure["state"], said.count("fatal")) == ("aer", state, 1), said
        assert (failure["id"], False) in reported, failure
    assert [each.get("cause") for each in incidents
            if each["events"][0].get("signature") == "reset_done"] == [
                failure["id"] for failure in failures]
    print(f"{len(reported)} reported, {len(failures)} failures, {endings.count('back')} back")


def alerts(log: str) -> dict[tuple[int, bool], str]:
    """Each alert's id, and whether it was of a reset: an id that is used again does not pass."""
    return {(int(found[1]), bool(re.search("probation|reset failed|not reset", found[0]))): found[0]
            for found in re.finditer(r"^.* Next: accelwardctl explain (\d+)$", log, re.MULTILINE)}


@pytest.mark.only("amd64")
@pytest.mark.parametrize("stage", ["before_sigterm", "before_sigkill"])
def test_a_newcomer_with_a_holders_pid_is_unharmed(vm, stage):
    card = vm.plug("hygon")
    vm.start("[policy]\nkill_grace = 5s\n[cards]\nsample_interval = 300ms")
    job, witness = holder(card, ignore_term=True), holder(card, ignore_term=True)
    if stage == "before_sigkill":
        card.drop(slot_control=True)
        vm.daemon.wait_log(f"Step sigterm, pid {job.pid}: done")

    # The daemon sees none of this, and the driver goes on listing the pid with its memory.
    vm.daemon.signal(19)
    job.block()
    job.signal(9)
    job.wait()
    vm.put("/rig/reuse", f"echo {job.pid - 1} >/proc/sys/kernel/ns_last_pid\n"
                         "sleep 600 >/dev/null 2>&1 &\necho $!\n")
    assert int(vm.sh("sh /rig/reuse")) == job.pid
    card.drop(slot_control=True)
    vm.daemon.signal(18)

    assert witness.wait() == -9
    incident = vm.wait_incident(lambda each: "sigkill" in str(each["actions"]), device=card.bdf)
    assert {each["pid"]: each["memory"] for each in incident["holders"]}[job.pid] == GiB
    vm.stays(lambda: "(sleep) S" in vm.read(f"/proc/{job.pid}/stat", missing=""), 2, "the newcomer")
    vm.unblock()
