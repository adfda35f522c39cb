// SPDX-License-Identifier: GPL-2.0-only
/* After containment: whether the holders' memory came back, and what the card needs next. */
#include "core/repair/repair.h"

/*
 * The kernel's own recovery resets the link, or removes and rescans, just after a fatal error. And
 * a fence whose answer came during a reset would pass for a new one.
 */
#define SETTLE_MS (3 * SECOND_MS)
/* What a survey found in the way, such as the vendor's tool at work, may pass. */
#define SURVEY_AGAIN_MS MINUTE_MS

void ladder_enter(struct core *core, struct card *card, enum step step, int64_t limit_ms)
{
	struct ladder *ladder = ladder_of(card);

	card->recovery.step = step;
	if (step != STEP_WAIT) {
		card->recovery.need = NEED_NOTHING;
		card->recovery.why[0] = '\0';
	}
	ladder->since_ms = core->now_ms;
	ladder->due_ms = limit_ms ? core->now_ms + limit_ms : NEVER_MS;
	ladder->ask_ms =
		step == STEP_SURVEY || step == STEP_CHECK || step == STEP_CLEAR ? 0 : NEVER_MS;
	card_touch(card);
	card_refresh(core, card);
}

bool ladder_has_settled(const struct core *core, const struct card *card)
{
	return core->now_ms - ladder_of(card)->failed_ms >= SETTLE_MS;
}

void ladder_forget_failure(struct ladder *ladder)
{
	ladder->tried = ladder->retired = ladder->doubted = false;
	ladder->finding = NEED_NOTHING;
	ladder->told = 0;
	ladder->note_count = 0;
}

void ladder_begin(struct core *core, struct card *card)
{
	const struct config *config = &core->config;

	if (card->recovery.step == STEP_PROBATION)
		probation_fail(core, card);
	if (card->recovery.step == STEP_BUDGET)
		budget_refund(core, card);
	ladder_enter(core, card, STEP_DRAIN, 2 * config->kill_grace_ms + config->drain_ms);
}

void ladder_cleared(struct core *core, struct card *card)
{
	if (card->recovery.step == STEP_CLEAR)
		reset_cleared(core, card);
	else if (!ladder_is_resetting(card))
		ladder_enter(core, card, STEP_NONE, 0);
	if (!ladder_is_resetting(card))
		ladder_forget_failure(ladder_of(card));
}

void ladder_retire(struct card *card, const char *why)
{
	struct ladder *ladder = ladder_of(card);

	ladder->retired = true;
	ladder->finding = NEED_REPAIR;
	ladder->told |= 1U << NEED_REPAIR;
	STR_SET(ladder->finding_why, why);
	card_touch(card);
}

void core_card_retire(struct core *core, struct card *card, const char *why)
{
	ladder_retire(card, why);
	settle(core);
}

static bool holds(const struct process *process, const struct card *card)
{
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].device == card->place.device &&
		    process->holdings[i].bytes > 0)
			return process->listed || !process->exited;
	return false;
}

static void drain_failed(struct core *core, struct docket *docket, const struct process *process)
{
	const char *why = !process->exited ? "it has not ended"
			  : scan_is_fresh(core, process->vendor)
				  ? "it has ended, and the driver has not freed its memory"
				  : "the driver's list of holders cannot be read";

	docket_record(core, docket,
		      (struct action){ ACTION_DRAIN, RESULT_FAILED, BDF_NONE, process->pid }, why);
	if (!docket || !process->exited)
		return;
	notes_add(&docket->incident->notes, NOTE_EVIDENCE,
		  "The memory of pid %d is not known to be back: %s.", process->pid, why);
	docket->news = true;
}

/* True when each process that was signalled has given its memory back, or never will. */
static bool drain(struct core *core, const struct card *card)
{
	const struct watched *watched = watched_of(card);
	bool late = core->now_ms >= watched->ladder.due_ms, done = !watched->ending;

	for (struct process *process = core->processes; process; process = process->next) {
		struct tracked *tracked = tracked_of(process);
		struct docket *docket = docket_by_id(core, tracked->incident);

		if (tracked->drains != card)
			continue;
		if (tracked->signalled && !holds(process, card)) {
			docket_record(core, docket,
				      (struct action){ ACTION_DRAIN, RESULT_DONE, BDF_NONE,
						       process->pid },
				      "its memory came back");
		} else if (tracked->signalled && (late || tracked->stuck)) {
			tracked->stuck = !process->exited || scan_is_fresh(core, process->vendor);
			drain_failed(core, docket, process);
		} else if (tracked->signalled || tracked->stage == STAGE_CHOSEN) {
			done = false;
			continue;
		}
		tracked->drains = NULL;
	}
	return done || late;
}

/* A lost card's silence is its verdict. A failed one may be in the kernel's own link reset. */
static bool is_beyond_reach(const struct core *core, const struct card *card)
{
	const struct watched *watched = watched_of(card);

	return watched->ladder.silent_since_ms != NEVER_MS &&
	       (card->state == AW_STATE_LOST ||
		core->now_ms - watched->ladder.silent_since_ms >= core->config.removal_ms);
}

static enum need say(char *why, enum need need, const char *text)
{
	str_copy(why, WHY_SIZE, text);
	return need;
}

static enum need holder_in_the_way(const struct core *core, const struct card *card, char *why)
{
	const struct process *found = NULL;
	bool stuck;

	for (const struct process *each = core->processes; each; each = each->next)
		if (holds(each, card) && (!found || tracked_of(each)->stuck))
			found = each;
	if (!found)
		return NEED_RESET;
	stuck = tracked_of(found)->stuck;
	identity_title(found->pid, &found->identity, why, WHY_SIZE / 2);
	str_append(why, WHY_SIZE, "%s",
		   stuck ? " is stuck in the kernel, and a reset would hang on it"
		   : card->place.chip_count > 1
			   ? " has memory on it, and a reset takes both chips down"
			   : " has memory on it");
	return stuck ? NEED_REBOOT : NEED_IDLE;
}

static enum need holders_in_doubt(const struct core *core, const struct card *card, char *why)
{
	if (ladder_of(card)->force)
		return NEED_RESET;
	if (card->place.driver[0] && !scan_is_fresh(core, card->place.vendor))
		return say(why, NEED_IDLE, "its holders cannot be listed");
	for (const struct process *each = core->processes; each; each = each->next) {
		if (each->vendor != card->place.vendor || !each->listed || !each->unattributed)
			continue;
		str_append(why, WHY_SIZE, "the memory of pid %d cannot be read, and may be on it",
			   each->pid);
		return NEED_IDLE;
	}
	return NEED_RESET;
}

static bool is_over_budget(const struct core *core, const struct card *card)
{
	/* From STEP_BUDGET on, the attempt in hand is among those counted. */
	return budget_used(core, card) - (card->recovery.step == STEP_BUDGET) >=
	       core->config.reset_budget;
}

enum need ladder_obstacle(const struct core *core, const struct card *card, char why[WHY_SIZE])
{
	enum need need;

	why[0] = '\0';
	if (card_is_assigned(card))
		return say(why, NEED_OPERATOR, "it belongs to a VM, and is only observed");
	/* Whether a link that we hold down would come back, only letting go of it can show. */
	if (!card->present || (is_beyond_reach(core, card) &&
			       !(card->fence == FENCE_LINK_HELD && ladder_of(card)->asked)))
		return say(why, NEED_POWER_CYCLE,
			   card->present ? "it does not answer on the bus"
					 : "it is not on the bus");
	if (is_over_budget(core, card) && !ladder_of(card)->force) {
		str_append(why, WHY_SIZE, "it has had %d reset%s within %s, which is its budget",
			   budget_used(core, card), budget_used(core, card) > 1 ? "s" : "",
			   duration_word(core->config.budget_window_ms).text);
		return NEED_REPAIR;
	}
	need = holder_in_the_way(core, card, why);
	return need == NEED_RESET ? holders_in_doubt(core, card, why) : need;
}

void ladder_answer(struct core *core, struct card *card, bool ok, const char *text)
{
	struct ladder *ladder = ladder_of(card);
	bool asked = ladder->asked;

	ladder->asked = ladder->force = false;
	if (asked)
		ops_of(core)->answer(card, REQUEST_RESET, ok, text);
}

static void refuse(struct core *core, struct card *card, enum need need, const char *why)
{
	char text[2 * WHY_SIZE] = "";

	STR_ADD(text, "was not reset: %s.", why);
	if (need == NEED_REPAIR)
		STR_ADD(text, " To reset it all the same, add --force.");
	else if (need_sentence(need))
		STR_ADD(text, " %s", need_sentence(need));
	ladder_answer(core, card, false, text);
}

void ladder_stand_back(struct core *core, struct card *card, enum need need, const char *why)
{
	struct ladder *ladder = ladder_of(card);

	ladder_enter(core, card, card_is_down(card) ? STEP_WAIT : STEP_NONE, 0);
	if (card_is_down(card) && !ladder->retired && !ladder->tried && need != NEED_IDLE) {
		ladder->finding = need;
		STR_SET(ladder->finding_why, why);
	}
	ladder->survey_ms = core->now_ms + SURVEY_AGAIN_MS;
	refuse(core, card, need, why);
}

static bool another_is_at_work(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++)
		if (ladder_is_at_work(core->cards[i]))
			return true;
	return false;
}

void core_reset_ask(struct core *core, struct card *card, bool force)
{
	struct ladder *ladder = ladder_of(card);

	ladder->asked = true;
	ladder->asked_ms = core->now_ms;
	ladder->force = force;
	ops_of(core)->list_holders(card);
}

static void serve_operator(struct core *core, struct card *card)
{
	const struct ladder *ladder = ladder_of(card);
	bool scanned = engine_of(core)->scanned_ms[card->place.vendor] >= ladder->asked_ms ||
		       core->now_ms - ladder->asked_ms >= core->config.helper_deadline_ms;
	char why[WHY_SIZE];
	enum need need;

	if (core->maintenance) {
		refuse(core, card, NEED_OPERATOR,
		       "maintenance is on, so its holders are not known");
		return;
	}
	if (card_state(card)->recovering) {
		refuse(core, card, NEED_OPERATOR, "its driver is bringing it back");
		return;
	}
	if (!scanned || another_is_at_work(core) || !ladder_has_settled(core, card))
		return;
	need = ladder_obstacle(core, card, why);
	if (need == NEED_RESET)
		reset_begin(core, card);
	else
		refuse(core, card, need, why);
}

/* What a reset or a survey has found outweighs what merely stands in the way of the next. */
static void assess(struct core *core, struct card *card)
{
	struct ladder *ladder = ladder_of(card);
	struct recovery *recovery = &card->recovery;
	char why[WHY_SIZE];
	enum need need = ladder_obstacle(core, card, why);

	if (need == NEED_REPAIR && card_is_latched(card) && core_acts(core)) {
		budget_mark_spent(core, card);
		ladder->retired = true;
		ladder->finding = need;
		STR_SET(ladder->finding_why, why);
	}
	if ((ladder->finding > need && need != NEED_REBOOT) ||
	    (ladder->finding == NEED_RESET && need == NEED_RESET))
		need = say(why, ladder->finding, ladder->finding_why);
	if (ladder->retired && need == NEED_REBOOT)
		need = say(why, NEED_REPAIR, ladder->finding_why);
	if (need == recovery->need && str_equal(why, recovery->why))
		return;
	recovery->need = need;
	STR_SET(recovery->why, why);
	card_touch(card);
}

static bool is_first_of(struct ladder *ladder, enum need need)
{
	bool first = !(ladder->told & 1U << need);

	ladder->told |= 1U << need;
	return first;
}

static void follow_policy(struct core *core, struct card *card)
{
	struct ladder *ladder = ladder_of(card);
	enum need need = card->recovery.need;
	char why[WHY_SIZE];

	if (need == NEED_REPAIR && ladder->retired && is_first_of(ladder, need))
		recovery_tell(core, card, TIDING_BUDGET_SPENT, card->recovery.why);
	if (!core->config.reset || ladder->tried || ladder->retired || card_is_assigned(card) ||
	    card->operator_fence.on || !ladder_has_settled(core, card))
		return;
	if (!core_acts(core)) {
		if (is_first_of(ladder, NEED_NOTHING) && need != NEED_POWER_CYCLE)
			recovery_note(core, card, ACTION_RESET, RESULT_OBSERVED,
				      hands_off(core, card));
		return;
	}
	if (card_state(card)->withheld)
		return;
	if (core->now_ms >= ladder->survey_ms && ladder->silent_since_ms == NEVER_MS &&
	    ladder_obstacle(core, card, why) == NEED_RESET) {
		if (!another_is_at_work(core))
			reset_begin(core, card);
	} else if (need != NEED_RESET && (card->present || is_beyond_reach(core, card)) &&
		   is_first_of(ladder, need)) {
		recovery_tell(core, card, TIDING_NOT_RESET, card->recovery.why);
		card_touch(card);
	}
}

/* Or one that has not yet answered for long. */
static bool has_silent_card(const struct core *core, const struct docket *docket)
{
	for (int i = 0; i < docket->incident->card_count; i++) {
		const struct card *card = core_card(core, docket->incident->cards[i]);

		if (core->now_ms - MAX(ladder_of(card)->silent_ms, ladder_of(card)->failed_ms) <
		    SETTLE_MS)
			return true;
	}
	return false;
}

/* The first time, those who were told to power cycle the host hear that it is no longer so. */
static void take_advice_back(struct core *core, struct card *card, struct docket *docket)
{
	struct ladder *ladder = ladder_of(card);

	if (ladder->finding == NEED_POWER_CYCLE && docket->incident->needs_power_cycle)
		ladder->finding = NEED_NOTHING;
	docket->incident->needs_power_cycle = false;
	docket->incident->answers_again = true;
	docket_touch(core, docket);
	if (is_first_of(ladder, NEED_RESET))
		docket_unhush(core, docket);
}

static void watch_silence(struct core *core, struct card *card)
{
	struct ladder *ladder = ladder_of(card);
	bool answers = card->present && !watched_of(card)->silent_since_ms;
	struct docket *docket;

	ladder->silent_since_ms = answers ? NEVER_MS : MIN(ladder->silent_since_ms, core->now_ms);
	if (!answers)
		ladder->silent_ms = core->now_ms;
	docket = card_is_latched(card) && !ladder_is_resetting(card) && !card_is_assigned(card)
			 ? docket_by_id(core, card_state(card)->failure)
			 : NULL;
	if (!docket)
		return;
	if (is_beyond_reach(core, card) && !docket->incident->needs_power_cycle) {
		docket->incident->needs_power_cycle = true;
		docket->incident->answers_again = false;
		docket_touch(core, docket);
	} else if (!docket->incident->answers_again && !has_silent_card(core, docket) &&
		   (docket->incident->needs_power_cycle ||
		    (card_state(card)->dropout_only && !docket->quiet))) {
		take_advice_back(core, card, docket);
	}
}

void ladder_tick(struct core *core, struct card *card, bool thorough)
{
	struct ladder *ladder = ladder_of(card);

	watch_silence(core, card);
	if (ladder_is_at_work(card)) {
		reset_tick(core, card);
		return;
	}
	if (card->recovery.step == STEP_DRAIN) {
		if (!drain(core, card))
			return;
		ladder_enter(core, card, STEP_WAIT, 0);
		thorough = true;
	}
	if (card->recovery.step == STEP_PROBATION)
		probation_tick(core, card);
	if (health_is_at_work(card))
		return;
	if (ladder->asked) {
		serve_operator(core, card);
	} else if (card->recovery.step == STEP_WAIT && thorough) {
		ladder->failure = card->incident;
		assess(core, card);
		follow_policy(core, card);
	}
}
