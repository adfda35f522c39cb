// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings a card in line with its evidence, the mode, maintenance and its owner. A failure, a
 * restart, a module reload, a change of mode, the end of maintenance and a hand-back from a VM all
 * come through here, and a second call does nothing more.
 */
#include "core/repair/repair.h"

struct open_incident *failure_incident(struct core *core, const struct card *card,
				       const struct event *event, bool told)
{
	struct open_incident *open;

	FOR_EACH_OPEN(each, core, card)
		if (!each->incident->sealed &&
		    incident_first(each->incident, event_is_card_failure))
			return each;
	open = incident_take(core, event, &card->place.device, 1);
	if (open && told)
		incident_suppress(core, open);
	return open;
}

/* The failure is an earlier daemon's, or its incident has had to make room for others. */
static void reopen_failure(struct core *core, struct card *card)
{
	const struct card_state *state = card_state(card);
	struct event event = own_event(
		core, card, state->latch == AW_STATE_FAILED ? EVENT_CARD_FAILED : EVENT_CARD_LOST,
		"carried");
	struct open_incident *open;

	event.past = true;
	event.signature_id = state->dropout_only ? SIGNATURE_DROPOUT : SIGNATURE_OTHER;
	STR_SET(event.meaning, card->reason);
	open = failure_incident(core, card, &event, state->alerted);
	if (open && !state->alerted)
		incident_unsuppress(core, open);
	card_set_failure(card, open);
}

static void record_fence(struct core *core, const struct card *card, enum action_result result,
			 const char *detail)
{
	struct open_incident *open = incident_by_id(core, card_state(card)->failure);

	if (card_is_latched(card) && !card->fenced)
		incident_record(core, open,
				(struct action){ ACTION_FENCE, result, card->place.device },
				detail);
	else if (card_is_latched(card))
		fence_record(core, card, "");
}

/* What was only observed, or told during maintenance, is now to be acted on or told in earnest. */
static bool is_due_for_review(const struct core *core, const struct card *card)
{
	const struct card_state *state = card_state(card);

	return (state->withheld && !why_no_action(core, card)) ||
	       (state->spared && !core_in_maintenance(core, card) && !card_is_assigned(card));
}

static void contain(struct core *core, struct card *card)
{
	const struct card_state *state = card_state(card);
	const char *why_not = why_no_action(core, card);
	unsigned int done = state->contained | (why_not ? state->observed : 0);
	unsigned int chips = card_down_chips(card) & ~done;

	if (why_not)
		card_withhold(core, card);
	else
		card_contain(card);
	if (!chips)
		return;
	record_fence(core, card, why_not ? RESULT_OBSERVED : RESULT_PENDING, why_not ?: "");
	contain_holders(core, card, card_is_latched(card) ? ALL_CHIPS : chips);
	repair_begin(core, card);
}

static void reconcile_failure(struct core *core, struct card *card)
{
	const struct card_state *state = card_state(card);
	bool review = is_due_for_review(core, card);
	bool uncontained = card_down_chips(card) & ~state->contained;

	if ((!state->failure || review) && !incident_by_id(core, state->failure))
		reopen_failure(core, card);
	if (repair_is_resetting(card) || health_is_at_work(card))
		return;
	if (review && card_may_clear_itself(card) && !state->unwell) {
		if (!card_is_changing_driver(core, card))
			health_begin(core, card, PURPOSE_DROPOUT);
		return;
	}
	if (review)
		card_reconsider(core, card);
	if (uncontained)
		contain(core, card);
}

void reconcile(struct core *core, struct card *card)
{
	const struct card_state *state = card_state(card);

	health_interrupt(core, card);
	if (card->operator_fence.on && !state->operator_incident)
		operator_open_incident(core, card);
	if (card_is_down(card))
		reconcile_failure(core, card);
	else if (state->back_from_vm || state->past_fault)
		health_check_if_due(core, card);
	if (state->fence_wanted && !state->fence_ordered && !card_is_assigned(card) &&
	    !repair_is_resetting(card) && !health_needs_dma(card))
		fence_order(core, card);
	card_forget_reach(card);
}
