// SPDX-License-Identifier: GPL-2.0-only
/* The times when a dead link or a silent card is expected, and so is no dropout. */
#include "accelward.h"

/* A DCU's driver may reset it some time after the link is back, so its silence is still expected.
 */
static bool is_left_to_its_driver(const struct aw_card *card)
{
	return aw_driver_recovers(card->identity.vendor) &&
	       card->recovery.reason >= AW_SILENCE_RESET;
}

u64 aw_recovery_deadline_ns(void)
{
	return aw_now_ns() + aw_ms_to_ns(aw_settings.recovery_ms);
}

static void begin(struct aw_recovery *recovery, enum aw_silence_reason reason, u64 deadline_ns)
{
	/* A card that answers has got over its last reset, however soon the next one comes. */
	bool is_next = reason == AW_SILENCE_RESET && recovery->reason == reason && recovery->calm;

	/* More evidence of a recovery that is under way does not move its deadline. */
	if (!recovery->under_way || reason > recovery->reason || is_next) {
		recovery->reason = reason;
		recovery->deadline_ns = deadline_ns;
	}
	recovery->under_way = true;
	recovery->calm = false;
	recovery->calm_since_ns = aw_now_ns();
}

void aw_recovery_begin(struct aw_card *card, enum aw_silence_reason reason)
{
	begin(&card->recovery, reason, aw_recovery_deadline_ns());
	aw_watch_kick();
}

/* A DCU that goes silent during the reset of another is taken to be reset with it. */
void aw_recovery_join_peer(struct aw_card *card)
{
	u64 own_ns = is_left_to_its_driver(card) ? card->recovery.deadline_ns : 0;

	if (card->expected.peer_ns > max(own_ns, aw_now_ns()))
		begin(&card->recovery, AW_SILENCE_RESET, card->expected.peer_ns);
}

static void settle(struct aw_recovery *recovery)
{
	if (recovery->counts)
		recovery->survived_ms = aw_now_ms();
	recovery->counts = false;
	recovery->under_way = false;
}

void aw_recovery_end(struct aw_card *card)
{
	settle(&card->recovery);
	card->recovery.reason = AW_SILENCE_NONE;
}

/* The daemon may have latched the card for the same reason. Its silence is then no new dropout. */
static void give_up(struct aw_card *card)
{
	aw_fail_card(card, AW_STATE_FAILED, AW_CAUSE_NOT_RECOVERED);
	if (card->latch == AW_STATE_FAILED && card->cause == AW_CAUSE_DAEMON)
		card->cause = AW_CAUSE_NOT_RECOVERED;
}

/* Takes the result of one poll. calm: the card is there, answers, and nothing is working on it. */
void aw_recovery_step(struct aw_card *card, bool calm)
{
	struct aw_recovery *recovery = &card->recovery;
	u32 settle_ms =
		recovery->reason == AW_SILENCE_UNBOUND ? aw_settings.removal_ms : AW_SETTLE_MS;
	u64 now = aw_now_ns();

	recovery->calm = calm;
	if (recovery->reason == AW_SILENCE_NONE)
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

static bool is_silence_expected(const struct aw_card *card)
{
	const struct aw_expected *expected = &card->expected;

	return aw_now_ns() < max3(expected->unbound_ns, expected->probe_ns, expected->peer_ns);
}

bool aw_silence_is_expected(const struct aw_card *card)
{
	return card->recovery.reason != AW_SILENCE_NONE || is_silence_expected(card) ||
	       aw_published(card) == AW_STATE_RECOVERING;
}

bool aw_is_recovering(const struct aw_card *card)
{
	return card->recovery.under_way || (card->silent && is_silence_expected(card));
}
