// SPDX-License-Identifier: GPL-2.0-only
/* What one daemon hands to the next, and what the module latched while none was looking. */
#include "core/repair/repair.h"
#include "core/verdict/summary.h"

void core_adopt(struct core *core, struct card *card, const struct event *latch, enum fence fence)
{
	enum aw_state known = card_state(card)->latch;

	if (latch && known < (latch->effect == EFFECT_LOST ? AW_STATE_LOST : AW_STATE_FAILED))
		card_adopt(core, card, failure_docket(core, card, latch, false), latch);
	/* The module may not yet have lifted a fence that is in the way of a reset or a check. */
	if (fence != FENCE_NONE && !card->fenced && !card_is_assigned(card) &&
	    !ladder_is_resetting(card) && !health_needs_dma(card)) {
		if (!card_is_latched(card) && !card_state(card)->fence_wanted)
			operator_take_fence(core, card, "");
		fence_take_result(core, card, (struct fence_result){ fence });
	}
	settle(core);
}

bool core_card_to_carry(const struct card *card, struct carried *ret)
{
	const struct watched *watched = watched_of(card);
	const struct ladder *ladder = &watched->ladder;

	*ret = (struct carried){ .step = card->recovery.step,
				 .due_ms = ladder->due_ms,
				 .attempt = ladder->attempt,
				 .tried = ladder->tried,
				 .retired = ladder->retired,
				 .pardoned = ladder->pardoned,
				 .finding = ladder->finding,
				 .told = ladder->told };
	card_save(card, ret);
	STR_SET(ret->finding_why, ladder->finding_why);
	str_clean(ret->finding_why);
	memcpy(ret->newcomers, watched->newcomers.told, sizeof(ret->newcomers));
	return card_is_down(card) || ret->fence_wanted || ret->step >= STEP_RESET || ret->pardoned;
}

/* Reconciling starts again whatever was under way. */
static void drop_pending_actions(struct incident *incident)
{
	int kept = 0;

	for (int i = 0; i < incident->action_count; i++)
		if (incident->actions[i].result != RESULT_PENDING)
			incident->actions[kept++] = incident->actions[i];
	incident->action_count = kept;
}

static void drop_unknown_cards(struct core *core, struct incident *incident)
{
	int kept = 0;

	if (incident->card)
		core_card_remembered(core, &incident->card->place);
	for (int i = 0; i < incident->card_count; i++)
		if (core_card(core, incident->cards[i]))
			incident->cards[kept++] = incident->cards[i];
	incident->card_count = kept;
}

void core_reopen(struct core *core, struct incident *incident, const struct progress *progress)
{
	struct docket *docket;
	char reason[sizeof(incident->card->reason)];

	core_recall(core, incident->id, NULL);
	drop_pending_actions(incident);
	drop_unknown_cards(core, incident);
	docket = docket_reopen(core, incident, progress);
	if (!docket) {
		ops_of(core)->close(incident);
		incident_free(incident);
		return;
	}
	event_phrase(&incident->events[0], reason, sizeof(reason));
	for (int i = 0; i < incident->card_count && docket->degrades_until_ms; i++) {
		struct card *card = core_card(core, incident->cards[i]);

		card_degrade(core, card, docket, docket->degrades_until_ms, reason);
		if (docket->degrades_until_ms == NEVER_MS &&
		    incident_first(incident, event_was_missed))
			card_doubt_past(card);
	}
	if (docket->standing && incident->card_count > 0)
		warning_stands(core_card(core, incident->cards[0]), incident);
}

/* A reset is never made again: whether it was made at all is the health check's to find out. */
static enum step step_after_restart(const struct card *card, enum step step)
{
	if (step == STEP_SURVEY || step == STEP_BUDGET)
		return card_is_down(card) ? STEP_WAIT : STEP_NONE;
	return step == STEP_RESET ? STEP_CHECK : step;
}

static void resume_probation(struct core *core, struct card *card)
{
	struct docket *docket;

	FOR_DOCKETS(open, core, card)
		if (open->incident->kind == EVENT_RECOVERY && open->standing)
			return;
	docket = recovery_tell(core, card, TIDING_RESET_DONE, "it passed its health check");
	if (docket)
		docket_hush(core, docket);
}

void core_card_carry(struct core *core, struct card *card, const struct carried *carried)
{
	struct ladder *ladder = ladder_of(card);

	card_restore(core, card, carried);
	/* The disk may not have taken the pardon. A fence made since is stored anew. */
	if (carried->pardoned)
		budget_pardon(core, card);
	ladder->pardoned = carried->pardoned;
	ladder->attempt = carried->attempt;
	ladder->tried = carried->tried;
	ladder->retired = carried->retired;
	ladder->finding = carried->finding;
	ladder->told = carried->told;
	ladder->failure = card->incident;
	/* The policy waits as after a failure, so that the holders are listed by then. */
	ladder->failed_ms = core->now_ms;
	STR_SET(ladder->finding_why, carried->finding_why);
	if (carried->step == STEP_PROBATION || (carried->step == STEP_NONE && !card_is_down(card)))
		ladder_forget_failure(ladder);
	memcpy(watched_of(card)->newcomers.told, carried->newcomers, sizeof(carried->newcomers));
	ladder_enter(core, card, step_after_restart(card, carried->step), 0);
	if (ladder_is_resetting(card))
		ladder->due_ms = MAX(carried->due_ms, core->now_ms + core->config.check_ms);
	if (carried->step == STEP_PROBATION) {
		ladder->due_ms = carried->due_ms;
		resume_probation(core, card);
	}
	settle(core);
}

void core_recall(struct core *core, uint64_t id, const struct precedent *precedent)
{
	core->next_id = MAX(core->next_id, id + 1);
	if (precedent)
		precedents_add(&core->precedents, precedent);
}
