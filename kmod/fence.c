// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a fence, and holds it. The kernel offers no way to veto pci_set_master(), so a fence is
 * held by looking again. Where cards are polled that is done on a timer, and fastest when a driver
 * is likely to be at work. Elsewhere it is done only when someone else has reached the card.
 */
#include "accelward.h"

#define HOLD_WATCHFUL_MS 1
#define HOLD_MS 10
#define WATCHFUL_MS 2000
/* As for polls: reading a card that does not answer may be slow. */
#define REST_FACTOR 4

/* Where cards are polled, a card is fenced within moments of its first answer. */
bool aw_is_fenced(const struct aw_card *card)
{
	const struct aw_fence *fence = &card->fence;

	return fence->wanted && (aw_polls_cards() || fence->result == AW_FENCE_DONE ||
				 fence->result == AW_FENCE_LINK_HELD);
}

static void report(struct aw_card *card, enum aw_fence_result result, u32 flags)
{
	struct aw_record record = {
		.type = AW_RECORD_FENCE,
		.status = result,
		.flags = flags & AW_FLAG_OPERATOR,
	};

	raw_spin_lock_irq(&aw_lock);
	if (result != AW_FENCE_REAPPLIED)
		card->fence.result = result;
	aw_card_record(card, &record);
	raw_spin_unlock_irq(&aw_lock);
}

static void set_undone(struct aw_card *card, bool undone)
{
	raw_spin_lock_irq(&aw_lock);
	card->fence.undone = undone;
	raw_spin_unlock_irq(&aw_lock);
}

/* Whether the card's Command register has a fence, as far as is known without reading it. */
bool aw_fence_is_in_card(const struct aw_card *card)
{
	return card->fence.written && !READ_ONCE(card->fence.undone);
}

static enum aw_outcome apply(struct aw_card *card)
{
	u64 answered_ns = READ_ONCE(card->doubt.answered_ns);
	enum aw_outcome outcome;

	/* First, so that a reset that begins meanwhile is not forgotten. */
	set_undone(card, false);
	outcome = aw_reach(card, true) ? AW_OUT_OF_REACH : aw_command_fence(card);
	if (outcome == AW_OUT_OF_REACH) {
		set_undone(card, true);
	} else {
		card->fence.written = true;
		card->fence.looked_ns = answered_ns;
	}
	return outcome;
}

static bool wants_link_held(const struct aw_card *card)
{
	bool wanted;

	raw_spin_lock_irq(&aw_lock);
	wanted = card->latch == AW_STATE_LOST && !aw_silence_is_expected(card);
	raw_spin_unlock_irq(&aw_lock);
	return wanted && !aw_polls_cards() && !card->fence.link_refused;
}

/* Returns whether the link is held. pciehp lets go of it when it turns a slot on. */
static bool hold_link(struct aw_card *card)
{
	struct aw_fence *fence = &card->fence;
	bool wanted = wants_link_held(card), was_held = fence->link_held;
	enum aw_link_hold link = wanted || was_held ? aw_link_state(card) : AW_LINK_UNKNOWN;

	if (link == AW_LINK_UNKNOWN)
		return was_held;
	fence->link_held = link == AW_LINK_DISABLED;
	if (link == AW_LINK_DEAD && wanted) {
		fence->link_held = aw_link_disable(card);
		fence->link_refused = !fence->link_held;
	}
	/* A link that goes down resets the card. */
	if (!fence->link_held && (was_held || link == AW_LINK_DEAD))
		set_undone(card, true);
	return fence->link_held;
}

static enum aw_fence_result result_of(const struct aw_card *card)
{
	if (card->fence.link_held)
		return AW_FENCE_LINK_HELD;
	if (aw_fence_is_in_card(card))
		return AW_FENCE_DONE;
	return aw_polls_cards() ? AW_FENCE_UNREACHABLE : AW_FENCE_UNTOUCHED;
}

void aw_fence_expect_driver(struct aw_card *card)
{
	card->fence.watchful_until_ns = aw_now_ns() + aw_ms_to_ns(WATCHFUL_MS);
	card->fence.next_ns = 0;
}

/* A reset that this load has seen counts for more than the daemon's word. */
static void adopt(struct aw_card *card)
{
	if (aw_link_state(card) == AW_LINK_DISABLED)
		card->fence.link_held = true;
	else
		card->fence.written = true;
}

void aw_fence(struct aw_card *card, u32 flags)
{
	struct aw_fence *fence = &card->fence;
	bool stands = flags & AW_FLAG_STANDS, wanted, in_doubt;

	raw_spin_lock_irq(&aw_lock);
	fence->due = false;
	fence->wanted |= aw_may_fence(card, stands ? AW_FLAG_OPERATOR : flags);
	wanted = fence->wanted && !card->assigned;
	in_doubt = aw_is_in_doubt(card);
	raw_spin_unlock_irq(&aw_lock);
	if (!wanted) {
		report(card, AW_FENCE_OBSERVED, flags);
		return;
	}
	if (stands)
		adopt(card);
	fence->link_refused = false;
	if (!hold_link(card) &&
	    (aw_has_answered(card) || (!stands && (aw_polls_cards() || !in_doubt))))
		apply(card);
	aw_fence_expect_driver(card);
	report(card, result_of(card), flags);
}

static u64 hold_period_ns(const struct aw_card *card, bool reached)
{
	if (card->pdev &&
	    (READ_ONCE(card->recovery.under_way) || card->changing_driver ||
	     card->pdev->block_cfg_access || aw_now_ns() < card->fence.watchful_until_ns))
		return aw_ms_to_ns(HOLD_WATCHFUL_MS);
	return aw_ms_to_ns(reached ? HOLD_MS : READ_ONCE(aw_settings.poll_ms));
}

static bool is_time_to_look(const struct aw_card *card)
{
	return aw_polls_cards() || (aw_has_answered(card) &&
				    READ_ONCE(card->doubt.answered_ns) != card->fence.looked_ns);
}

static void hold(struct aw_card *card)
{
	struct aw_fence *fence = &card->fence;
	enum aw_outcome outcome = AW_OUT_OF_REACH;
	enum aw_fence_result result;
	u64 start = aw_now_ns(), rest;

	if (!hold_link(card) && is_time_to_look(card))
		outcome = apply(card);
	result = result_of(card);
	/* The timer puts a fence back as soon as the card answers, so its silence is no news. */
	if (result == AW_FENCE_UNREACHABLE && fence->result == AW_FENCE_DONE)
		result = AW_FENCE_DONE;
	if (result != fence->result)
		report(card, result, 0);
	else if (outcome == AW_TURNED_OFF)
		report(card, AW_FENCE_REAPPLIED, 0);
	if (!aw_polls_cards())
		return;
	rest = hold_period_ns(card, outcome != AW_OUT_OF_REACH);
	if (outcome == AW_OUT_OF_REACH)
		rest = max(rest, (aw_now_ns() - start) * REST_FACTOR);
	fence->next_ns = aw_now_ns() + rest;
}

/* Brings the card in line with what is wanted of it, and sets the time to do so again. */
void aw_fence_hold(struct aw_card *card)
{
	struct aw_fence *fence = &card->fence;
	bool due, wanted;

	raw_spin_lock_irq(&aw_lock);
	due = fence->due;
	wanted = fence->wanted;
	raw_spin_unlock_irq(&aw_lock);
	if (due) {
		aw_fence(card, 0);
		return;
	}
	fence->next_ns = U64_MAX;
	if (!wanted && !fence->written && !fence->took_intx)
		return;
	fence->next_ns = aw_next_turn_ns(READ_ONCE(aw_settings.poll_ms));
	if (card->assigned)
		return;
	if (wanted)
		hold(card);
	else if (is_time_to_look(card))
		aw_lift(card);
}

/* Without a timer on the card, any round may have news for a fence. */
void aw_fences_run(const struct aw_card *except)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i) {
		if (card == except)
			continue;
		if (READ_ONCE(card->fence.due) || !aw_polls_cards() ||
		    aw_now_ns() >= card->fence.next_ns)
			aw_fence_hold(card);
	}
}
