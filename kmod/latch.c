// SPDX-License-Identifier: GPL-2.0-only
/* The few decisions that cannot wait for the daemon. Nothing here touches a card. */
#include "accelward.h"

static enum aw_state presence(const struct aw_card *card)
{
	if (aw_is_recovering(card))
		return AW_STATE_RECOVERING;
	if (card->pdev)
		return AW_STATE_OK;
	if (aw_now_ns() - card->removed_ns < aw_ms_to_ns(aw_settings.removal_ms))
		return AW_STATE_RECOVERING;
	return AW_STATE_GONE;
}

enum aw_state aw_card_state(const struct aw_card *card)
{
	return max(card->latch, max(aw_published(card), presence(card)));
}

/* Completes a record about a card, and queues it. */
void aw_card_record(const struct aw_card *card, struct aw_record *record)
{
	record->device = card->device;
	record->state = record->type == AW_RECORD_LATCH ? card->latch : aw_card_state(card);
	if (record->type != AW_RECORD_CLEAR)
		record->cause = card->cause;
	aw_ring_put(record);
}

bool aw_may_fence(const struct aw_card *card, u32 flags)
{
	bool contains = aw_settings.mode == AW_MODE_CONTAIN && !card->maintenance;

	return !card->assigned && (contains || (flags & AW_FLAG_OPERATOR));
}

/* Returns whether that raised the latch. What a VM does to its card proves nothing. */
bool aw_latch(struct aw_card *card, enum aw_state state, enum aw_cause cause)
{
	struct aw_record record = { .type = AW_RECORD_LATCH };

	if (state <= card->latch || card->assigned)
		return false;
	card->latch = state;
	card->cause = cause;
	card->latch_ns = aw_now_ns();
	aw_card_record(card, &record);
	return true;
}

/* Latches the card, and has the thread fence it. */
void aw_fail_card(struct aw_card *card, enum aw_state state, enum aw_cause cause)
{
	bool newly_fenced = !card->fence.wanted && aw_may_fence(card, 0);

	if (!aw_latch(card, state, cause) && !newly_fenced)
		return;
	card->fence.wanted |= newly_fenced;
	card->fence.due = true;
	aw_watch_kick();
}

/* Forgets everything that counts against the card. The counters only ever rise. */
void aw_reset_latch(struct aw_card *card)
{
	card->latch = AW_STATE_OK;
	card->cause = AW_CAUSE_NONE;
	card->latch_ns = 0;
	card->silent = false;
	card->erred_ms = 0;
	card->doubt.unheard = false;
	card->nonfatal_bursts.count = 0;
	card->iommu_bursts.count = 0;
	memset(&card->recovery, 0, sizeof(card->recovery));
}

/* While the daemon says that the card is recovering, a further error belongs to the same strike. */
static bool has_failed_again(const struct aw_card *card)
{
	return aw_has_failed_again(card->recovery.survived_ms, &aw_settings, aw_now_ms()) &&
	       aw_published(card) != AW_STATE_RECOVERING;
}

void aw_judge_fatal(struct aw_card *card, enum aw_cause cause)
{
	if (!aw_driver_recovers(card->identity.vendor))
		aw_fail_card(card, AW_STATE_FAILED, cause);
	else if (has_failed_again(card))
		aw_fail_card(card, AW_STATE_FAILED, AW_CAUSE_FAILED_AGAIN);
	aw_recovery_begin(card, AW_SILENCE_FATAL);
	card->recovery.counts |= !card->assigned;
}

/* Of a CPU that is still stuck inside the card's driver. */
void aw_judge_stall(struct aw_card *card, s64 stuck_since_ms)
{
	if (aw_stall_is_proof(card->erred_ms, stuck_since_ms, aw_now_ms()))
		aw_fail_card(card, AW_STATE_FAILED, AW_CAUSE_STUCK_CPU);
}

void aw_judge_burst(struct aw_card *card, struct aw_bursts *bursts, enum aw_cause cause,
		    s64 time_ms)
{
	if (!card->assigned && aw_bursts_add(bursts, &aw_settings, time_ms))
		aw_fail_card(card, AW_STATE_FAILED, cause);
}
