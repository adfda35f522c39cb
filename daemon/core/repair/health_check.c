// SPDX-License-Identifier: GPL-2.0-only
/* The health check outside a reset, and the clear that follows it if it passes. */
#include "core/repair/repair.h"

/* One more than the check has, so that its own timeout is heard first. */
#define ANSWER_DEADLINES (HEALTH_CHECK_DEADLINES + 1)
#define CLEAR_DEADLINES 3
/* For a link that was held down to train, and for the driver to be heard again. */
#define LIFT_MS SECOND_MS
/* A chip takes a while to start after its driver's probe. */
#define RETRY_MS (5 * SECOND_MS)

static struct health_check *check_of(struct card *card)
{
	return &card_priv(card)->check;
}

bool health_needs_dma(const struct card *card)
{
	const struct health_check *check = &card_priv(card)->check;

	return check->lifted || check->clearing;
}

static void ask(struct core *core, struct card *card)
{
	struct health_check *check = check_of(card);

	check->serial = ++core_priv(core)->serials;
	check->ask_ms = NEVER_MS;
	check->due_ms = core->now_ms + ANSWER_DEADLINES * core->config.helper_deadline_ms;
	ops_of(core)->check_health(card, check->serial);
}

static void lift(struct core *core, struct card *card)
{
	fence_lift(core, card, true);
	check_of(card)->lifted = true;
	check_of(card)->ask_ms = core->now_ms + LIFT_MS;
}

void health_begin(struct core *core, struct card *card, enum health_purpose purpose)
{
	*check_of(card) = (struct health_check){ .purpose = purpose };
	card_begin_check(card);
	if (purpose == PURPOSE_CLEAR && card->fence == FENCE_LINK_HELD)
		lift(core, card);
	else
		ask(core, card);
}

void health_check_if_due(struct core *core, struct card *card)
{
	if (health_is_at_work(card) || card_is_assigned(card) || core_in_maintenance(core, card) ||
	    !card->place.driver[0] || card->state > AW_STATE_DEGRADED ||
	    card_state(card)->fence_wanted)
		return;
	health_begin(core, card,
		     card_state(card)->past_fault ? PURPOSE_AFTER_PAST : PURPOSE_AFTER_VM);
	card_checked(card);
	check_of(card)->retry_until_ms = core->now_ms + core->config.recovery_ms;
}

/* The live probes find a dead chip of a Duo. To fail the card would end the other's jobs too. */
static bool concerns_the_whole(const struct card *card, const struct event *event)
{
	return card->place.chip_count == 1 || event->effect != EFFECT_CHIP_LOST;
}

static void record_past_check(struct core *core, struct open_incident *open,
			      const struct card *card, enum card_health health, const char *why)
{
	struct notes *notes = &open->incident->notes;

	if (health == HEALTH_GOOD || health == HEALTH_BAD) {
		incident_record(
			core, open,
			(struct action){ ACTION_CHECK,
					 health == HEALTH_GOOD ? RESULT_DONE : RESULT_FAILED,
					 card->place.device },
			why);
		return;
	}
	notes_add(notes, NOTE_EVIDENCE,
		  _("A health check could not tell whether the card still works: %s."), why);
	notes_add(notes, NOTE_ADVICE,
		  _("Try a job on the card, and if that runs: accelwardctl clear --force %s"),
		  format_bdf(card->place.device).text);
	incident_touch(core, open);
}

/* The fault was proof in its time, and a bad answer shows that nothing has cured it since. */
static void judge_past(struct core *core, struct card *card, enum card_health health,
		       const char *why)
{
	struct event verdict = own_event(core, card, EVENT_CARD_FAILED, "failed_unwatched");
	bool proven = false;

	*check_of(card) = (struct health_check){ PURPOSE_NONE };
	if (health != HEALTH_GOOD &&
	    (!card->place.driver[0] || core_card_is_resetting(card) || card_is_assigned(card))) {
		card_doubt_past(card);
		return;
	}
	FOR_EACH_OPEN(open, core, card) {
		const struct event *fault = incident_first(open->incident, event_was_missed);

		if (!fault || open->progress.degrades_until_ms != NEVER_MS)
			continue;
		proven = proven || (health == HEALTH_BAD && concerns_the_whole(card, fault));
		if (health == HEALTH_GOOD)
			open->progress.degrades_until_ms = fault->time_ms + core->config.quiet_ms;
		record_past_check(core, open, card, health, why);
	}
	verdict.effect = EFFECT_FAILED;
	STR_ADD(verdict.meaning, _("it does not pass its health check: ") "%s", why);
	if (proven && !card_is_down(card))
		incident_fail_card(core, card, &verdict);
}

static void refuse(struct core *core, const struct card *card, enum need need, const char *why)
{
	char text[4 * WHY_SIZE] = "";

	STR_ADD(text, _("is unchanged: %s."), why);
	if (need_sentence(need))
		STR_ADD(text, _(" %s"), need_sentence(need));
	else if (card_is_down(card))
		STR_ADD(text, _(" To reset it: accelwardctl reset %s."),
			format_bdf(card->place.device).text);
	STR_ADD(text, _(" To clear it all the same, add --force."));
	ops_of(core)->answer(card, REQUEST_CLEAR, false, text);
}

static void doubt(struct core *core, const struct card *card, const char *why)
{
	struct event event = own_event(core, card, EVENT_DEVICE_ERROR, "unchecked");

	event.effect = EFFECT_DEGRADED;
	STR_ADD(event.meaning, _("it is back from a VM, and does not pass its health check: ") "%s",
		why);
	raise_event(core, &event);
}

/* Reconciling then puts back a fence that was lifted, and contains what was waiting for this. */
static void fail(struct core *core, struct card *card, enum need need, const char *why)
{
	enum health_purpose purpose = check_of(card)->purpose;
	struct open_incident *open = incident_by_id(core, card_state(card)->failure);

	*check_of(card) = (struct health_check){ PURPOSE_NONE };
	card_touch(card);
	if (purpose == PURPOSE_AFTER_PAST) {
		if (!card_is_down(card))
			judge_past(core, card, HEALTH_NO_ANSWER, why);
		return;
	}
	if (purpose == PURPOSE_AFTER_VM) {
		if (!card_is_down(card) && !card_is_assigned(card) && !card->fenced)
			doubt(core, card, why);
		return;
	}
	incident_record(core, open,
			(struct action){ purpose == PURPOSE_DROPOUT ? ACTION_CHECK : ACTION_CLEAR,
					 RESULT_FAILED, card->place.device },
			why);
	if (purpose == PURPOSE_DROPOUT)
		card_found_unwell(card);
	else
		refuse(core, card, need, why);
}

void health_interrupt(struct core *core, struct card *card)
{
	if (health_is_at_work(card) && card_state(card)->failed_again)
		fail(core, card, NEED_NOTHING, _("it has failed again, or was fenced, meanwhile"));
}

static void begin_clearing(struct core *core, struct card *card, bool force)
{
	struct health_check *check = check_of(card);
	const char *error = clear_order(core, card, force);

	check->clearing = true;
	check->ask_ms = NEVER_MS;
	check->due_ms = core->now_ms + CLEAR_DEADLINES * core->config.helper_deadline_ms;
	if (error)
		fail(core, card, NEED_NOTHING, error);
}

/* The check would be the first to touch it. Of a dropout, its ports tell enough beforehand. */
static bool is_untouchable(const struct card *card)
{
	return card->fence == FENCE_UNTOUCHED && card_is_latched(card) &&
	       !card_state(card)->dropout_only;
}

void health_ask_clear(struct core *core, struct card *card, bool force)
{
	struct health_check *check = check_of(card);

	if (repair_is_at_work(card)) {
		ops_of(core)->answer(card, REQUEST_CLEAR, false,
				     _("is being reset, and is cleared if that succeeds."));
		return;
	}
	if (!force && card->repair.step == STEP_TEST) {
		ops_of(core)->answer(card, REQUEST_CLEAR, false,
				     _("is being tested after its reset. To clear it all the same, "
				       "add --force."));
		return;
	}
	if (!force && is_untouchable(card)) {
		refuse(core, card, NEED_NOTHING, NOT_REACHED);
		return;
	}
	if (check->purpose == PURPOSE_DROPOUT || check->purpose == PURPOSE_CLEAR)
		check->purpose = PURPOSE_CLEAR;
	else if (!force)
		health_begin(core, card, PURPOSE_CLEAR);
	if (force && !check->clearing) {
		*check = (struct health_check){ .purpose = PURPOSE_CLEAR, .force = true };
		card_begin_check(card);
		begin_clearing(core, card, true);
	}
}

/*
 * The vendors' calls need DMA. Where a failed card is not polled, its fence is not taken off for a
 * test: there might be no safe way to put it back.
 */
static bool may_lift(const struct card *card)
{
	const struct health_check *check = &card_priv(card)->check;

	return check->purpose == PURPOSE_CLEAR && !check->lifted && card->fenced &&
	       (card->fence != FENCE_MADE_ONCE || !card_is_latched(card));
}

static void take_failure(struct core *core, struct card *card, const struct health_report *report)
{
	struct health_check *check = check_of(card);
	char why[2 * WHY_SIZE] = "";

	if (report->health == HEALTH_NO_ANSWER && may_lift(card)) {
		lift(core, card);
		return;
	}
	if (core->now_ms + RETRY_MS < check->retry_until_ms) {
		check->ask_ms = core->now_ms + RETRY_MS;
		return;
	}
	if (check->purpose == PURPOSE_AFTER_PAST) {
		judge_past(core, card, report->health, report->why);
		return;
	}
	if (check->lifted && !card_is_latched(card))
		card_reached(card);
	STR_ADD(why, "%s%s", report->why,
		report->health == HEALTH_NO_ANSWER && card->fenced
			? _(", which its fence alone can cause")
			: "");
	fail(core, card, report->need, why);
}

void health_take_result(struct core *core, struct card *card, uint64_t serial,
			const struct health_report *report)
{
	struct health_check *check = check_of(card);

	if (!health_is_at_work(card) || check->clearing || serial != check->serial)
		return;
	STR_SET(check->found, report->why);
	if (!health_passes(report))
		take_failure(core, card, report);
	else if (check->purpose == PURPOSE_AFTER_PAST)
		judge_past(core, card, report->health, report->why);
	else if (report->health == HEALTH_NOT_ASKED && card_has_dead_chip(card))
		fail(core, card, NEED_NOTHING, DEAD_CHIP_NOT_ASKED);
	else if (check->purpose == PURPOSE_AFTER_VM)
		*check = (struct health_check){ PURPOSE_NONE };
	else
		begin_clearing(core, card, false);
}

void health_tick(struct core *core, struct card *card)
{
	struct health_check *check = check_of(card);

	if (!health_is_at_work(card))
		return;
	if (core->now_ms >= check->ask_ms) {
		ask(core, card);
	} else if (core->now_ms >= check->due_ms && check->ask_ms == NEVER_MS) {
		if (check->clearing)
			card_doubt_fence(card);
		fail(core, card, NEED_NOTHING,
		     check->clearing ? _("its config space has not answered")
				     : _("the health check did not finish in time"));
	}
}

static void seal_incidents(struct core *core, const struct card *card, const char *how)
{
	struct action action = { ACTION_CLEAR, RESULT_DONE, card->place.device };

	STR_SET(action.detail, how);
	FOR_EACH_OPEN(open, core, card) {
		struct action *refused =
			incident_action(open->incident, ACTION_CLEAR, action.device, 0);

		if (refused)
			*refused = action;
		else if (open->incident->held)
			incident_add_action(open->incident, &action);
		if (open->incident->held)
			incident_touch(core, open);
		if (!incident_has_another_down(core, open, card))
			incident_seal(open);
	}
}

static void clear(struct core *core, struct card *card, bool by_operator, const char *how)
{
	struct event event = own_event(core, card, EVENT_OPERATOR, "cleared");

	event.effect = EFFECT_ALL_CLEAR;
	STR_SET(event.meaning, how);
	ops_of(core)->record(&event);
	*check_of(card) = (struct health_check){ PURPOSE_NONE };
	contain_cancel(core, card);
	seal_incidents(core, card, how);
	if (by_operator || repair_priv(card)->asked || card->operator_fence.on)
		budget_clear(core, card);
	forget_faults(card);
	card_clear(core, card);
	repair_cleared(core, card);
	ops_of(core)->cleared(card, by_operator);
}

static void clear_for_operator(struct core *core, struct card *card)
{
	struct health_check check = *check_of(card);
	bool in_service = !card_is_down(card) && !card->operator_fence.on;
	bool accepted = in_service && link_accept(core, card, check.force);
	char text[3 * WHY_SIZE] = "";

	clear(core, card, true,
	      check.force ? _("cleared by an operator, with no health check")
			  : _("cleared by an operator"));
	STR_ADD(text, _("is cleared: no fence, state %s."),
		format_keyword(state_name(card->state)).text);
	if (check.found[0])
		STR_ADD(text, _(" It passed its health check: %s."), check.found);
	else
		STR_ADD(text, _(" Its health was not checked: try a job on it."));
	if (accepted)
		STR_ADD(text, _(" Its link is accepted as it is, at x%d."), card->link.width);
	else if (link_is_below_its_best(core, card))
		STR_ADD(text, _(" Its link has been better than it is; clear --force accepts it."));
	ops_of(core)->answer(card, REQUEST_CLEAR, true, text);
}

static void take_cleared(struct core *core, struct card *card, bool ours)
{
	const struct health_check *check = check_of(card);
	char found[WHY_SIZE];

	if (card->repair.step == STEP_CLEAR && !card_state(card)->failed_again) {
		clear(core, card, false, _("cleared after its reset"));
	} else if (check->clearing && check->purpose == PURPOSE_DROPOUT) {
		repair_priv(card)->failure = card->incident;
		STR_SET(found, check->found);
		clear(core, card, false,
		      _("cleared since it answers again, and nothing had been done to it"));
		repair_report(core, card, REPAIR_CAME_BACK, found);
	} else if (check->clearing || !ours) {
		clear_for_operator(core, card);
	} else {
		/* It was called off, and the fence that it took away is wanted. */
		card_doubt_fence(card);
	}
}

/* One that we did not order is an operator's, through sysfs. */
void health_take_clear(struct core *core, struct card *card, enum need need, const char *error)
{
	struct card_private *priv = card_priv(card);
	bool ours = priv->clears_due > 0;

	priv->clears_due -= ours;
	if (!error) {
		take_cleared(core, card, ours);
	} else {
		card_doubt_fence(card);
		if (card->repair.step == STEP_CLEAR)
			reset_not_cleared(core, card, need, error);
		else if (priv->check.clearing)
			fail(core, card, need, error);
	}
}
