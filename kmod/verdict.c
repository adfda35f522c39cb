// SPDX-License-Identifier: GPL-2.0-only
/* The few decisions that cannot wait for the daemon. Nothing here touches a card. */
#include "accelward.h"

static enum aw_state presence(const struct aw_card *card)
{
	if (card->recovery.under_way)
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
	if (!record->cause)
		record->cause = card->cause;
	aw_ring_put(record);
}

bool aw_may_fence(const struct aw_card *card, u32 flags)
{
	return !card->assigned &&
	       (aw_settings.mode == AW_MODE_CONTAIN || (flags & AW_FLAG_OPERATOR));
}

/* Returns whether that raised the latch. */
bool aw_latch(struct aw_card *card, enum aw_state state, enum aw_cause cause)
{
	struct aw_record record = { .type = AW_RECORD_LATCH };

	if (state <= card->latch)
		return false;
	card->latch = state;
	card->cause = cause;
	card->latch_ns = aw_now_ns();
	aw_card_record(card, &record);
	return true;
}

/* Latches the card, and has the thread fence it. */
void aw_condemn(struct aw_card *card, enum aw_state state, enum aw_cause cause)
{
	bool newly_fenced = !card->fenced && aw_may_fence(card, 0);

	if (!aw_latch(card, state, cause) && !newly_fenced)
		return;
	card->fenced |= newly_fenced;
	card->fence_due = true;
	aw_watch_kick();
}

/* Forgets everything that counts against the card. The counters only ever rise. */
void aw_acquit(struct aw_card *card)
{
	card->latch = AW_STATE_OK;
	card->cause = AW_CAUSE_NONE;
	card->latch_ns = 0;
	card->silent = false;
	card->nonfatal_bursts.count = 0;
	card->iommu_bursts.count = 0;
	memset(&card->recovery, 0, sizeof(card->recovery));
}

/* While the daemon says that the card is recovering, a further error belongs to the same strike. */
static bool is_struck_again(const struct aw_card *card)
{
	u64 survived_ns = card->recovery.survived_ns;

	return survived_ns && aw_now_ns() - survived_ns < aw_ms_to_ns(aw_settings.restrike_ms) &&
	       aw_published(card) != AW_STATE_RECOVERING;
}

/* Ascend's driver claims to recover and leaves a dead chip. A DCU's can really bring it back. */
void aw_judge_fatal(struct aw_card *card)
{
	if (card->identity.vendor != AW_VENDOR_HYGON)
		aw_condemn(card, AW_STATE_FAILED, AW_CAUSE_FATAL);
	else if (is_struck_again(card))
		aw_condemn(card, AW_STATE_FAILED, AW_CAUSE_STRUCK_AGAIN);
	aw_recovery_begin(card, AW_EXCUSE_FATAL);
}

static u64 burst_start_ns(const struct aw_bursts *bursts, unsigned int nth_latest)
{
	return bursts->start_ns[(bursts->count - nth_latest) % AW_BURST_LIMIT_MAX];
}

/* One bad request can cause any number of faults, so what counts is that they keep coming. */
void aw_judge_burst(struct aw_card *card, struct aw_bursts *bursts, enum aw_cause cause)
{
	u32 limit = aw_settings.burst_limit;
	u64 now = aw_now_ns();

	if (bursts->count &&
	    now - burst_start_ns(bursts, 1) < aw_ms_to_ns(aw_settings.burst_gap_ms))
		return;
	bursts->start_ns[bursts->count++ % AW_BURST_LIMIT_MAX] = now;
	if (limit && bursts->count >= limit &&
	    now - burst_start_ns(bursts, limit) <= aw_ms_to_ns(aw_settings.burst_window_ms))
		aw_condemn(card, AW_STATE_FAILED, cause);
}
