// SPDX-License-Identifier: GPL-2.0-only
/* What a link is measured against: what both its ends can do, or the best that it has been. */
#include "core/private.h"

static int record_index(const struct core *core, bdf_t port)
{
	for (int i = 0; i < core->budgets.link_count; i++)
		if (core->budgets.links[i].port == port)
			return i;
	return -1;
}

static bool is_in_use(const struct core *core, bdf_t port)
{
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->link.port == port)
			return true;
	return false;
}

/* Of the card's worst hop. If there is no room, a record that no card goes by gives way. */
static struct link_record *record_of(struct core *core, const struct card *card)
{
	const char *model = card->link.port == card->place.path[0] ? card->place.model : "";
	struct budgets *budgets = &core->budgets;
	int at = record_index(core, card->link.port);

	if (at >= 0 && str_equal(budgets->links[at].model, model))
		return &budgets->links[at];
	if (at < 0 && budgets->link_count < LINKS_MAX)
		at = budgets->link_count++;
	else if (at < 0)
		for (at = 0; is_in_use(core, budgets->links[at].port);)
			at++;
	budgets->links[at] = (struct link_record){ .port = card->link.port };
	STR_SET(budgets->links[at].model, model);
	return &budgets->links[at];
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
	struct link_record *record;

	card->link = link;
	if (link.width == 0)
		return;
	record = record_of(core, card);
	if (link.width > record->width || link.speed > record->speed) {
		record->width = MAX(record->width, link.width);
		record->speed = MAX(record->speed, link.speed);
		budgets_changed(core);
	}
	measure(&card->link, record);
}

bool link_is_below_its_best(const struct core *core, const struct card *card)
{
	int at = record_index(core, card->link.port);

	return at >= 0 && card->link.width > 0 && card->link.width < core->budgets.links[at].width;
}

bool link_accept(struct core *core, struct card *card, bool force)
{
	struct link_record *record;

	if (!card_priv(card)->warnings[WARNING_LINK].raised)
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
	budgets_changed(core);
	return true;
}
