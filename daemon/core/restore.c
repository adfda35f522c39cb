// SPDX-License-Identifier: GPL-2.0-only
/* What one daemon hands to the next, and what the module latched while none was looking. */
#include "core/repair/repair.h"
#include "core/verdict/verdict.h"

void core_adopt(struct core *core, struct card *card, const struct event *latch, enum fence fence)
{
	enum aw_state known = card_state(card)->latch;

	if (latch && known < (latch->effect == EFFECT_LOST ? AW_STATE_LOST : AW_STATE_FAILED))
		card_adopt(core, card, failure_incident(core, card, latch, false), latch);
	/* The module may not yet have lifted a fence that is in the way of a reset or a check. */
	if (fence != FENCE_NONE && !card->fenced && !card_is_assigned(card) &&
	    !repair_is_resetting(card) && !health_needs_dma(card)) {
		if (!card_is_latched(card) && !card_state(card)->fence_wanted)
			operator_take_fence(core, card, "");
		fence_take_result(core, card, (struct fence_result){ fence });
	}
	settle(core);
}

bool core_card_save(const struct card *card, struct saved_card *ret)
{
	const struct card_private *priv = card_priv(card);
	const struct repair_private *repair = &priv->repair;

	*ret = (struct saved_card){ .step = card->repair.step,
				    .due_ms = repair->due_ms,
				    .attempt = repair->attempt,
				    .tried = repair->tried,
				    .beyond_repair = repair->beyond_repair,
				    .ended_late_jobs = repair->ended_late_jobs,
				    .budget_cleared = repair->budget_cleared,
				    .finding = repair->finding,
				    .told = repair->told };
	card_save(card, ret);
	STR_SET(ret->finding_why, repair->finding_why);
	message_clean(ret->finding_why);
	memcpy(ret->late_jobs, priv->late_jobs.told, sizeof(ret->late_jobs));
	return card_is_down(card) || ret->fence_wanted || ret->step >= STEP_RESET ||
	       ret->budget_cleared;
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
	struct open_incident *open;
	char reason[sizeof(incident->card->reason)];

	core_recall(core, incident->id, NULL);
	drop_pending_actions(incident);
	drop_unknown_cards(core, incident);
	open = incident_reopen(core, incident, progress);
	if (!open) {
		ops_of(core)->close(incident);
		incident_free(incident);
		return;
	}
	event_phrase(&incident->events[0], reason, sizeof(reason));
	for (int i = 0; i < incident->card_count && open->progress.degrades_until_ms; i++) {
		struct card *card = core_card(core, incident->cards[i]);

		card_degrade(core, card, open, open->progress.degrades_until_ms, reason);
		if (open->progress.degrades_until_ms == NEVER_MS &&
		    incident_first(incident, event_was_missed))
			card_doubt_past(card);
	}
	if (open->progress.awaits_all_clear && incident->card_count > 0)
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
	struct open_incident *open;

	FOR_EACH_OPEN(each, core, card)
		if (each->incident->kind == EVENT_REPAIR && each->progress.awaits_all_clear)
			return;
	open = repair_report(core, card, REPAIR_RESET_DONE, _("it passed its health check"));
	if (open)
		incident_suppress(core, open);
}

void core_card_restore(struct core *core, struct card *card, const struct saved_card *saved)
{
	struct repair_private *repair = repair_priv(card);

	card_restore(core, card, saved);
	/* The disk may not have stored that clear. A fence made since is stored anew. */
	if (saved->budget_cleared)
		budget_clear(core, card);
	repair->budget_cleared = saved->budget_cleared;
	repair->attempt = saved->attempt;
	repair->tried = saved->tried;
	repair->beyond_repair = saved->beyond_repair;
	repair->ended_late_jobs = saved->ended_late_jobs;
	repair->finding = saved->finding;
	repair->told = saved->told;
	repair->failure = card->incident;
	/* The policy waits as after a failure, so that the holders are listed by then. */
	repair->failed_ms = core->now_ms;
	STR_SET(repair->finding_why, saved->finding_why);
	if (saved->step == STEP_PROBATION || (saved->step == STEP_NONE && !card_is_down(card)))
		repair_forget_failure(repair);
	memcpy(card_priv(card)->late_jobs.told, saved->late_jobs, sizeof(saved->late_jobs));
	repair_enter(core, card, step_after_restart(card, saved->step), 0);
	if (repair_is_resetting(card))
		repair->due_ms = MAX(saved->due_ms, core->now_ms + core->config.check_ms);
	if (saved->step == STEP_PROBATION) {
		repair->due_ms = saved->due_ms;
		resume_probation(core, card);
	}
	settle(core);
}

void core_recall(struct core *core, uint64_t id, const struct recent_fault *recent_fault)
{
	core->next_id = MAX(core->next_id, id + 1);
	if (recent_fault)
		recent_faults_add(&core->recent_faults, recent_fault);
}

void core_recall_cards(struct core *core, const struct card_records *records)
{
	core_recall(core, records->last_incident, NULL);
	core->recent_faults.records = records;
}
