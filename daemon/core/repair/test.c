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
	} else if (card->repair.need && (repair->asked || core->now_ms >= repair->ask_ms)) {
		test_begin(core, card);
	} else if (core->now_ms >= repair->ask_ms && !core->config.test_command[0]) {
		probation_begin(core, card, false);
	} else if (core->now_ms >= repair->ask_ms) {
		repair->ask_ms = NEVER_MS;
		ops_of(core)->reset_step(card, STEP_TEST, repair->attempt);
	}
}

static bool has_a_job(const struct core *core, const struct card *card)
{
	for (const struct process *each = core->processes; each; each = each->next)
		if (!each->exited && holds_card(each, card))
			return true;
	return false;
}

/* The card is neither convicted nor ok, until the test is run again or it is cleared by force. */
static void leave_open(struct core *core, struct card *card, const char *why)
{
	char text[2 * WHY_SIZE] = "";

	repair_note(core, card, ACTION_TEST, RESULT_FAILED, why);
	card->repair.need = NEED_OPERATOR;
	STR_SET(card->repair.why, why);
	repair_report(core, card, REPAIR_NOT_TESTED, why);
	card_touch(card);
	STR_ADD(text, _("was reset, and stays degraded: %s."), why);
	repair_answer(core, card, false, text);
}

/* Only the test's own word counts against a card, and not while a job may have been in its way. */
void test_take_result(struct core *core, struct card *card, const struct step_result *result)
{
	char why[WHY_SIZE] = "";

	if (core->maintenance || card_is_down(card) || card->operator_fence.on ||
	    card_is_assigned(card))
		return;
	if (result->result == RESULT_DONE) {
		repair_note(core, card, ACTION_TEST, RESULT_DONE, "test_command");
		probation_begin(core, card, true);
	} else if (result->need == NEED_OPERATOR) {
		STR_ADD(why, _("test_command gave no result: %s"), result->detail);
		leave_open(core, card, why);
	} else if (has_a_job(core, card)) {
		STR_ADD(why, _("test_command failed while a job had memory on it: %s"),
			result->detail);
		leave_open(core, card, why);
	} else {
		STR_ADD(why, _("it did not pass test_command: %s"), result->detail);
		reset_fail_test(core, card, why);
	}
}
