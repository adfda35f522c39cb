// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/kubernetes/kubernetes.h"

#include "base/clock.h"

static int64_t unknown_since(const struct orders *before, const struct usable_chip *chip,
			     int64_t now_ms)
{
	for (const struct order *old = before->chips; old < before->chips + before->count; old++)
		if (old->device == chip->device && old->chip == chip->chip)
			return old->unknown_since_ms ?: now_ms;
	return now_ms;
}

static bool no_job_lives(enum outage outage)
{
	return outage == OUTAGE_FAILED || outage == OUTAGE_LOST || outage == OUTAGE_MISSING ||
	       outage == OUTAGE_GONE;
}

void orders_make(const struct usable_list *list, const struct orders *before, int64_t hold_ms,
		 struct orders *ret)
{
	int64_t now_ms = clock_monotonic_ms();

	memset(ret, 0, sizeof(*ret));
	if (!list->current) {
		ret->stale_since_ms = before->stale_since_ms ?: now_ms;
		ret->unlisted = now_ms - ret->stale_since_ms < hold_ms ? ORDER_HOLD : ORDER_RELEASE;
		return;
	}
	ret->count = list->mode == AW_MODE_CONTAIN ? list->count : 0;
	for (int i = 0; i < ret->count; i++) {
		const struct usable_chip *chip = &list->chips[i];
		struct order *order = &ret->chips[i];

		order->device = chip->device;
		order->chip = chip->chip;
		order->physical_id = chip->physical_id;
		order->vendor = chip->vendor;
		if (usable_keeps_off(list, chip)) {
			order->kind = no_job_lives(chip->outage) ? ORDER_EVICT : ORDER_KEEP_OFF;
			order->outage = chip->outage;
		} else if (chip->usable == USABLE_YES) {
			order->kind = ORDER_OFFER;
		} else {
			order->unknown_since_ms = unknown_since(before, chip, now_ms);
			if (now_ms - order->unknown_since_ms < hold_ms)
				order->kind = ORDER_HOLD;
		}
	}
}

struct order orders_for_card(const struct orders *orders, bdf_t device)
{
	struct order card = { .device = device, .kind = orders->unlisted };
	bool all_dead = true;

	for (const struct order *chip = orders->chips; chip < orders->chips + orders->count;
	     chip++) {
		if (chip->device != device)
			continue;
		all_dead &= chip->kind == ORDER_EVICT;
		if (chip->kind > card.kind)
			card = *chip;
	}
	if (card.kind == ORDER_EVICT && !all_dead)
		card.kind = ORDER_KEEP_OFF;
	return card;
}
