// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a card may be touched, on hosts where a read of a dead one can abort the CPU. A card in
 * doubt is accessed only right after someone else has reached it. Nothing here touches a card.
 */
#include "accelward.h"

/* The log and the daemon tell of things late, so an answer this soon after an error may be older.
 */
#define OVERTAKEN_MS 1000
/* An answer is good for one round of the thread, unless that round is this late. */
#define FRESH_MS 3000
/* A link reset takes 100 ms at least, and the driver turns Bus Master on at its end. */
#define FOLLOW_MS 2

bool aw_is_in_doubt(const struct aw_card *card)
{
	return card->latch != AW_STATE_OK || card->doubt.unheard || card->silent ||
	       (card->pdev && pci_channel_offline(card->pdev));
}

bool aw_has_answered(const struct aw_card *card)
{
	u64 answered_ns = READ_ONCE(card->doubt.answered_ns);

	return answered_ns && aw_now_ns() - answered_ns < aw_ms_to_ns(FRESH_MS);
}

/* Its enumeration, its driver's probe or the kernel's recovery has just completed. */
void aw_doubt_reached(struct aw_card *card)
{
	card->doubt.unheard = false;
	card->doubt.fatal_ns = 0;
	card->doubt.answered_ns = aw_now_ns();
	if (!aw_polls_cards())
		aw_watch_kick();
}

/* Someone reports that it answered a moment ago. */
void aw_doubt_heard(struct aw_card *card)
{
	if (aw_now_ns() - card->doubt.fatal_ns >= aw_ms_to_ns(OVERTAKEN_MS))
		aw_doubt_reached(card);
}

void aw_doubt_raise(struct aw_card *card)
{
	card->doubt.unheard = true;
	card->doubt.answered_ns = 0;
}

/* A reset wipes the Command register, and a driver then restores it with Bus Master on. */
void aw_doubt_reset(struct aw_card *card)
{
	aw_doubt_raise(card);
	card->fence.undone = true;
}

/* After a fatal error, the kernel or the platform is about to reset the card's link. */
void aw_doubt_link_reset(struct aw_card *card)
{
	aw_doubt_reset(card);
	card->doubt.fatal_ns = aw_now_ns();
	card->doubt.frozen = false;
	card->doubt.given_up = false;
}

/*
 * The kernel thaws a card when its recovery completes. After one that failed, it also does so for
 * any non-fatal error, without asking the card. Returns when to look again.
 */
u64 aw_doubt_follow(struct aw_card *card)
{
	struct aw_doubt *doubt = &card->doubt;
	bool frozen = card->pdev && pci_channel_offline(card->pdev);

	if (frozen && !doubt->frozen)
		aw_doubt_reset(card);
	else if (!frozen && doubt->frozen && !doubt->given_up)
		aw_doubt_reached(card);
	doubt->frozen = frozen;
	if (aw_polls_cards() || !card->pdev || !doubt->fatal_ns || doubt->given_up ||
	    !card->recovery.under_way)
		return U64_MAX;
	return aw_now_ns() + aw_ms_to_ns(FOLLOW_MS);
}

/* At the end of the round that began then. */
void aw_doubt_expire(struct aw_card *card, u64 round_ns)
{
	if (card->doubt.answered_ns < round_ns)
		card->doubt.answered_ns = 0;
}
