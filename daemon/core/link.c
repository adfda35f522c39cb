// SPDX-License-Identifier: GPL-2.0-only
/* What a card's link is measured against: what both its ends can do, or the best that it has been.
 */
#include "core/ladder.h"

static int record_index(const struct core *core, const struct card *card)
{
	for (int i = 0; i < core->ledger.link_count; i++)
		if (core->ledger.links[i].device == card->place.device)
			return i;
	return -1;
}

/* A record of an address that has no card now gives way, if there is no room. */
static struct link_record *record_of(struct core *core, const struct card *card)
{
	struct ledger *ledger = &core->ledger;
	int at = record_index(core, card);

	if (at >= 0 && str_equal(ledger->links[at].model, card->place.model))
		return &ledger->links[at];
	if (at < 0 && ledger->link_count < CARDS_MAX)
		at = ledger->link_count++;
	else if (at < 0)
		for (at = 0; core_card(core, ledger->links[at].device);)
			at++;
	ledger->links[at] = (struct link_record){ .device = card->place.device };
	STR_SET(ledger->links[at].model, card->place.model);
	return &ledger->links[at];
}

static void measure(struct link *link, const struct link_record *record)
{
	if (!record->accepted && link->width_max > 0)
		return;
	link->width_max = record->width;
	link->speed_max = link->speed_max > 0 ? MIN(link->speed_max, record->speed) : record->speed;
}

void core_card_link(struct core *core, struct card *card, struct link link)
{
	struct link_record *record = record_of(core, card);

	if (link.width > record->width || link.speed > record->speed) {
		record->width = MAX(record->width, link.width);
		record->speed = MAX(record->speed, link.speed);
		ledger_changed(core);
	}
	measure(&link, record);
	card->link = link;
}

bool link_is_below_its_best(const struct core *core, const struct card *card)
{
	int at = record_index(core, card);

	return at >= 0 && card->link.width > 0 && card->link.width < core->ledger.links[at].width;
}

bool link_accept(struct core *core, struct card *card, bool force)
{
	struct link_record *record;

	if (!watched_of(card)->warnings[WARNING_LINK].raised)
		return false;
	record = record_of(core, card);
	if (!force &&
	    (card->link.width < record->width ||
	     (card->link.width >= card->link.width_max && card->link.speed < record->speed)))
		return false;
	if (force) {
		record->width = card->link.width;
		record->speed = card->link.speed;
	}
	record->accepted = true;
	measure(&card->link, record);
	ledger_changed(core);
	return true;
}
