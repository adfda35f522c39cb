// SPDX-License-Identifier: GPL-2.0-only
/* Takes over failures that happened before the daemon started, and tells none of them twice. */
#include "core/engine.h"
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

	card->incident = docket ? docket->incident->id : 0;
	event_phrase(event, card->reason, sizeof(card->reason));
	contain_card(core, docket, card,
		     event->effect == EFFECT_LOST ? AW_STATE_LOST : AW_STATE_FAILED);
	card_refresh(core, card, true);
}

void core_card_carry(struct core *core, struct card *card, const struct carried *carried)
{
	watched_of(card)->latch = carried->latch;
	watched_of(card)->carried = carried->latch != AW_STATE_OK || carried->lost_chips;
	card->fenced = carried->fenced;
	for (int i = 0; i < card->place.chip_count; i++)
		card->chips[i].lost = carried->lost_chips >> i & 1;
	card_refresh(core, card, true);
}

static void resume(struct core *core, struct card *card, uint64_t first_id)
{
	struct watched *watched = watched_of(card);
	enum aw_state latch = watched->latch;
	struct event event = own_event(
		core, card, latch == AW_STATE_FAILED ? EVENT_CARD_FAILED : EVENT_CARD_LOST,
		"carried");
	/* A daemon that died at once may have numbered the incident, and not stored it. */
	bool told = card->incident > 0 && card->incident < first_id;
	struct docket *docket;

	event.past = true;
	STR_SET(event.meaning, card->reason);
	docket = docket_for(core, card, &event, told);
	if (docket && !docket->quiet)
		card->incident = docket->incident->id;
	watched->carried = false;
	watched->latch = AW_STATE_OK;
	if (latch != AW_STATE_OK)
		contain_card(core, docket, card, latch);
	for (int i = 0; i < card->place.chip_count && latch == AW_STATE_OK; i++) {
		if (!card->chips[i].lost)
			continue;
		card->chips[i].lost = false;
		contain_chip(core, docket, card, i);
	}
}

void core_resume(struct core *core)
{
	uint64_t first_id = core->next_id;

	for (int i = 0; i < core->card_count; i++)
		if (watched_of(core->cards[i])->carried)
			resume(core, core->cards[i], first_id);
}
