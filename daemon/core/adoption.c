// SPDX-License-Identifier: GPL-2.0-only
/* Takes over failures that happened before the daemon started, and tells none of them twice. */
#include "core/ladder.h"
#include "core/summary.h"

/* The open incident of the card's failure, else a new one: hushed, if the failure has been told. */
static struct docket *docket_for(struct core *core, const struct card *card,
				 const struct event *event, bool told)
{
	struct docket *docket;

	FOR_DOCKETS(open, core, card)
		if (!open->incident->sealed && incident_first(open->incident, event_is_grave))
			return open;
	docket = docket_take(core, event, &card->place.device, 1);
	if (docket && told)
		docket_hush(core, docket);
	return docket;
}

void core_adopt(struct core *core, struct card *card, const struct event *event)
{
	struct docket *docket = docket_for(core, card, event, false);

	if (!docket || !docket->quiet)
		card->incident = docket ? docket->incident->id : 0;
	event_phrase(event, card->reason, sizeof(card->reason));
	contain_card(core, docket, card,
		     event->effect == EFFECT_LOST ? AW_STATE_LOST : AW_STATE_FAILED);
	card_refresh(core, card, true);
}

bool core_card_to_carry(const struct card *card, struct carried *ret)
{
	const struct watched *watched = watched_of(card);
	const struct ladder *ladder = &watched->ladder;

	*ret = (struct carried){ .latch = watched->latch,
				 .fenced = card->fenced,
				 .step = card->recovery.step,
				 .due_ms = ladder->due_ms,
				 .attempt = ladder->attempt,
				 .tried = ladder->tried,
				 .retired = ladder->retired,
				 .spared = ladder->spared,
				 .finding = ladder->finding,
				 .told = ladder->told };
	STR_SET(ret->finding_why, ladder->finding_why);
	str_clean(ret->finding_why);
	memcpy(ret->newcomers, watched->newcomers.told, sizeof(ret->newcomers));
	for (int i = 0; i < card->place.chip_count; i++)
		ret->lost_chips |= (unsigned int)card->chips[i].lost << i;
	return card_is_down(card) || card->fenced || ret->step >= STEP_RESET;
}

/* A reset is never made again: whether it was made at all is the health check's to find out. */
static enum step step_after_restart(const struct card *card, enum step step)
{
	if (step == STEP_SURVEY || step == STEP_BUDGET)
		return card_is_down(card) ? STEP_WAIT : STEP_NONE;
	return step == STEP_RESET ? STEP_CHECK : step;
}

void core_card_carry(struct core *core, struct card *card, const struct carried *carried)
{
	struct watched *watched = watched_of(card);
	struct ladder *ladder = &watched->ladder;

	/* A daemon that died at once may have numbered the incident, and not stored it. */
	if (card->incident >= core->next_id)
		card->incident = 0;
	watched->latch = carried->latch;
	card->fenced = carried->fenced;
	for (int i = 0; i < card->place.chip_count; i++)
		card->chips[i].lost = carried->lost_chips >> i & 1;
	watched->carried = card_is_down(card) || carried->step == STEP_PROBATION;
	ladder->attempt = carried->attempt;
	ladder->tried = carried->tried;
	ladder->retired = carried->retired;
	ladder->finding = carried->finding;
	ladder->told = carried->told;
	ladder->spared = carried->spared;
	ladder->failure = card->incident;
	/* The policy waits as after a failure, so that the holders are listed by then. */
	ladder->failed_ms = core->now_ms;
	STR_SET(ladder->finding_why, carried->finding_why);
	/* The last daemon may have died between clearing the card and forgetting its failure. */
	if (carried->step == STEP_PROBATION || (carried->step == STEP_NONE && !card_is_down(card)))
		ladder_forget_failure(ladder);
	memcpy(watched->newcomers.told, carried->newcomers, sizeof(carried->newcomers));
	ladder_enter(core, card, step_after_restart(card, carried->step), 0);
	if (ladder_is_resetting(card))
		ladder->due_ms = MAX(carried->due_ms, core->now_ms + core->config.check_ms);
	else if (carried->step == STEP_PROBATION)
		ladder->due_ms = carried->due_ms;
}

static void contain_again(struct core *core, struct docket *docket, struct card *card)
{
	enum aw_state latch = watched_of(card)->latch;

	watched_of(card)->latch = AW_STATE_OK;
	if (latch != AW_STATE_OK)
		contain_card(core, docket, card, latch);
	for (int i = 0; i < card->place.chip_count && latch == AW_STATE_OK; i++) {
		if (!card->chips[i].lost)
			continue;
		card->chips[i].lost = false;
		contain_chip(core, docket, card, i);
	}
}

static void resume_probation(struct core *core, struct card *card)
{
	struct docket *docket =
		recovery_tell(core, card, TIDING_RESET_DONE, "it passed its health check");

	if (docket)
		docket_hush(core, docket);
}

static void resume(struct core *core, struct card *card)
{
	struct watched *watched = watched_of(card);
	enum aw_state latch = watched->latch;
	struct event event = own_event(
		core, card, latch == AW_STATE_FAILED ? EVENT_CARD_FAILED : EVENT_CARD_LOST,
		"carried");
	struct docket *docket;

	event.past = true;
	STR_SET(event.meaning, card->reason);
	docket = docket_for(core, card, &event, card->incident > 0);
	if (docket && !docket->quiet)
		card->incident = docket->incident->id;
	if (ladder_is_resetting(card))
		watched->ending_incident = docket ? docket->incident->id : 0;
	else
		contain_again(core, docket, card);
}

void core_resume(struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		struct card *card = core->cards[i];

		if (watched_of(card)->carried && card_is_down(card))
			resume(core, card);
		else if (watched_of(card)->carried)
			resume_probation(core, card);
		watched_of(card)->carried = false;
	}
}

static void contain_after_maintenance(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "after_maintenance");
	struct docket *docket = docket_by_id(core, watched_of(card)->ending_incident);

	STR_SET(event.meaning, card->reason);
	docket = docket ?: docket_for(core, card, &event, false);
	if (docket) {
		docket->incident->in_maintenance = false;
		docket_unhush(core, docket);
		card->incident = docket->incident->id;
	}
	for (struct process *process = core->processes; docket && process; process = process->next)
		if (tracked_of(process)->stage == STAGE_DONE &&
		    tracked_of(process)->incident == docket->incident->id)
			tracked_of(process)->stage = STAGE_NONE;
	contain_again(core, docket, card);
}

bool core_card_was_spared(const struct card *card)
{
	return watched_of(card)->ladder.spared;
}

void core_maintenance(struct core *core, bool on)
{
	core->maintenance = on;
	for (int i = 0; i < core->card_count && !on; i++) {
		struct card *card = core->cards[i];

		if (core_card_was_spared(card) && card_is_down(card))
			contain_after_maintenance(core, card);
		ladder_of(card)->spared = false;
	}
	/* A card that fails from now on must not be told in an incident that alerts nobody. */
	FOR_DOCKETS(docket, core, NULL)
		if (!on && docket->incident->in_maintenance && !docket->standing)
			docket->incident->sealed = true;
}
