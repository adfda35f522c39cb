// SPDX-License-Identifier: GPL-2.0-only
/*
 * The operator's test of a card that has been reset. The card is no longer latched, so that the
 * test has its readings and each error counts; but it is not ok, and nobody is told that it is
 * back.
 */
#include "core/repair/repair.h"

void test_begin(struct core *core, struct card *card)
{
	repair_enter(core, card, STEP_TEST, 0);
	card_enter_test(card);
}

void test_call_off(struct core *core, struct card *card)
{
	repair_note(core, card, ACTION_TEST, RESULT_FAILED, _("it was called off"));
	repair_enter(core, card, STEP_NONE, 0);
	repair_answer(core, card, false,
		      _("was reset, but its test was called off; see accelwardctl status."));
}

void test_tick(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);

	if (card_is_down(card) || card->operator_fence.on || card_is_assigned(card) ||
	    !card->present) {
		test_call_off(core, card);
	} else if (core->maintenance) {
		repair->ask_ms = 0;
	} else if (core->now_ms >= repair->ask_ms && !core->config.test_command[0]) {
		probation_begin(core, card, false);
	} else if (core->now_ms >= repair->ask_ms) {
		repair->ask_ms = NEVER_MS;
		ops_of(core)->reset_step(card, STEP_TEST, repair->attempt);
	}
}

void test_take_result(struct core *core, struct card *card, const struct step_result *result)
{
	char why[WHY_SIZE] = "";

	if (core->maintenance || card_is_down(card) || card->operator_fence.on ||
	    card_is_assigned(card))
		return;
	if (result->result == RESULT_DONE) {
		repair_note(core, card, ACTION_TEST, RESULT_DONE, "test_command");
		probation_begin(core, card, true);
	} else {
		STR_ADD(why, _("it did not pass test_command: %s"), result->detail);
		reset_fail_test(core, card, why);
	}
}
