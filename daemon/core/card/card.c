// SPDX-License-Identifier: GPL-2.0-only
#include "core/private.h"
#include "core/verdict/verdict.h"

const struct card_state *card_state(const struct card *card)
{
	return &card_priv(card)->state;
}

static struct card_state *edit(struct card *card)
{
	card_priv(card)->state.changed = true;
	return &card_priv(card)->state;
}

void card_touch(struct card *card)
{
	edit(card);
}

bool card_take_change(struct card *card)
{
	bool changed = card_state(card)->changed;

	card_priv(card)->state.changed = false;
	return changed;
}

static unsigned int lost_chips(const struct card *card)
{
	unsigned int chips = 0;

	for (int i = 0; i < card->place.chip_count; i++)
		chips |= (unsigned int)card->chips[i].lost << i;
	return chips;
}

bool card_is_latched(const struct card *card)
{
	return card_state(card)->latch != AW_STATE_OK;
}

unsigned int card_down_chips(const struct card *card)
{
	return card_is_latched(card) ? ALL_CHIPS : lost_chips(card);
}

bool card_is_down(const struct card *card)
{
	return card_down_chips(card) != 0;
}

bool card_has_dead_chip(const struct card *card)
{
	return lost_chips(card) && !card_state(card)->probed;
}

bool card_may_clear_itself(const struct card *card)
{
	const struct card_state *state = card_state(card);

	return state->dropout_only && !state->acted && !state->fence_wanted;
}

static bool is_degraded(const struct core *core, const struct card *card)
{
	if (card_is_down(card) || step_is_on_trial(&card->repair))
		return true;
	FOR_EACH_OPEN(open, core, card)
		if (open->progress.degrades_until_ms > core->now_ms)
			return true;
	return false;
}

static enum aw_state state_of(const struct core *core, const struct card *card)
{
	if (card_is_latched(card))
		return card_state(card)->latch;
	if (core_card_is_resetting(card) || card_state(card)->away_until_ms > core->now_ms)
		return AW_STATE_RECOVERING;
	if (!card->present)
		return AW_STATE_GONE;
	return is_degraded(core, card) ? AW_STATE_DEGRADED : AW_STATE_OK;
}

void card_refresh(struct core *core, struct card *card)
{
	enum aw_state state = state_of(core, card);

	if (state == card->state && !card_state(card)->changed)
		return;
	card->state = state;
	card_touch(card);
	incidents_follow_card(core, card);
}

/* A suppressed incident has no number yet, and the one that an earlier daemon told stands for it.
 */
static void point_at(struct card *card, const struct open_incident *open)
{
	if (open ? !open->suppressed : !card_state(card)->failure)
		card->incident = open ? open->incident->id : 0;
	card_touch(card);
}

static void explain(struct card *card, const struct open_incident *open, const struct event *event)
{
	event_phrase(event, card->reason, sizeof(card->reason));
	point_at(card, open);
}

void card_degrade(struct core *core, struct card *card, struct open_incident *open,
		  int64_t until_ms, const char *reason)
{
	if (!open)
		return;
	open->progress.degrades_until_ms = until_ms;
	if (card->state == AW_STATE_OK) {
		STR_SET(card->reason, reason);
		point_at(card, open);
	}
	card_refresh(core, card);
}

void card_restate(struct card *card, const struct open_incident *open, const char *reason)
{
	if (card->state != AW_STATE_DEGRADED || card_is_down(card) ||
	    card->incident != open->incident->id)
		return;
	STR_SET(card->reason, reason);
	card_touch(card);
}

void card_begin_driver_recovery(struct core *core, struct card *card, struct open_incident *open,
				const struct event *event, bool fatal)
{
	struct card_state *state = edit(card);

	if (!state->driver_recovering && card->state < AW_STATE_RECOVERING)
		explain(card, open, event);
	state->fatal = fatal || (state->driver_recovering && state->fatal);
	state->driver_recovering = true;
	card_refresh(core, card);
}

void card_end_driver_recovery(struct core *core, struct card *card)
{
	edit(card)->driver_recovering = false;
	card_refresh(core, card);
}

void card_set_failure(struct card *card, const struct open_incident *open)
{
	edit(card)->failure = open ? open->incident->id : 0;
	point_at(card, open);
}

/* The incident may have been told already, for another card or chip. */
static void make_news(struct core *core, struct card *card, struct open_incident *open)
{
	if (open) {
		open->incident->in_maintenance =
			open->incident->in_maintenance && core_in_maintenance(core, card);
		incident_unsuppress(core, open);
	}
	card_set_failure(card, open);
	edit(card)->alerted = false;
}

static void take_proof(struct card *card, bool dropout)
{
	struct card_state *state = &card_priv(card)->state;

	if (state->dropout_only && !dropout)
		card_touch(card);
	state->dropout_only = dropout && (state->dropout_only || !card_is_down(card));
	state->failed_again = true;
}

static void raise_latch(struct core *core, struct card *card, struct open_incident *open,
			const struct event *event, enum aw_state latch)
{
	bool first = !card_is_latched(card);
	struct card_state *state;

	take_proof(card, latch == AW_STATE_LOST && (event->effect == EFFECT_SILENT ||
						    event->origin == ORIGIN_MODULE));
	if (latch <= card_state(card)->latch)
		return;
	state = edit(card);
	state->latch = latch;
	state->driver_recovering = state->fence_ordered = false;
	card_priv(card)->repair.failed_ms = core->now_ms;
	if (first)
		make_news(core, card, open);
	explain(card, open, event);
	card_refresh(core, card);
}

void card_fail(struct core *core, struct card *card, struct open_incident *open,
	       const struct event *event, enum aw_state latch)
{
	if (!card_is_assigned(card))
		raise_latch(core, card, open, event, latch);
}

void card_adopt(struct core *core, struct card *card, struct open_incident *open,
		const struct event *event)
{
	bool first = !card_is_down(card);

	raise_latch(core, card, open, event,
		    event->effect == EFFECT_LOST ? AW_STATE_LOST : AW_STATE_FAILED);
	if (first && event->past)
		edit(card)->withheld = true;
}

void card_lose_chip(struct core *core, struct card *card, struct open_incident *open,
		    const struct event *event, int chip)
{
	bool was_down = card_is_down(card);

	if (card_is_assigned(card) || card->chips[chip].lost)
		return;
	take_proof(card, false);
	card->chips[chip].lost = true;
	edit(card)->probed = false;
	if (lost_chips(card) == (1U << card->place.chip_count) - 1) {
		raise_latch(core, card, open, event, AW_STATE_LOST);
		return;
	}
	if (open)
		open->incident->lost_chips |= 1U << chip;
	if (!card_is_latched(card))
		make_news(core, card, open);
	if (!was_down)
		explain(card, open, event);
	card_refresh(core, card);
}

void card_go_away(struct core *core, struct card *card, const char *reason, int64_t patience_ms)
{
	edit(card)->away_until_ms = core->now_ms + patience_ms;
	if (!card_is_down(card) && !core_card_is_resetting(card))
		STR_SET(card->reason, reason);
	card_refresh(core, card);
}

void card_come_back(struct core *core, struct card *card)
{
	edit(card)->away_until_ms = 0;
	card_refresh(core, card);
}

void card_replaced(struct card *card, uint64_t notice)
{
	card_touch(card);
	if (!card_is_down(card))
		return;
	STR_SET(card->reason, _("the card that failed here has been replaced; accelwardctl clear "
				"puts the new one in service"));
	card->incident = notice;
}

/* The VM gets the card's config space, so a fence is no longer ours to keep. */
void card_go_to_vm(struct card *card)
{
	card_fence_changed(card, FENCE_NONE);
	card_doubt_fence(card);
	card_interrupt(card);
}

void card_return_from_vm(struct card *card)
{
	edit(card)->back_from_vm = true;
}

void card_doubt_past(struct card *card)
{
	card_priv(card)->state.past_fault = true;
}

void card_checked(struct card *card)
{
	card_priv(card)->state.back_from_vm = card_priv(card)->state.past_fault = false;
}

void card_withhold(struct core *core, struct card *card)
{
	const struct card_state *known = card_state(card);
	unsigned int observed = known->observed | card_down_chips(card);
	bool spared =
		known->spared || (core_in_maintenance(core, card) && observed != known->observed);
	struct card_state *state;

	if (known->withheld && observed == known->observed)
		return;
	state = edit(card);
	state->withheld = true;
	state->observed = observed;
	state->spared = spared;
}

void card_contain(struct card *card)
{
	struct card_state *state = edit(card);

	state->contained = card_down_chips(card);
	state->acted = true;
	state->fence_wanted = state->fence_wanted || card_is_latched(card);
}

void card_interrupt(struct card *card)
{
	struct card_state *state = edit(card);

	state->observed |= state->contained;
	state->contained = 0;
}

void card_found_unwell(struct card *card)
{
	edit(card)->unwell = true;
}

void card_reconsider(struct core *core, struct card *card)
{
	struct open_incident *open = incident_by_id(core, card_state(card)->failure);
	struct card_state *state = edit(card);

	state->withheld = state->spared = state->unwell = false;
	make_news(core, card, open);
}

void card_operator_fence(struct card *card, const char *reason)
{
	struct card_state *state = edit(card);

	if (!card->operator_fence.on ||
	    (reason[0] && !str_equal(reason, card->operator_fence.reason))) {
		card->operator_fence = (struct operator_fence){ .on = true };
		STR_SET(card->operator_fence.reason, reason);
		state->operator_incident = 0;
		state->operator_alerted = false;
	}
	state->fence_wanted = state->failed_again = true;
	state->fence_ordered = false;
	state->answered = state->answered || card->state <= AW_STATE_DEGRADED;
}

struct fence_order card_order_fence(const struct core *core, struct card *card)
{
	struct card_state *state = &card_priv(card)->state;

	state->fence_ordered = true;
	return (struct fence_order){ state->latch,
				     card->operator_fence.on || why_no_action(core, card),
				     state->answered, state->fence_stands };
}

void card_doubt_fence(struct card *card)
{
	card_priv(card)->state.fence_ordered = false;
}

/* A fence that no timer holds is made, or looked at again, at such moments. */
void card_reached(struct card *card)
{
	card_priv(card)->state.answered = true;
	if (card->fence != FENCE_MADE && card->fence != FENCE_AWAITS_CARD)
		card_doubt_fence(card);
}

void card_probed(struct card *card)
{
	card_priv(card)->state.probed = true;
	card_reached(card);
}

void card_forget_reach(struct card *card)
{
	card_priv(card)->state.answered = false;
}

/* The module also fences unasked, on its own verdict. */
void card_fence_changed(struct card *card, enum fence fence)
{
	struct card_state *state;

	if (fence == card->fence || (fence == FENCE_FAILED && card->fenced))
		return;
	state = edit(card);
	card->fenced = fence >= FENCE_AWAITS_CARD;
	state->failed_again = state->failed_again || (card->fenced && card->fence == FENCE_NONE);
	card->fence = fence;
	state->fence_stands = fence >= FENCE_MADE;
	state->fence_wanted = state->fence_wanted || card->fenced;
}

void card_lift_fence(struct card *card, bool restore_dma)
{
	struct card_state *state = edit(card);

	state->fence_stands = state->fence_stands && !restore_dma && card->fence != FENCE_LINK_HELD;
	state->fence_ordered = false;
	card->fence = FENCE_NONE;
	card->fenced = false;
}

void card_begin_check(struct card *card)
{
	card_priv(card)->state.failed_again = false;
}

void card_begin_reset(struct card *card)
{
	edit(card)->failed_again = false;
	if (card->state <= AW_STATE_DEGRADED)
		STR_SET(card->reason, _("it is being reset"));
}

void card_clear(struct core *core, struct card *card)
{
	*edit(card) = (struct card_state){ .away_until_ms = card_state(card)->away_until_ms,
					   .changed = true };
	card->operator_fence = (struct operator_fence){ 0 };
	card->fence = FENCE_NONE;
	card->fenced = false;
	for (int i = 0; i < CHIPS_MAX; i++)
		card->chips[i].lost = false;
	card_refresh(core, card);
}

void card_enter_test(struct card *card)
{
	STR_SET(card->reason, _("it is being tested after a reset"));
}

void card_enter_probation(struct card *card, const struct open_incident *open)
{
	STR_SET(card->reason, _("on probation after a reset"));
	point_at(card, open);
}

void card_set_operator_incident(struct card *card, const struct open_incident *open)
{
	edit(card)->operator_incident = open->incident->id;
	if (!open->suppressed)
		card->operator_fence.incident = open->incident->id;
}

void card_incident_renumbered(struct card *card, uint64_t old_id, uint64_t new_id, bool told)
{
	if (card_state(card)->failure == old_id) {
		edit(card)->failure = new_id;
		card->incident = told ? new_id : card->incident;
	}
	if (card_state(card)->operator_incident == old_id)
		edit(card)->operator_incident = new_id;
}

void card_incident_alerted(struct card *card, uint64_t id)
{
	if (card_state(card)->failure == id && !card_state(card)->alerted)
		edit(card)->alerted = true;
	if (card_state(card)->operator_incident == id && !card_state(card)->operator_alerted)
		edit(card)->operator_alerted = true;
}

void card_save(const struct card *card, struct saved_card *ret)
{
	const struct card_state *state = card_state(card);
	bool draining = card->repair.step == STEP_DRAIN;

	ret->latch = state->latch;
	ret->lost_chips = lost_chips(card);
	STR_SET(ret->reason, card->reason);
	ret->incident = card->incident;
	ret->alerted = state->alerted;
	ret->dropout_only = state->dropout_only;
	ret->contained = draining ? 0 : state->contained;
	ret->acted = state->acted;
	ret->withheld = state->withheld;
	ret->spared = state->spared;
	ret->fence = card->fence;
	ret->fence_wanted = state->fence_wanted;
	ret->operator_fence = card->operator_fence;
	ret->operator_alerted = state->operator_alerted;
}

/* A daemon that died at once may have numbered an incident, and not stored it. */
static uint64_t if_stored(const struct core *core, uint64_t incident)
{
	return incident < core->next_id ? incident : 0;
}

void card_restore(struct core *core, struct card *card, const struct saved_card *saved)
{
	struct card_state *state = edit(card);

	for (int i = 0; i < card->place.chip_count; i++)
		card->chips[i].lost = saved->lost_chips >> i & 1;
	*state = (struct card_state){ .latch = saved->latch,
				      .dropout_only = saved->dropout_only,
				      .contained = saved->contained,
				      .acted = saved->acted,
				      .withheld = saved->withheld,
				      .spared = saved->spared,
				      .fence_wanted = saved->fence_wanted,
				      .fence_stands = saved->fence >= FENCE_MADE,
				      .past_fault = state->past_fault,
				      .changed = true };
	STR_SET(card->reason, saved->reason);
	card->incident = if_stored(core, saved->incident);
	state->alerted = saved->alerted && card->incident;
	state->observed = saved->withheld && state->alerted ? card_down_chips(card) : 0;
	card->fence = saved->fence;
	card->fenced = saved->fence >= FENCE_AWAITS_CARD;
	card->operator_fence = saved->operator_fence;
	card->operator_fence.incident = if_stored(core, saved->operator_fence.incident);
	state->operator_alerted = saved->operator_alerted && card->operator_fence.incident;
	card_refresh(core, card);
}
