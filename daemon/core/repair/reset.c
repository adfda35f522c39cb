// SPDX-License-Identifier: GPL-2.0-only
/* The steps of one reset, each with its deadline, and the probation after it. */
#include "core/repair/repair.h"

/* For the steps that only ask the kernel or the disk. */
#define SHORT_STEP_DEADLINES 3
#define CHECK_AGAIN_MS SECOND_MS

static int64_t short_step_ms(const struct core *core)
{
	return SHORT_STEP_DEADLINES * core->config.helper_deadline_ms;
}

void reset_begin(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);

	if (card->repair.step == STEP_PROBATION)
		probation_fail(core, card);
	repair->note_count = 0;
	repair->failure = card_is_down(card) ? card->incident : 0;
	repair->attempt = core->now_ms;
	repair->surveyed = false;
	card_begin_check(card);
	repair_enter(core, card, STEP_SURVEY, short_step_ms(core));
	ops_of(core)->list_holders(card);
}

static void fail_the_card(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "reset_failed");

	event.effect = EFFECT_FAILED;
	event.points_at = BLAME_CARD;
	STR_SET(event.meaning, _("it failed, since it did not come through a reset"));
	incident_fail_card(core, card, &event);
}

/* A card that the vendor merely refused to reset is as good or as bad as before. */
static void fail(struct core *core, struct card *card, enum action_kind action, enum need need,
		 const char *reason)
{
	struct repair_private *repair = repair_priv(card);
	bool untouched = need == NEED_OPERATOR && !card_state(card)->failed_again;
	char why[WHY_SIZE], text[2 * WHY_SIZE] = "";

	STR_SET(why, reason);
	repair_note(core, card, action, RESULT_FAILED, why);
	if (untouched)
		budget_refund(core, card);
	repair_enter(core, card, card_is_down(card) || !untouched ? STEP_WAIT : STEP_NONE, 0);
	/* The reset has taken with it any fence that was left in the hardware. */
	if (!untouched && !card->fenced)
		card_lift_fence(card, true);
	if (!card_is_latched(card) && !untouched)
		fail_the_card(core, card);
	/* The fence was lifted a moment ago, for a tool that then left the card alone. */
	if (untouched && !vendor_traits(card->place.vendor)->resets_bus)
		card_reached(card);
	repair->tried = card_is_down(card);
	if (repair->tried && !repair->beyond_repair) {
		repair->finding = need;
		STR_SET(repair->finding_why, why);
	}
	card->repair.need = need;
	STR_SET(card->repair.why, why);
	repair_report(core, card, untouched ? REPAIR_NOT_RESET : REPAIR_RESET_FAILED, why);
	if (card->repair.step != STEP_WAIT)
		card->repair.need = NEED_NOTHING;
	card_touch(card);
	STR_ADD(text, untouched ? _("was not reset: %s.") : _("did not come back: %s."), why);
	if (need_sentence(need))
		STR_ADD(text, _(" %s"), need_sentence(need));
	repair_answer(core, card, false, text);
}

static void unfence_for_reset(struct core *core, struct card *card, enum step step)
{
	struct repair_private *repair = repair_priv(card);

	repair->tried = true;
	repair->renewed_ms = core->now_ms;
	repair->unwell[0] = '\0';
	/* Where the reset ends in a probe, Bus Master can stay off until the driver turns it on. */
	fence_lift(core, card, !vendor_traits(card->place.vendor)->resets_bus);
	card_begin_reset(card);
	repair_enter(core, card, step, core->config.reset_ms);
}

void reset_not_cleared(struct core *core, struct card *card, enum need need, const char *why)
{
	fail(core, card, ACTION_CHECK, need ?: NEED_REBOOT, why);
}

static void ask(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	const char *error;

	repair->ask_ms = NEVER_MS;
	if (card->repair.step != STEP_CLEAR) {
		ops_of(core)->reset_step(card, card->repair.step, repair->attempt);
		return;
	}
	error = clear_order(core, card, false);
	if (error)
		reset_not_cleared(core, card, NEED_NOTHING, error);
}

/* Whether the reset must be called off, which it then is. */
static bool is_called_off(struct core *core, struct card *card)
{
	char why[WHY_SIZE];
	enum need need = repair_obstacle(core, card, why);

	if (need == NEED_RESET &&
	    (core->maintenance || (why_no_action(core, card) && !repair_priv(card)->asked))) {
		need = NEED_IDLE;
		STR_SET(why, _("action was suspended meanwhile"));
	} else if (need == NEED_RESET && card->operator_fence.on &&
		   card_state(card)->failed_again) {
		need = NEED_IDLE;
		STR_SET(why, _("it has failed again, or was fenced, meanwhile"));
	}
	if (need == NEED_RESET)
		return false;
	if (card->repair.step == STEP_BUDGET)
		budget_refund(core, card);
	repair_abort_reset(core, card, need, why);
	return true;
}

static void spend(struct core *core, struct card *card)
{
	budget_spend(core, card);
	repair_priv(card)->revision = core->budgets.revision;
	repair_enter(core, card, STEP_BUDGET, short_step_ms(core));
}

static void await_budget(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	enum action_result result = budgets_result(core, repair->revision);
	char why[WHY_SIZE] = "";

	if ((repair->draining && !drain_of_late_jobs_is_over(core, card)) ||
	    (result == RESULT_PENDING && core->now_ms < repair->due_ms) ||
	    !repair_has_settled(core, card) || is_called_off(core, card))
		return;
	if (result == RESULT_DONE || repair->force) {
		if (drain_late_jobs(core, card))
			return;
		unfence_for_reset(core, card, STEP_RESET);
		ask(core, card);
		return;
	}
	STR_ADD(why, _("the attempt cannot be stored first: %s"),
		result == RESULT_PENDING ? _("the disk does not answer")
					 : core_priv(core)->store_error);
	budget_refund(core, card);
	repair_abort_reset(core, card, NEED_OPERATOR, why);
}

/* The holders are listed once more, since a job may have come during the survey. */
static void await_survey(struct core *core, struct card *card)
{
	const struct repair_private *repair = repair_priv(card);
	bool late = core->now_ms >= repair->due_ms;
	bool scanned = core_priv(core)->scanned_ms[card->place.vendor] >= repair->since_ms ||
		       !scan_is_fresh(core, card->place.vendor);

	if (!repair->surveyed && late)
		repair_abort_reset(core, card, NEED_OPERATOR,
				   _("the checks before a reset did not finish"));
	else if (repair->surveyed && (scanned || late) && !is_called_off(core, card))
		spend(core, card);
}

static enum need need_when_unwell(const struct card *card)
{
	return aw_driver_recovers(card->place.vendor) ? NEED_POWER_CYCLE : NEED_REBOOT;
}

void reset_take_result(struct core *core, struct card *card, const struct step_result *result)
{
	struct repair_private *repair = repair_priv(card);
	enum step step = card->repair.step;

	if (result->step != step || result->attempt != repair->attempt)
		return;
	if (step == STEP_TEST) {
		test_take_result(core, card, result);
	} else if (result->result == RESULT_PENDING) {
		repair->ask_ms = core->now_ms + CHECK_AGAIN_MS;
		repair->unwell_need = result->need;
		STR_SET(repair->unwell, result->detail);
	} else if (result->result == RESULT_FAILED && step == STEP_SURVEY) {
		repair_abort_reset(core, card, result->need, result->detail);
	} else if (result->result == RESULT_FAILED) {
		fail(core, card, step == STEP_RESET ? ACTION_RESET : ACTION_CHECK,
		     result->need ?: need_when_unwell(card), result->detail);
	} else if (step == STEP_SURVEY) {
		repair->surveyed = true;
	} else if (step == STEP_RESET) {
		repair_note(core, card, ACTION_RESET, RESULT_DONE, result->detail);
		repair_enter(core, card, STEP_CHECK, core->config.check_ms);
	} else if (step == STEP_CHECK) {
		repair_note(core, card, ACTION_CHECK, RESULT_DONE, result->detail);
		repair_enter(core, card, STEP_CLEAR, short_step_ms(core));
	}
}

static void time_out(struct core *core, struct card *card)
{
	const struct repair_private *repair = repair_priv(card);

	if (card->repair.step == STEP_RESET)
		fail(core, card, ACTION_RESET, need_when_unwell(card),
		     _("the reset did not finish in time"));
	else if (card->repair.step == STEP_CHECK && repair->unwell[0])
		fail(core, card, ACTION_CHECK, repair->unwell_need ?: need_when_unwell(card),
		     repair->unwell);
	else
		fail(core, card, ACTION_CHECK, need_when_unwell(card),
		     _("the health check did not finish in time"));
}

void reset_tick(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	enum step step = card->repair.step;

	if (step == STEP_SURVEY) {
		await_survey(core, card);
	} else if (step == STEP_BUDGET) {
		await_budget(core, card);
	} else if (card_state(card)->failed_again) {
		fail(core, card, step == STEP_RESET ? ACTION_RESET : ACTION_CHECK, NEED_OPERATOR,
		     _("it failed again, or was fenced, during its reset"));
	} else if (core->now_ms >= repair->due_ms) {
		time_out(core, card);
	} else if (core->now_ms - repair->renewed_ms >= core->config.recovery_ms / 3) {
		/* The module expects a card's silence only for so long after it was last told to.
		 */
		repair->renewed_ms = core->now_ms;
		card_touch(card);
	}
	if (repair_is_at_work(card) && core->now_ms >= repair->ask_ms)
		ask(core, card);
}

void probation_begin(struct core *core, struct card *card, bool tested)
{
	char why[WHY_SIZE] = "", text[2 * WHY_SIZE] = "";

	repair_enter(core, card, STEP_PROBATION, core->config.probation_ms);
	STR_ADD(why,
		tested ? _("it passed its health check and its test. That was reset %d of %lld "
			   "within %s")
		       : _("it passed its health check. That was reset %d of %lld within %s"),
		budget_used(core, card), (long long)core->config.reset_budget,
		format_duration(core->config.budget_window_ms).text);
	card_enter_probation(card, repair_report(core, card, REPAIR_RESET_DONE, why));
	STR_ADD(text, _("was reset, and %s. It is in service, and on probation for %s."), why,
		format_duration(core->config.probation_ms).text);
	repair_answer(core, card, true, text);
	repair_forget_failure(repair_priv(card));
}

void reset_cleared(struct core *core, struct card *card)
{
	if (core->config.test_command[0])
		test_begin(core, card);
	else
		probation_begin(core, card, false);
}

void reset_fail_test(struct core *core, struct card *card, const char *why)
{
	fail(core, card, ACTION_TEST, need_when_unwell(card), why);
}

static struct open_incident *end_probation(struct core *core, const struct card *card,
					   enum action_result result)
{
	struct open_incident *open = NULL;

	FOR_EACH_OPEN(each, core, card)
		if (each->incident->kind == EVENT_REPAIR && each->progress.awaits_all_clear)
			open = each;
	incident_record(core, open, (struct action){ ACTION_PROBATION, result, card->place.device },
			"");
	return open;
}

void probation_fail(struct core *core, struct card *card)
{
	struct open_incident *open = end_probation(core, card, RESULT_FAILED);

	if (open)
		incident_seal(open);
}

void probation_tick(struct core *core, struct card *card)
{
	struct open_incident *open;

	if (core->now_ms < repair_priv(card)->due_ms || card->state != AW_STATE_DEGRADED)
		return;
	open = end_probation(core, card, RESULT_DONE);
	repair_enter(core, card, STEP_NONE, 0);
	if (!open)
		return;
	incident_unsuppress(core, open);
	incident_all_clear(core, open);
}

static bool may_follow(const struct core *core, const struct card *card)
{
	return card_is_down(card) && !repair_is_at_work(card) && !health_is_at_work(card) &&
	       !why_no_action(core, card) && !card->operator_fence.on &&
	       !repair_priv(card)->beyond_repair &&
	       budget_used(core, card) < core->config.reset_budget;
}

void repair_notice_reset(struct core *core, struct card *card)
{
	if (may_follow(core, card))
		ops_of(core)->find_agent(card);
}

/* Our fence would make the probe at the end of its reset fail. */
void reset_follow_agent(struct core *core, struct card *card, const char *name)
{
	struct repair_private *repair = repair_priv(card);
	char detail[WHY_SIZE] = "";

	if (!may_follow(core, card))
		return;
	repair->note_count = 0;
	repair->failure = card->incident;
	repair->attempt = 0;
	unfence_for_reset(core, card, STEP_CHECK);
	budget_spend(core, card);
	STR_ADD(detail, _("by %s"), name);
	repair_note(core, card, ACTION_RESET, RESULT_OBSERVED, detail);
}
