// SPDX-License-Identifier: GPL-2.0-only
/* The ways in which a fence ends: a clear, and a lift or a release for a reset. */
#include <linux/delay.h>

#include "accelward.h"

#define TRAINING_MS 1000
/* PCIe gives a device this long between its link coming up and the first request. */
#define READY_MS 100
#define STEP_MS 10

static void forget_fence(struct aw_card *card)
{
	card->fence.written = false;
	card->fence.took_intx = false;
	card->fence.inherited = false;
}

/* The caller knows that the card may be touched. If it cannot be reached, the lift stays due. */
void aw_lift(struct aw_card *card)
{
	if (!aw_reach(card, true) && aw_command_lift(card))
		forget_fence(card);
}

/* Under aw_lock. */
static void stop_wanting(struct aw_card *card)
{
	card->fence.wanted = false;
	card->fence.due = false;
	card->fence.result = AW_FENCE_OBSERVED;
	card->fence.link_held = false;
	card->fence.next_ns = 0;
}

/* A fence of ours is ours to undo in any mode. */
static bool may_undo(const struct aw_card *card, u32 flags)
{
	bool ours = card->fence.written || card->fence.link_held, allowed;

	raw_spin_lock_irq(&aw_lock);
	allowed = aw_may_fence(card, ours ? AW_FLAG_OPERATOR : flags);
	raw_spin_unlock_irq(&aw_lock);
	return allowed;
}

/* Only reading the card tells whether an earlier load of the module left a fence in it. */
static bool may_touch(const struct aw_card *card)
{
	bool in_doubt;

	raw_spin_lock_irq(&aw_lock);
	in_doubt = aw_is_in_doubt(card);
	raw_spin_unlock_irq(&aw_lock);
	return aw_polls_cards() || aw_has_answered(card) || aw_fence_is_in_card(card) ||
	       (card->fence.inherited && !in_doubt);
}

/* The other cards' fences do not wait. */
static void pause_for(const struct aw_card *card, unsigned int ms)
{
	u64 end = aw_now_ns() + aw_ms_to_ns(ms);

	do {
		msleep(STEP_MS);
		aw_fences_run(card);
	} while (aw_now_ns() < end);
}

/* Returns whether the link came up. */
static bool await_link(const struct aw_card *card)
{
	u64 deadline = aw_now_ns() + aw_ms_to_ns(TRAINING_MS);

	while (aw_link_state(card) != AW_LINK_UP) {
		if (aw_now_ns() >= deadline)
			return false;
		pause_for(card, STEP_MS);
	}
	pause_for(card, READY_MS);
	return true;
}

/* how is AW_OP_UNFENCE or AW_OP_RELEASE. */
void aw_unfence(struct aw_card *card, enum aw_operation how, u32 flags)
{
	bool was_held;

	if (READ_ONCE(card->fence.due))
		aw_fence(card, 0);
	was_held = may_undo(card, flags) && aw_link_enable(card);
	raw_spin_lock_irq(&aw_lock);
	stop_wanting(card);
	raw_spin_unlock_irq(&aw_lock);
	if (how == AW_OP_RELEASE)
		forget_fence(card);
	else if (card->fence.written && !card->assigned && (!was_held || await_link(card)) &&
		 may_touch(card))
		aw_lift(card);
}

/*
 * Under aw_lock. What speaks against a clear. The kernel cannot find a card again while its link is
 * held, so for one that it has deleted, a link that has trained is all that can be asked.
 */
static enum aw_cause objection(const struct aw_card *card, int finding, bool trained)
{
	if (aw_is_dead(finding))
		return finding;
	if (card->pdev && pci_channel_offline(card->pdev))
		return AW_CAUSE_FATAL;
	/* A verdict that came during the check stands. */
	if (card->fence.due || finding == AW_IN_RESET || (finding == AW_ABSENT && !trained))
		return card->cause;
	return AW_CAUSE_NONE;
}

/* Returns what speaks against it, and then has changed nothing. */
static enum aw_cause try_clear(struct aw_card *card, u32 flags)
{
	bool may_write = may_undo(card, flags);
	bool was_held = may_write && aw_link_enable(card);
	bool trained = was_held && await_link(card);
	bool touch = may_touch(card);
	int finding = was_held && !trained ? aw_reach(card, false) : aw_reach(card, touch);
	enum aw_cause cause;

	if (was_held && !trained && !aw_is_dead(finding))
		finding = AW_CAUSE_LINK_DOWN;
	raw_spin_lock_irq(&aw_lock);
	cause = flags & AW_FLAG_FORCE ? AW_CAUSE_NONE : objection(card, finding, trained);
	if (!cause) {
		stop_wanting(card);
		if (touch && !finding)
			aw_doubt_reached(card);
		else if (aw_is_in_doubt(card))
			aw_storms_wait_for(card);
		aw_reset_latch(card);
		card->published = AW_STATE_OK;
	}
	raw_spin_unlock_irq(&aw_lock);
	if (cause) {
		if (was_held)
			aw_link_disable(card);
		return cause;
	}
	if (touch && !finding && may_write)
		aw_lift(card);
	card->fence.inherited = false;
	card->bad_polls = 0;
	aw_storms_end(card);
	return AW_CAUSE_NONE;
}

void aw_clear(struct aw_card *card, u32 flags)
{
	struct aw_record record = {
		.type = AW_RECORD_CLEAR,
		.flags = flags & AW_FLAG_OPERATOR,
	};

	if (READ_ONCE(card->fence.due))
		aw_fence(card, 0);
	record.cause = try_clear(card, flags);
	raw_spin_lock_irq(&aw_lock);
	aw_card_record(card, &record);
	raw_spin_unlock_irq(&aw_lock);
}
