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
	struct ladder *ladder = ladder_of(card);

	if (card->recovery.step == STEP_PROBATION)
		probation_fail(core, card);
	ladder->note_count = 0;
	ladder->failure = card_is_down(card) ? card->incident : 0;
	ladder->attempt = core->now_ms;
	ladder->surveyed = false;
	card_begin_check(card);
	ladder_enter(core, card, STEP_SURVEY, short_step_ms(core));
	ops_of(core)->list_holders(card);
}

static void fail_the_card(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "reset_failed");

	event.effect = EFFECT_FAILED;
	event.points_at = BLAME_CARD;
	STR_SET(event.meaning, "it failed, since it did not come through a reset");
	policy_convict(core, card, &event);
}

/* A card that the vendor merely refused to reset is as good or as bad as before. */
static void fail(struct core *core, struct card *card, enum action_kind action, enum need need,
		 const char *reason)
{
	struct ladder *ladder = ladder_of(card);
	bool untouched = need == NEED_OPERATOR && !card_state(card)->struck;
	char why[WHY_SIZE], text[2 * WHY_SIZE] = "";

	STR_SET(why, reason);
	recovery_note(core, card, action, RESULT_FAILED, why);
	if (untouched)
		budget_refund(core, card);
	ladder_enter(core, card, card_is_down(card) || !untouched ? STEP_WAIT : STEP_NONE, 0);
	/* The reset has taken with it any fence that was left in the hardware. */
	if (!untouched && !card->fenced)
		card_lift_fence(card, true);
	if (!card_is_latched(card) && !untouched)
		fail_the_card(core, card);
	/* The fence was lifted a moment ago, for a tool that then left the card alone. */
	if (untouched && !vendor_traits(card->place.vendor)->resets_bus)
		card_reached(card);
	ladder->tried = card_is_down(card);
	if (ladder->tried && !ladder->retired) {
		ladder->finding = need;
		STR_SET(ladder->finding_why, why);
	}
	card->recovery.need = need;
	STR_SET(card->recovery.why, why);
	recovery_tell(core, card, untouched ? TIDING_NOT_RESET : TIDING_RESET_FAILED, why);
	if (card->recovery.step != STEP_WAIT)
		card->recovery.need = NEED_NOTHING;
	card_touch(card);
	STR_ADD(text, "%s: %s. %s", untouched ? "was not reset" : "did not come back", why,
		need_sentence(need) ?: "");
	ladder_answer(core, card, false, str_trim(text));
}

static void let_go(struct core *core, struct card *card, enum step step)
{
	struct ladder *ladder = ladder_of(card);

	ladder->tried = true;
	ladder->renewed_ms = core->now_ms;
	ladder->unwell[0] = '\0';
	/* Where the reset ends in a probe, Bus Master can stay off until the driver turns it on. */
	fence_lift(core, card, !vendor_traits(card->place.vendor)->resets_bus);
	card_begin_reset(card);
	ladder_enter(core, card, step, core->config.reset_ms);
}

void reset_not_cleared(struct core *core, struct card *card, enum need need, const char *why)
{
	fail(core, card, ACTION_CHECK, need ?: NEED_REBOOT, why);
}

static void ask(struct core *core, struct card *card)
{
	struct ladder *ladder = ladder_of(card);
	const char *error;

	ladder->ask_ms = NEVER_MS;
	if (card->recovery.step != STEP_CLEAR) {
		ops_of(core)->reset_step(card, card->recovery.step, ladder->attempt);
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
	enum need need = ladder_obstacle(core, card, why);

	if (need == NEED_RESET &&
	    (core->maintenance || (!core_acts(core) && !ladder_of(card)->asked))) {
		need = NEED_IDLE;
		STR_SET(why, "action was suspended meanwhile");
	} else if (need == NEED_RESET && card->operator_fence.on && card_state(card)->struck) {
		need = NEED_IDLE;
		STR_SET(why, "it has failed again, or was fenced, meanwhile");
	}
	if (need == NEED_RESET)
		return false;
	if (card->recovery.step == STEP_BUDGET)
		budget_refund(core, card);
	ladder_stand_back(core, card, need, why);
	return true;
}

static void spend(struct core *core, struct card *card)
{
	budget_spend(core, card);
	ladder_of(card)->revision = core->ledger.revision;
	ladder_enter(core, card, STEP_BUDGET, short_step_ms(core));
}

static void await_budget(struct core *core, struct card *card)
{
	struct ladder *ladder = ladder_of(card);
	enum action_result result = ledger_result(core, ladder->revision);
	char why[WHY_SIZE] = "";

	if ((result == RESULT_PENDING && core->now_ms < ladder->due_ms) ||
	    !ladder_has_settled(core, card) || is_called_off(core, card))
		return;
	if (result == RESULT_DONE || ladder->force) {
		let_go(core, card, STEP_RESET);
		ask(core, card);
		return;
	}
	STR_ADD(why, "the attempt cannot be stored first: %s",
		result == RESULT_PENDING ? "the disk does not answer"
					 : engine_of(core)->store_error);
	budget_refund(core, card);
	ladder_stand_back(core, card, NEED_OPERATOR, why);
}

/* The holders are listed once more, since a job may have come during the survey. */
static void await_survey(struct core *core, struct card *card)
{
	const struct ladder *ladder = ladder_of(card);
	bool late = core->now_ms >= ladder->due_ms;
	bool scanned = engine_of(core)->scanned_ms[card->place.vendor] >= ladder->since_ms ||
		       !scan_is_fresh(core, card->place.vendor);

	if (!ladder->surveyed && late)
		ladder_stand_back(core, card, NEED_OPERATOR,
				  "the checks before a reset did not finish");
	else if (ladder->surveyed && (scanned || late) && !is_called_off(core, card))
		spend(core, card);
}

static enum need need_when_unwell(const struct card *card)
{
	return aw_driver_recovers(card->place.vendor) ? NEED_POWER_CYCLE : NEED_REBOOT;
}

void core_step_result(struct core *core, struct card *card, const struct step_result *result)
{
	struct ladder *ladder = ladder_of(card);
	enum step step = card->recovery.step;

	if (result->step != step || result->attempt != ladder->attempt)
		return;
	if (result->result == RESULT_PENDING) {
		ladder->ask_ms = core->now_ms + CHECK_AGAIN_MS;
		ladder->unwell_need = result->need;
		STR_SET(ladder->unwell, result->detail);
	} else if (result->result == RESULT_FAILED && step == STEP_SURVEY) {
		ladder_stand_back(core, card, result->need, result->detail);
	} else if (result->result == RESULT_FAILED) {
		fail(core, card, step == STEP_RESET ? ACTION_RESET : ACTION_CHECK,
		     result->need ?: need_when_unwell(card), result->detail);
	} else if (step == STEP_SURVEY) {
		ladder->surveyed = true;
	} else if (step == STEP_RESET) {
		recovery_note(core, card, ACTION_RESET, RESULT_DONE, result->detail);
		ladder_enter(core, card, STEP_CHECK, core->config.check_ms);
	} else if (step == STEP_CHECK) {
		recovery_note(core, card, ACTION_CHECK, RESULT_DONE, result->detail);
		ladder_enter(core, card, STEP_CLEAR, short_step_ms(core));
	}
	settle(core);
}

static void time_out(struct core *core, struct card *card)
{
	const struct ladder *ladder = ladder_of(card);

	if (card->recovery.step == STEP_RESET)
		fail(core, card, ACTION_RESET, need_when_unwell(card),
		     "the reset did not finish in time");
	else if (card->recovery.step == STEP_CHECK && ladder->unwell[0])
		fail(core, card, ACTION_CHECK, ladder->unwell_need ?: need_when_unwell(card),
		     ladder->unwell);
	else
		fail(core, card, ACTION_CHECK, need_when_unwell(card),
		     "the health check did not finish in time");
}

void reset_tick(struct core *core, struct card *card)
{
	struct ladder *ladder = ladder_of(card);
	enum step step = card->recovery.step;

	if (step == STEP_SURVEY) {
		await_survey(core, card);
	} else if (step == STEP_BUDGET) {
		await_budget(core, card);
	} else if (card_state(card)->struck) {
		fail(core, card, step == STEP_RESET ? ACTION_RESET : ACTION_CHECK, NEED_OPERATOR,
		     "it failed again, or was fenced, during its reset");
	} else if (core->now_ms >= ladder->due_ms) {
		time_out(core, card);
	} else if (core->now_ms - ladder->renewed_ms >= core->config.recovery_ms / 3) {
		/* The module excuses a card's silence only for so long after it was last told to.
		 */
		ladder->renewed_ms = core->now_ms;
		card_touch(card);
	}
	if (ladder_is_at_work(card) && core->now_ms >= ladder->ask_ms)
		ask(core, card);
}

void reset_cleared(struct core *core, struct card *card)
{
	char why[WHY_SIZE] = "", text[2 * WHY_SIZE] = "";

	ladder_enter(core, card, STEP_PROBATION, core->config.probation_ms);
	STR_ADD(why, "it passed its health check. That was reset %d of %lld within %s",
		budget_used(core, card), (long long)core->config.reset_budget,
		duration_word(core->config.budget_window_ms).text);
	card_enter_probation(card, recovery_tell(core, card, TIDING_RESET_DONE, why));
	STR_ADD(text, "was reset, and %s. It is in service, and on probation for %s.", why,
		duration_word(core->config.probation_ms).text);
	ladder_answer(core, card, true, text);
}

static struct docket *end_probation(struct core *core, const struct card *card,
				    enum action_result result)
{
	struct docket *open = NULL;

	FOR_DOCKETS(docket, core, card)
		if (docket->incident->kind == EVENT_RECOVERY && docket->standing)
			open = docket;
	docket_record(core, open, (struct action){ ACTION_PROBATION, result, card->place.device },
		      "");
	return open;
}

void probation_fail(struct core *core, struct card *card)
{
	struct docket *docket = end_probation(core, card, RESULT_FAILED);

	if (docket)
		docket_seal(docket);
}

void probation_tick(struct core *core, struct card *card)
{
	struct docket *docket;

	if (core->now_ms < ladder_of(card)->due_ms || card->state != AW_STATE_DEGRADED)
		return;
	docket = end_probation(core, card, RESULT_DONE);
	ladder_enter(core, card, STEP_NONE, 0);
	if (!docket)
		return;
	docket_unhush(core, docket);
	docket_all_clear(core, docket);
}

static bool may_follow(const struct core *core, const struct card *card)
{
	return card_is_down(card) && !ladder_is_at_work(card) && !health_is_at_work(card) &&
	       !hands_off(core, card) && !card->operator_fence.on && !ladder_of(card)->retired &&
	       budget_used(core, card) < core->config.reset_budget;
}

void ladder_notice_reset(struct core *core, struct card *card)
{
	if (may_follow(core, card))
		ops_of(core)->find_agent(card);
}

/* Our fence would make the probe at the end of its reset fail. */
void core_agent_found(struct core *core, struct card *card, const char *name)
{
	struct ladder *ladder = ladder_of(card);
	char detail[WHY_SIZE] = "";

	if (!may_follow(core, card))
		return;
	ladder->note_count = 0;
	ladder->failure = card->incident;
	ladder->attempt = 0;
	let_go(core, card, STEP_CHECK);
	budget_spend(core, card);
	STR_ADD(detail, "by %s", name);
	recovery_note(core, card, ACTION_RESET, RESULT_OBSERVED, detail);
	settle(core);
}
