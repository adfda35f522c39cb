// SPDX-License-Identifier: GPL-2.0-only
/* After containment: what the card needs next, and whether the policy sees to that. */
#include "core/repair/repair.h"

void repair_begin(struct core *core, struct card *card)
{
	if (card->repair.step == STEP_PROBATION)
		probation_fail(core, card);
	if (card->repair.step == STEP_TEST)
		test_call_off(core, card);
	if (card->repair.step == STEP_BUDGET)
		budget_refund(core, card);
	repair_enter(core, card, STEP_DRAIN, drain_limit_ms(core));
}

void repair_cleared(struct core *core, struct card *card)
{
	if (card->repair.step == STEP_CLEAR) {
		reset_cleared(core, card);
	} else if (!repair_is_resetting(card)) {
		if (card->repair.step == STEP_TEST)
			test_call_off(core, card);
		repair_enter(core, card, STEP_NONE, 0);
		repair_forget_failure(repair_priv(card));
	}
}

static bool another_is_at_work(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++)
		if (repair_is_at_work(core->cards[i]))
			return true;
	return false;
}

void core_reset_ask(struct core *core, struct card *card, bool force)
{
	struct repair_private *repair = repair_priv(card);

	repair->asked = true;
	repair->asked_ms = core->now_ms;
	repair->force = force;
	ops_of(core)->list_holders(card);
}

static void serve_operator(struct core *core, struct card *card)
{
	const struct repair_private *repair = repair_priv(card);
	bool scanned = core_priv(core)->scanned_ms[card->place.vendor] >= repair->asked_ms ||
		       core->now_ms - repair->asked_ms >= core->config.helper_deadline_ms;
	char why[WHY_SIZE];
	enum need need;

	if (core->maintenance) {
		repair_refuse(core, card, NEED_OPERATOR,
			      _("maintenance is on, so its holders are not known"));
		return;
	}
	if (card_state(card)->driver_recovering) {
		repair_refuse(core, card, NEED_OPERATOR, _("its driver is bringing it back"));
		return;
	}
	if (!scanned || another_is_at_work(core) || !repair_has_settled(core, card))
		return;
	need = repair_obstacle(core, card, why);
	if (need == NEED_RESET)
		reset_begin(core, card);
	else
		repair_refuse(core, card, need, why);
}

/* What a reset or a survey has found outweighs what merely stands in the way of the next. */
static void assess(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	char why[WHY_SIZE];
	enum need need = repair_obstacle(core, card, why);

	if (need == NEED_REPLACEMENT && card_is_latched(card) && !why_no_action(core, card)) {
		budget_mark_spent(core, card);
		repair->beyond_repair = true;
		repair->finding = need;
		STR_SET(repair->finding_why, why);
	}
	if ((repair->finding > need && need != NEED_REBOOT) ||
	    (repair->finding == NEED_RESET && need == NEED_RESET))
		need = need_because(why, repair->finding, repair->finding_why);
	if (repair->beyond_repair && need == NEED_REBOOT)
		need = need_because(why, NEED_REPLACEMENT, repair->finding_why);
	if (need == card->repair.need && str_equal(why, card->repair.why))
		return;
	card->repair.need = need;
	STR_SET(card->repair.why, why);
	card_touch(card);
}

static bool is_first_of(struct repair_private *repair, enum need need)
{
	bool first = !(repair->told & 1U << need);

	repair->told |= 1U << need;
	return first;
}

bool repair_is_coming(const struct core *core, const struct card *card)
{
	if (repair_is_at_work(card) || card->repair.step == STEP_TEST)
		return card->repair.need == NEED_NOTHING;
	return card_is_down(card) && repair_is_left_to_policy(core, card) &&
	       !why_no_action(core, card) && card->repair.need <= NEED_IDLE &&
	       budget_used(core, card) < core->config.reset_budget;
}

static void follow_policy(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	enum need need = card->repair.need;
	char why[WHY_SIZE];

	if (need == NEED_REPLACEMENT && repair->beyond_repair && is_first_of(repair, need))
		repair_report(core, card, REPAIR_BUDGET_SPENT, card->repair.why);
	if (!repair_is_left_to_policy(core, card) || !repair_has_settled(core, card))
		return;
	if (why_no_action(core, card)) {
		if (is_first_of(repair, NEED_NOTHING) && need != NEED_POWER_CYCLE)
			repair_note(core, card, ACTION_RESET, RESULT_OBSERVED,
				    why_no_action(core, card));
		return;
	}
	if (card_state(card)->withheld)
		return;
	if (core->now_ms >= repair->survey_ms && repair->silent_since_ms == NEVER_MS &&
	    repair_obstacle(core, card, why) == NEED_RESET) {
		if (!another_is_at_work(core))
			reset_begin(core, card);
	} else if (need != NEED_RESET && (card->present || card_is_beyond_reach(core, card)) &&
		   is_first_of(repair, need)) {
		repair_report(core, card, REPAIR_NOT_RESET, card->repair.why);
		card_touch(card);
	}
}

/* Or one that has not yet answered for long. */
static bool has_silent_card(const struct core *core, const struct open_incident *open)
{
	for (int i = 0; i < open->incident->card_count; i++) {
		const struct card *card = core_card(core, open->incident->cards[i]);

		if (core->now_ms - MAX(repair_priv(card)->silent_ms, repair_priv(card)->failed_ms) <
		    SETTLE_MS)
			return true;
	}
	return false;
}

/* The first time, those who were told to power cycle the host hear that it is no longer so. */
static void take_advice_back(struct core *core, struct card *card, struct open_incident *open)
{
	struct repair_private *repair = repair_priv(card);

	if (repair->finding == NEED_POWER_CYCLE && open->incident->needs_power_cycle)
		repair->finding = NEED_NOTHING;
	open->incident->needs_power_cycle = false;
	open->incident->answers_again = true;
	incident_touch(core, open);
	if (is_first_of(repair, NEED_RESET))
		incident_unsuppress(core, open);
}

static void watch_silence(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	bool answers = card->present && !card_priv(card)->silent_since_ms;
	struct open_incident *open;

	repair->silent_since_ms = answers ? NEVER_MS : MIN(repair->silent_since_ms, core->now_ms);
	if (!answers)
		repair->silent_ms = core->now_ms;
	open = card_is_latched(card) && !repair_is_resetting(card) && !card_is_assigned(card)
		       ? incident_by_id(core, card_state(card)->failure)
		       : NULL;
	if (!open)
		return;
	if (card_is_beyond_reach(core, card) && !open->incident->needs_power_cycle) {
		open->incident->needs_power_cycle = true;
		open->incident->answers_again = false;
		incident_touch(core, open);
	} else if (!open->incident->answers_again && !has_silent_card(core, open) &&
		   (open->incident->needs_power_cycle ||
		    (card_state(card)->dropout_only && !open->suppressed))) {
		take_advice_back(core, card, open);
	}
}

void repair_tick(struct core *core, struct card *card, bool thorough)
{
	struct repair_private *repair = repair_priv(card);

	watch_silence(core, card);
	if (repair_is_at_work(card)) {
		reset_tick(core, card);
		return;
	}
	if (card->repair.step == STEP_TEST) {
		test_tick(core, card);
		return;
	}
	if (card->repair.step == STEP_DRAIN) {
		if (!drain_is_over(core, card))
			return;
		repair_enter(core, card, STEP_WAIT, 0);
		thorough = true;
	}
	if (card->repair.step == STEP_PROBATION)
		probation_tick(core, card);
	if (health_is_at_work(card))
		return;
	if (repair->asked) {
		serve_operator(core, card);
	} else if (card->repair.step == STEP_WAIT && thorough) {
		repair->failure = card->incident;
		assess(core, card);
		follow_policy(core, card);
	}
}
