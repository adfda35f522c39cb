"""scripts/owners, on the real headers and a file that breaks each rule in turn."""
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCE = """#include "core/private.h"
void poke(struct core *core, const struct core *seen, struct card *card);
void poke(struct core *core, const struct core *seen, struct card *card)
{
%s;
}
"""
CARD = ["card->state = AW_STATE_OK", "card->fenced = false", "card->fence = FENCE_NONE",
        "card->incident++", 'STR_SET(card->reason, "x")', "card->chips[0].lost = true",
        "card->operator_fence.on = true", "card_priv(card)->state.latch = AW_STATE_LOST",
        "*card = *core->cards[0]"]
CORE = ["core->now_ms = 0", "core->config.mode = AW_MODE_OBSERVE", "card->present = false",
        "card->repair.step = STEP_NONE", "core->processes->paused = true"]
CASTS = ["core_tick((struct core *)seen)", "core_tick((void *)seen)", "core_tick(seen)"]


def lint(tmp_path, name, statement):
    for folder in ROOT.glob("daemon/**/"):
        (tmp_path / folder.relative_to(ROOT)).mkdir(parents=True, exist_ok=True)
    for header in [ROOT / "include", *ROOT.glob("daemon/**/*.h")]:
        if not (tmp_path / header.relative_to(ROOT)).exists():
            (tmp_path / header.relative_to(ROOT)).symlink_to(header)
    (tmp_path / name).write_text(SOURCE % statement)
    done = subprocess.run([ROOT / "scripts/owners", name], cwd=tmp_path, capture_output=True,
                          text=True)
    assert bool(done.returncode) == (f"{name}:5:" in done.stdout), done.stdout + done.stderr
    return not done.returncode


@pytest.mark.parametrize("statement, allowed", [
    ("core->cards[0]->state == card->state ? core_tick(core) : (void)0", [True, True, True]),
    *((statement, [True, False, False]) for statement in CARD),
    *((statement, [True, True, False]) for statement in CORE),
    *((statement, [False, False, False]) for statement in CASTS),
])
def test_only_the_owner_may_write(tmp_path, statement, allowed):
    assert [lint(tmp_path, name, statement) for name in
            ("daemon/core/card/card.c", "daemon/core/policy.c",
             "daemon/accelwardd/action/pci_poll.c")] == allowed
