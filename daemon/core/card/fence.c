// SPDX-License-Identifier: GPL-2.0-only
/* Orders a card's fence, and tells its incidents what came of that. */
#include "core/private.h"

static void record_in(struct core *core, const struct card *card, uint64_t id, const char *error)
{
	struct open_incident *open = incident_by_id(core, id);
	struct action action = { ACTION_FENCE, card->fenced ? RESULT_DONE : RESULT_FAILED,
				 card->place.device };
	const struct action *known =
		open ? incident_action(open->incident, ACTION_FENCE, card->place.device, 0) : NULL;

	if (!known || known->result != action.result)
		incident_record(core, open, action, error[0] ? error : fence_remark(card->fence));
}

void fence_record(struct core *core, const struct card *card, const char *error)
{
	if (card_is_latched(card))
		record_in(core, card, card_state(card)->failure, error);
	if (card->operator_fence.on)
		record_in(core, card, card_state(card)->operator_incident, error);
}

void fence_take_result(struct core *core, struct card *card, struct fence_result result)
{
	/* The module's latch, which comes with its fence, is adopted first. */
	if (!card_is_latched(card) && !card_state(card)->fence_wanted)
		return;
	card_fence_changed(card, result.fence);
	fence_record(core, card, card->fenced ? "" : result.error ?: "");
	card_priv(card)->fence_request.has_result = true;
	STR_SET(card_priv(card)->fence_request.error, result.error ?: "");
}

void fence_order(struct core *core, struct card *card)
{
	struct fence_order order = card_order_fence(core, card);
	struct fence_result result = ops_of(core)->fence(card, &order);

	if (result.fence != FENCE_NONE)
		fence_take_result(core, card, result);
}

void fence_lift(struct core *core, struct card *card, bool restore_dma)
{
	ops_of(core)->unfence(card, restore_dma);
	card_lift_fence(card, restore_dma);
}

const char *clear_order(struct core *core, struct card *card, bool force)
{
	const char *error = ops_of(core)->clear(card, force);

	card_priv(card)->clears_due += !error;
	return error;
}
