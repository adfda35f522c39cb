// SPDX-License-Identifier: GPL-2.0-only
/* The traffic between the core and the parts. */

#include "service/service.h"
#include "base/clock.h"

#define CALL_PARTS(hook, ...)                                                           \
	for (const struct part *const *part = parts; part < parts + part_count; part++) \
		if ((*part)->hook)                                                      \
	(*part)->hook(__VA_ARGS__)

static struct core *core;

static const struct part *const *parts;
static size_t part_count;
static int64_t started_ms, ticked_ms, lag_ms;
static bool ready;

struct core *service_core(void)
{
	core_set_time(core, clock_monotonic_ms(), clock_wall_ms());
	return core;
}

bool service_is_ready(void)
{
	return ready;
}

int64_t service_started_ms(void)
{
	return started_ms;
}

void service_event(const struct event *event)
{
	struct event timed = *event;
	bdf_t cards[CARDS_MAX];

	service_core();
	if (timed.time_ms == TIME_UNKNOWN || timed.time_ms > core->now_ms)
		timed.time_ms = core->now_ms;
	if (timed.wall_ms == TIME_UNKNOWN)
		timed.wall_ms = core->wall_ms - (core->now_ms - timed.time_ms);
	if (core_cards_of(core, &timed, cards) < 0)
		return;
	CALL_PARTS(event, &timed);
	core_event(core, &timed);
}

void service_process_changed(const struct process *process)
{
	CALL_PARTS(process, process);
}

void service_card_changed(const struct card *card)
{
	CALL_PARTS(card, card);
}

void service_card_cleared(const struct card *card, bool by_operator)
{
	CALL_PARTS(cleared, card, by_operator);
}

void service_card_missing(const struct card *card)
{
	CALL_PARTS(missing, card);
}

void service_usable_changed(const struct usable_list *list)
{
	CALL_PARTS(usable, list);
}

static int by_address(const void *a, const void *b)
{
	bdf_t left = (*(const struct card *const *)a)->place.device,
	      right = (*(const struct card *const *)b)->place.device;

	return (left > right) - (left < right);
}

void service_cards_by_address(const struct card *ret[CARDS_MAX])
{
	memcpy(ret, core->cards, sizeof(core->cards));
	qsort(ret, (size_t)core->card_count, sizeof(const struct card *), by_address);
}

void service_collect_status(json_t *status)
{
	CALL_PARTS(status, status);
}

void service_collect_gaps(void)
{
	CALL_PARTS(gaps);
}

/* The module must have the new mode before the core asks it for a fence. */
static void apply_settings(void)
{
	if (!ready)
		return;
	CALL_PARTS(reload);
	core_resume(service_core());
}

void service_set_maintenance(bool on)
{
	core_maintenance(service_core(), on);
	apply_settings();
}

bool service_set_card_maintenance(bdf_t device, bool on)
{
	if (!core_card_maintenance(service_core(), device, on))
		return false;
	apply_settings();
	return true;
}

void service_configure(const struct config *config)
{
	core_configure(service_core(), config);
	apply_settings();
}

const struct request *service_request(const char *command)
{
	for (size_t i = 0; i < part_count; i++)
		for (const struct request *each = parts[i]->requests; each && each->command; each++)
			if (str_equal(each->command, command))
				return each;
	return NULL;
}

int64_t service_lag_ms(void)
{
	return MAX(lag_ms, ticked_ms ? clock_monotonic_ms() - ticked_ms - SECOND_MS : 0);
}

void service_tick(void)
{
	int64_t now_ms = clock_monotonic_ms();

	lag_ms = ticked_ms ? MAX(now_ms - ticked_ms - SECOND_MS, 0) : 0;
	ticked_ms = now_ms;
	CALL_PARTS(tick);
}

int service_start(struct core *new_core, const struct part *const *list, size_t count)
{
	int result = 0;

	core = new_core;
	parts = list;
	part_count = count;
	started_ms = clock_monotonic_ms();
	for (size_t i = 0; i < count && result == 0; i++)
		result = parts[i]->start ? parts[i]->start() : 0;
	if (result < 0)
		return result;
	ready = true;
	core_resume(service_core());
	CALL_PARTS(ready);
	return 0;
}

void service_stop(void)
{
	core_resume_paused(service_core());
	core_flush(core);
	for (size_t i = part_count; i-- > 0;)
		if (parts[i]->stop)
			parts[i]->stop();
}
