// SPDX-License-Identifier: GPL-2.0-only
/* Follows the cards as they come, go, and change drivers. */
#include <errno.h>

#include "base/file.h"
#include "base/loop.h"
#include "host/pci.h"
#include "service/service.h"
#include "source/uevent.h"

/* In seconds. Before Linux 4.14 nothing announces a driver, and a driver can make a card known. */
#define RESCAN_TICKS 30

static void take_removal(struct card *card)
{
	if (!card || !card->present)
		return;
	/* The line that makes it a surprise was logged before the removal. */
	kernel_log_drain();
	core_card_absent(service_core(), card);
}

struct card *inventory_refresh(bdf_t device, const struct card_place *known)
{
	struct core *core = service_core();
	struct card *card = core_card(core, device);
	struct card_place place;
	int result = pci_place(device, core->config.ids, &place);

	if (result == -ENOENT) {
		take_removal(card);
		return card || !known ? card : core_card_remembered(core, known);
	}
	if (result == -ENODEV && !known && !(card && card->present))
		return card;
	if (result == -ENODEV) {
		known = known ?: &card->place;
		place.vendor = known->vendor;
		place.chip_count = known->chip_count;
		STR_SET(place.model, known->model);
	}
	return core_card_present(core, &place);
}

static void rescan(void)
{
	struct core *core = service_core();
	struct card_place places[CARDS_MAX];
	int count = pci_cards(core->config.ids, places);

	for (int i = 0; i < count; i++)
		core_card_present(core, &places[i]);
}

static void take_uevent(UNUSED void *data)
{
	bdf_t device = BDF_NONE;
	int result = uevent_read(&device);

	if (result < 0)
		rescan();
	else if (result > 0 && device != BDF_NONE)
		inventory_refresh(device, NULL);
}

static void tick(void)
{
	static unsigned int ticks;
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];
		char driver[sizeof(card->place.driver)];

		pci_driver(card->place.device, driver, sizeof(driver));
		if (!str_equal(driver, card->place.driver) ||
		    (!driver[0] && pci_is_present(card->place.device) != card->present))
			inventory_refresh(card->place.device, NULL);
	}
	if (++ticks % RESCAN_TICKS == 0)
		rescan();
}

static int start(void)
{
	static struct watch watch;

	if (!path_has_root()) {
		int fd = uevent_open();
		int result = fd < 0 ? fd : watch_start(&watch, fd, EPOLLIN, take_uevent, NULL);

		if (result < 0)
			service_log(PRIORITY_WARNING,
				    "No hot-plug events (%s): looking for new cards every %d s.",
				    strerror(-result), RESCAN_TICKS);
	}
	rescan();
	return 0;
}

static void log_change(const struct card *card)
{
	static struct {
		enum aw_state state;
		bool seen;
	} told[CARDS_MAX];
	int index = core_card_index(service_core(), card);
	char title[96];

	card_title(card, title, sizeof(title));
	if (!told[index].seen)
		service_log(PRIORITY_INFO, "Watching %s.", title);
	else if (told[index].state != card->state)
		service_log(PRIORITY_INFO, "%s is now %s.", title, state_name(card->state));
	told[index].seen = true;
	told[index].state = card->state;
}

/* An unbind that explains the silence may not have been announced yet. */
static void take_event(const struct event *event)
{
	const struct card *card = core_card(service_core(), event->device);

	if (card && event->origin == ORIGIN_DAEMON && event->effect == EFFECT_SILENT &&
	    event->kind == EVENT_CARD_LOST && pci_is_present(event->device))
		inventory_refresh(event->device, NULL);
}

const struct part inventory_part = {
	.start = start, .tick = tick, .reload = rescan, .event = take_event, .card = log_change
};
