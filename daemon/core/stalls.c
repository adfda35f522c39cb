// SPDX-License-Identifier: GPL-2.0-only
/* Which cards a stall of the host concerns, and the one kind of stall that is proof. */
#include "core/engine.h"

static bool is_of_a_cpu(const struct event *event)
{
	return event->kind == EVENT_HOST_LOCKUP && event->lockup != LOCKUP_HUNG_TASK;
}

/* A CPU with interrupts off shows its stack only to the kernel's NMI, which reports it once. */
void stall_recall_driver(struct core *core, struct event *event)
{
	struct cpu_in_driver *known = &engine_of(core)->cpu_in_driver;

	if (!is_of_a_cpu(event) || event->cpu < 0)
		return;
	if (event->in_driver) {
		*known = (struct cpu_in_driver){ event->cpu, event->vendor, event->time_ms };
	} else if (event->lockup == LOCKUP_HARD && event->cpu == known->cpu &&
		   aw_is_within(known->seen_ms, event->time_ms, event->stuck_ms)) {
		event->in_driver = true;
		event->vendor = known->vendor;
	}
}

/* Whether the test holds for one of the card's latest uncorrectable errors. */
static bool has_error(const struct card *card, const struct event *event,
		      bool (*test)(int64_t erred_ms, const struct event *event))
{
	const struct aw_bursts *errors = &watched_of(card)->errors;

	for (unsigned int nth = 1; nth <= MIN(errors->count, AW_BURST_LIMIT_MAX); nth++)
		if (test(aw_burst_start_ms(errors, nth), event))
			return true;
	return false;
}

static bool came_before(int64_t erred_ms, const struct event *event)
{
	return aw_is_within(erred_ms, event->time_ms, event->stuck_ms + AW_STALL_FOLLOWS_MS);
}

static bool convicts(int64_t erred_ms, const struct event *event)
{
	return aw_stall_is_proof(erred_ms, event->time_ms - event->stuck_ms, event->time_ms);
}

bool stall_is_proof(const struct card *card, const struct event *event)
{
	return is_of_a_cpu(event) && event->in_driver && event->vendor == card->place.vendor &&
	       has_error(card, event, convicts);
}

int stall_cards(const struct core *core, const struct event *event, bdf_t cards[CARDS_MAX],
		int count)
{
	int erred = 0;

	for (int i = 0; i < core->card_count && is_of_a_cpu(event); i++) {
		const struct card *card = core->cards[i];

		if (event->in_driver ? stall_is_proof(card, event)
				     : has_error(card, event, came_before))
			cards[erred++] = card->place.device;
	}
	return erred > 0 || !event->in_driver ? erred : count;
}
