// SPDX-License-Identifier: GPL-2.0-only
/* Asks the parts for their gaps each second, alerts those that are new, and ends those that are
 * over. */

#include "service/service.h"

#define GAPS_KNOWN_MAX (2 * CARDS_MAX)

static struct known {
	struct gap gap;
	struct event event; /* that raises it */
	int64_t since_ms;
	bool reported, raised;
} * known[GAPS_KNOWN_MAX];
static int known_count;

static struct known *find_or_add(const struct event *event)
{
	struct known *added;

	for (int i = 0; i < known_count; i++)
		if (known[i]->event.device == event->device &&
		    str_equal(known[i]->event.signature, event->signature))
			return known[i];
	added = known_count < GAPS_KNOWN_MAX ? calloc(1, sizeof(*added)) : NULL;
	if (!added)
		return NULL;
	*added = (struct known){ .gap.pending = true, .event = *event };
	known[known_count++] = added;
	return added;
}

static struct event event_of(const struct gap *gap)
{
	struct event event =
		event_new(gap->area == GAP_CONFIG ? EVENT_BAD_CONFIG : EVENT_COVERAGE_LOST);

	event.origin = ORIGIN_DAEMON;
	event.device = gap->device;
	event.effect = gap->device == BDF_NONE ? EFFECT_NONE : EFFECT_DEGRADED;
	STR_ADD(event.signature, "%s%s%s", gap_area_name(gap->area), gap->name[0] ? "-" : "",
		gap->name);
	STR_SET(event.meaning, gap->what);
	STR_SET(event.text, gap->detail);
	event_sanitise(&event);
	return event;
}

void gap_report(const struct gap *gap)
{
	struct event event = event_of(gap);
	struct known *each = find_or_add(&event);

	if (!each)
		return;
	if (each->gap.pending && !gap->pending)
		each->since_ms = service_core()->now_ms;
	if (each->gap.pending != gap->pending || !str_equal(each->gap.what, gap->what))
		service_status_changed();
	each->gap = *gap;
	each->event = event;
	each->reported = true;
}

static void raise_gap(struct known *each)
{
	struct event event = each->event;
	struct notes notes = { 0 };

	notes_add(&notes, NOTE_ADVICE, "%s", each->gap.advice);
	event.notes = &notes;
	service_event(&event);
	notes_clear(&notes);
	each->raised = true;
}

static void end_gap(struct known *each)
{
	each->event.effect = EFFECT_ALL_CLEAR;
	each->event.time_ms = each->event.wall_ms = TIME_UNKNOWN;
	each->event.notes = NULL;
	if (each->raised)
		service_event(&each->event);
	free(each);
	service_status_changed();
}

/* Maintenance stops the asking and the watchdog, which ends no gap in them. */
static bool is_suspended(const struct known *each)
{
	const struct core *core = service_core();

	return core_in_maintenance(core, core_card(core, each->event.device)) &&
	       each->event.signature_id == SIGNATURE_SUSPENDABLE_GAP;
}

void gaps_review(void)
{
	int kept = 0;

	for (int i = 0; i < known_count; i++)
		known[i]->reported = false;
	service_collect_gaps();
	for (int i = 0; i < known_count; i++) {
		struct known *each = known[i];

		if (!each->reported && is_suspended(each)) {
			each->gap.pending = true;
		} else if (!each->reported) {
			end_gap(each);
			continue;
		}
		known[kept++] = each;
		if (!each->raised && !each->gap.pending &&
		    service_core()->now_ms - each->since_ms >= each->gap.alert_after_ms)
			raise_gap(each);
	}
	known_count = kept;
}

static void take_over(UNUSED void *data, const struct event *first)
{
	struct known *each = find_or_add(first);

	if (each)
		each->raised = true;
}

static void ready(void)
{
	core_each_gap(service_core(), take_over, NULL);
	gaps_review();
}

static void add_gap(json_t *gaps, const struct gap *gap)
{
	json_t *object = json_object();

	json_put_text(object, "area", gap_area_name(gap->area));
	if (gap->device != BDF_NONE)
		json_put_text(object, "device", format_bdf(gap->device).text);
	json_put_text(object, "text", gap->what);
	json_put_text(object, "detail", gap->detail);
	json_put_text(object, "advice", gap->advice);
	json_array_append_new(gaps, object);
}

static void add_stall(void *list, const struct stall *stall, uint64_t incident)
{
	json_t *object = json_object();

	if (stall->cpu >= 0)
		json_put_number(object, "cpu", stall->cpu);
	json_put_number(object, "seconds", (stall->seen_ms - stall->since_ms) / SECOND_MS);
	json_put_number(object, "incident", (int64_t)incident);
	json_array_append_new(list, object);
}

static void add_stuck_job(void *list, pid_t pid, const struct incident *incident)
{
	json_t *object = json_object();

	json_put_number(object, "pid", pid);
	if (incident->device != BDF_NONE)
		json_put_text(object, "device", format_bdf(incident->device).text);
	json_put_number(object, "incident", (int64_t)incident->id);
	json_array_append_new(list, object);
}

static void add_status(json_t *status)
{
	json_t *gaps = json_array(), *stalls = json_array(), *jobs = json_array();

	for (int i = 0; i < known_count; i++)
		if (!known[i]->gap.pending)
			add_gap(gaps, &known[i]->gap);
	core_each_stall(service_core(), add_stall, stalls);
	core_each_stuck_job(service_core(), add_stuck_job, jobs);
	json_object_set_new(status, "stuck_jobs", jobs);
	json_object_set_new(status, "gaps", gaps);
	json_object_set_new(status, "stuck_cpus", stalls);
}

const struct part gaps_part = {
	.ready = ready, .reload = gaps_review, .tick = gaps_review, .status = add_status
};
