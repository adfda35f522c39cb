// SPDX-License-Identifier: GPL-2.0-only
/* Which cards an event concerns. */
#include "core/private.h"

static bool is_named(const struct card *card, const struct event *event)
{
	const bdf_t mask = event->no_segment ? 0xffff : BDF_NONE;

	if ((card->place.device & mask) == (event->device & mask))
		return true;
	return event->kind != EVENT_IOMMU_FAULT && card_is_below(&card->place, event->device);
}

static bool is_vendors(const struct card *card, const struct event *event)
{
	return event->vendor == AW_VENDOR_UNKNOWN || event->vendor == card->place.vendor;
}

static bool has_chip(const struct card *card, const struct event *event)
{
	for (int i = 0; i < card->place.chip_count; i++)
		if (card->chips[i].ids.logged == event->chip)
			return event->vendor == card->place.vendor;
	return false;
}

static bool is_used_by(const struct card *card, const struct process *process)
{
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].device == card->place.device &&
		    process->holdings[i].peak > 0)
			return true;
	return false;
}

/* A job's own text names no card that we believe: its numbers are its container's. */
static bool concerns(const struct core *core, const struct card *card, const struct event *event)
{
	const struct process *process = core_process(core, event->pid);

	if (event->origin != ORIGIN_JOB && event->device != BDF_NONE)
		return is_named(card, event);
	if (event->origin != ORIGIN_JOB && event->chip >= 0)
		return has_chip(card, event);
	return process && is_used_by(card, process) &&
	       (event_family(event) != FAMILY_HOST || event->in_driver) && is_vendors(card, event);
}

int core_cards_of(const struct core *core, const struct event *event, bdf_t ret[CARDS_MAX])
{
	const struct card *only = NULL;
	int count = 0, candidates = 0;

	for (int i = 0; i < core->card_count; i++) {
		if (concerns(core, core->cards[i], event))
			ret[count++] = core->cards[i]->place.device;
		if (is_vendors(core->cards[i], event) && candidates++ == 0)
			only = core->cards[i];
	}
	if (count > 0 || (event_family(event) == FAMILY_HOST && !event->in_driver))
		return count;
	if (event->device != BDF_NONE && event->origin != ORIGIN_JOB)
		return event->origin == ORIGIN_DAEMON || event_family(event) == FAMILY_HOST ? 0
											    : -1;
	if (event->vendor == AW_VENDOR_UNKNOWN)
		return event_family(event) == FAMILY_HARDWARE && event->origin == ORIGIN_KERNEL_LOG
			       ? -1
			       : 0;
	if (candidates == 1 && (event->chip < 0 || only->chips[0].ids.logged < 0))
		ret[count++] = only->place.device;
	return candidates == 0 && event_family(event) != FAMILY_HOST ? -1 : count;
}
