// SPDX-License-Identifier: GPL-2.0-only
/* The times when a dead link or a silent card is expected, and so is no dropout. */
#include "accelward.h"

/* A card that has answered for this long is back. The kernel waits 1 s after a bus reset. */
#define SETTLE_MS 2000

/* More evidence of a recovery that is under way does not move its deadline. */
void aw_recovery_begin(struct aw_card *card, enum aw_excuse excuse)
{
	struct aw_recovery *recovery = &card->recovery;
	u64 now = aw_now_ns();

	if (!recovery->under_way || excuse > recovery->excuse) {
		recovery->excuse = excuse;
		recovery->deadline_ns = now + aw_ms_to_ns(aw_settings.recovery_ms);
	}
	recovery->under_way = true;
	recovery->calm_since_ns = now;
	aw_watch_kick();
}

static void settle(struct aw_recovery *recovery)
{
	if (recovery->under_way && recovery->excuse == AW_EXCUSE_FATAL)
		recovery->survived_ns = aw_now_ns();
	recovery->under_way = false;
}

void aw_recovery_end(struct aw_card *card)
{
	settle(&card->recovery);
	card->recovery.excuse = AW_EXCUSE_NONE;
}

/* A DCU's driver may reset it some time after the link is back, so its excuse lasts. */
static bool is_left_to_its_driver(const struct aw_card *card)
{
	return card->identity.vendor == AW_VENDOR_HYGON && card->recovery.excuse >= AW_EXCUSE_RESET;
}

/* The daemon may have latched the card for the same reason. Its silence is then no new dropout. */
static void give_up(struct aw_card *card)
{
	aw_condemn(card, AW_STATE_FAILED, AW_CAUSE_NOT_RECOVERED);
	if (card->latch == AW_STATE_FAILED && card->cause == AW_CAUSE_DAEMON)
		card->cause = AW_CAUSE_NOT_RECOVERED;
}

/* Takes the result of one poll. calm: the card is there, answers, and nothing is working on it. */
void aw_recovery_step(struct aw_card *card, bool calm)
{
	struct aw_recovery *recovery = &card->recovery;
	u32 settle_ms = recovery->excuse == AW_EXCUSE_UNBOUND ? aw_settings.removal_ms : SETTLE_MS;
	u64 now = aw_now_ns();

	if (recovery->excuse == AW_EXCUSE_NONE)
		return;
	if (now >= recovery->deadline_ns) {
		bool failed = !calm && is_left_to_its_driver(card);

		/* The daemon has a deadline of its own, which for its resets is longer. */
		if (failed && aw_published(card) == AW_STATE_RECOVERING)
			return;
		if (failed)
			give_up(card);
		aw_recovery_end(card);
	} else if (!calm) {
		recovery->under_way = true;
		recovery->calm_since_ns = now;
	} else if (now - recovery->calm_since_ns >= aw_ms_to_ns(settle_ms)) {
		if (is_left_to_its_driver(card))
			settle(recovery);
		else
			aw_recovery_end(card);
	}
}

/* The daemon reads the driver's own word on a reset, so it may call a recovery over. */
void aw_publish(struct aw_card *card, enum aw_state state)
{
	if (card->published == AW_STATE_RECOVERING && state < AW_STATE_RECOVERING &&
	    is_left_to_its_driver(card) && card->pdev && !card->silent &&
	    !pci_channel_offline(card->pdev))
		aw_recovery_end(card);
	card->published = state;
	card->published_ns = aw_now_ns();
	aw_watch_kick();
}

/* "recovering" runs out unless it is renewed: a daemon that died must not blind the module. */
enum aw_state aw_published(const struct aw_card *card)
{
	if (card->published == AW_STATE_RECOVERING &&
	    aw_now_ns() - card->published_ns >= aw_ms_to_ns(aw_settings.recovery_ms))
		return AW_STATE_OK;
	return card->published;
}

bool aw_is_excused(const struct aw_card *card)
{
	return card->recovery.excuse != AW_EXCUSE_NONE || aw_published(card) == AW_STATE_RECOVERING;
}
