// SPDX-License-Identifier: GPL-2.0-only
/* Finds the dropouts that raise no interrupt and log nothing, by asking again and again. */
#include "accelward.h"

/* Reading a dead card can stall for a completion timeout. Spend at most 1/20 of a CPU on that. */
#define REST_FACTOR 20
#define LINK_PERIOD_MS 3000

static bool is_calm(const struct aw_card *card, int finding)
{
	return (finding == AW_CAUSE_NONE || finding == AW_ASLEEP) &&
	       !pci_channel_offline(card->pdev) && !card->changing_driver;
}

/* A card that never came back from a reset has had its verdict. */
static bool has_dropped_out(const struct aw_card *card)
{
	return card->bad_polls >= aw_settings.dropout_polls && card->latch != AW_STATE_LOST &&
	       card->cause != AW_CAUSE_NOT_RECOVERED;
}

/* Of a card in service. It is read again as soon as the card is back. */
static struct aw_link follow_link(struct aw_card *card, int finding)
{
	struct aw_link unknown = { .port = AW_NO_DEVICE };

	if (finding != AW_CAUSE_NONE || !is_calm(card, finding) || card->assigned ||
	    READ_ONCE(card->latch) != AW_STATE_OK) {
		card->next_link_ns = 0;
		return unknown;
	}
	if (aw_now_ns() < card->next_link_ns)
		return card->link;
	card->next_link_ns = aw_next_turn_ns(LINK_PERIOD_MS);
	return aw_read_link(card, aw_polls_cards());
}

void aw_dropout_poll(struct aw_card *card)
{
	u64 start = aw_now_ns(), rest = 0;
	struct aw_link link;
	int finding;

	aw_card_catch_up(card);
	finding = aw_reach(card, aw_polls_cards());
	if (aw_is_dead(finding) && READ_ONCE(card->latch) != AW_STATE_OK)
		rest = (aw_now_ns() - start) * REST_FACTOR;
	card->next_poll_ns =
		max(aw_now_ns() + rest, aw_next_turn_ns(READ_ONCE(aw_settings.poll_ms)));

	link = follow_link(card, finding);
	raw_spin_lock_irq(&aw_lock);
	card->link = link;
	card->silent = aw_is_dead(finding);
	if (card->silent)
		aw_recovery_join_peer(card);
	aw_recovery_step(card, is_calm(card, finding));
	if (card->silent && !card->assigned && !aw_silence_is_expected(card))
		card->bad_polls++;
	else
		card->bad_polls = 0;
	if (has_dropped_out(card))
		aw_fail_card(card, AW_STATE_LOST, finding);
	raw_spin_unlock_irq(&aw_lock);
}
