// SPDX-License-Identifier: GPL-2.0-only
/* When a stall of the host is a card's doing. A stall alone, or heat, or correctable errors, is
 * not. */
#include "core/engine.h"

#define COINCIDES_MS (30 * SECOND_MS)

static bool erred_lately(const struct core *core, const struct card *card)
{
	return core->now_ms - watched_of(card)->uncorrectable_ms <= COINCIDES_MS;
}

int stall_cards(const struct core *core, const struct event *event, bdf_t cards[CARDS_MAX],
		int count)
{
	if (event->in_driver)
		return count;
	count = 0;
	for (int i = 0; i < core->card_count; i++)
		if (erred_lately(core, core->cards[i]))
			cards[count++] = core->cards[i]->place.device;
	return count;
}

bool stall_condemns(const struct core *core, const struct card *card, const struct event *event)
{
	/* Tasks wait, and CPUs spin, in a driver that is resetting its card. */
	if (core_card_is_resetting(card) || event->guess)
		return false;
	if (event->kind == EVENT_HOST_LOCKUP)
		return event->in_driver || erred_lately(core, card);
	return event->kind == EVENT_AER && watched_of(card)->uncorrectable_ms == core->now_ms &&
	       core->now_ms - engine_of(core)->stall_ms <= COINCIDES_MS;
}
