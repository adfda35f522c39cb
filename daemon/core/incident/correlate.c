// SPDX-License-Identifier: GPL-2.0-only
#include "core/incident/correlate.h"

#include "model/classify.h"

/* Unlike events this close together are one failure, even if neither is a card failure. */
#define AT_ONCE_MS (2 * SECOND_MS)
/* A driver takes a minute to miss a heartbeat, and a link fails minutes after its first errors. */
#define SLOW_GAPS 4

/* An event, placed. */
struct arrival {
	const struct event *event;
	const bdf_t *cards;
	int card_count;
};

static bool has_card_failure(const struct incident *incident)
{
	return incident_first(incident, event_is_card_failure);
}

static int64_t gap_of(const struct correlator *correlator, const struct incident *incident)
{
	bool slow = has_card_failure(incident) ||
		    incident->events[0].severity == SEVERITY_CORRECTABLE ||
		    event_is_black_box_reason(&incident->events[0]);

	return correlator->gap_ms * (slow ? SLOW_GAPS : 1);
}

static int64_t distance(const struct incident *incident, const struct event *event)
{
	if (incident->last_ms == TIME_UNKNOWN || event->time_ms == TIME_UNKNOWN)
		return 0;
	if (event->time_ms < incident->first_ms)
		return incident->first_ms - event->time_ms;
	return MAX(event->time_ms - incident->last_ms, 0);
}

static bool names(const struct event *event, bdf_t device)
{
	return device != BDF_NONE && (event->device == device || event->port == device);
}

/* The module speaks only of cards, and fails one at once for an uncorrectable error above it. */
static bool may_be_port_of(const struct event *port, const struct event *card)
{
	if (card->signature_id != SIGNATURE_MODULE_LINE)
		return event_names_a_port(port) && card->vendor;
	return event_names_a_port(port) ||
	       (port->kind == EVENT_AER && !port->vendor && event_is_uncorrectable(port) &&
		llabs(port->time_ms - card->time_ms) <= AT_ONCE_MS);
}

/* With no inventory: whether two events are known to be about different cards. */
static bool differ(const struct event *a, const struct event *b)
{
	if (a->vendor && b->vendor && a->vendor != b->vendor)
		return true;
	if (a->device != BDF_NONE && b->device != BDF_NONE)
		return !may_be_port_of(a, b) && !may_be_port_of(b, a);
	return a->chip >= 0 && b->chip >= 0 && a->chip != b->chip;
}

static bool same_place(const struct incident *incident, const struct arrival *arrival)
{
	const struct event *event = arrival->event;
	bool apart = false;

	if (incident->card_count > 0 && arrival->card_count > 0) {
		for (int i = 0; i < arrival->card_count; i++)
			if (incident_has_card(incident, arrival->cards[i]))
				return true;
		return false;
	}
	for (int i = 0; i < incident->event_count; i++) {
		const struct event *other = &incident->events[i];

		if (names(other, event->device) || names(other, event->port))
			return true;
		apart = apart || differ(other, event);
	}
	return !apart;
}

static bool has_pid(const struct incident *incident, pid_t pid)
{
	for (int i = 0; i < incident->event_count; i++)
		if (pid > 0 && incident->events[i].pid == pid)
			return true;
	return false;
}

static bool has_host_pid(const struct event *event)
{
	return event->pid > 0;
}

static bool has_other_kernel(const struct incident *incident, const struct event *event)
{
	for (int i = 0; event->kernel[0] && i < incident->event_count; i++)
		if (incident->events[i].kernel[0] &&
		    !str_equal(incident->events[i].kernel, event->kernel))
			return true;
	return false;
}

static bool takes_job_event(const struct incident *incident, const struct arrival *arrival)
{
	const struct event *event = arrival->event, *first = &incident->events[0];

	if (has_pid(incident, event->pid))
		return true;
	if (!same_place(incident, arrival))
		return false;
	if (event_family(first) == FAMILY_HARDWARE)
		return (has_card_failure(incident) &&
			(!incident->card || incident->state >= AW_STATE_RECOVERING)) ||
		       (distance(incident, event) <= AT_ONCE_MS &&
			first->severity != SEVERITY_CORRECTABLE);
	if (event_family(first) != FAMILY_JOB ||
	    (event->pid > 0 && incident_first(incident, has_host_pid)) ||
	    has_other_kernel(incident, event))
		return false;
	/* Running out of memory and a bad address are two stories. Vaguer errors go with either. */
	return incident_find(incident, event->kind) || event->kind == EVENT_DEVICE_ERROR ||
	       event->kind == EVENT_DEVICE_HANG || first->kind == EVENT_DEVICE_ERROR ||
	       first->kind == EVENT_DEVICE_HANG;
}

/* What a job's fault can bring on: its queue hangs, and the driver resets the card. */
static bool can_follow_a_job(const struct event *event)
{
	return event->kind == EVENT_DEVICE_HANG || event->kind == EVENT_DEVICE_RESET ||
	       event->kind == EVENT_DEVICE_ERROR;
}

static bool takes_hardware_event(const struct incident *incident, const struct arrival *arrival)
{
	const struct event *event = arrival->event, *first = &incident->events[0];

	if (!same_place(incident, arrival))
		return false;
	if (has_card_failure(incident))
		return true;
	switch (event_family(first)) {
	case FAMILY_JOB:
		return can_follow_a_job(event);
	case FAMILY_HOST:
		return incident->card_count > 0 ||
		       (first->in_driver && first->vendor == event->vendor);
	default:
		return event_is_card_failure(event) || incident_find(incident, event->kind) ||
		       distance(incident, event) <= AT_ONCE_MS;
	}
}

static bool takes_host_event(const struct incident *incident, const struct arrival *arrival)
{
	const struct event *event = arrival->event;

	if (event->kind == EVENT_HOST_OOM)
		return incident->kind == EVENT_HOST_OOM;
	if (arrival->card_count > 0 && incident->card_count > 0 && !same_place(incident, arrival))
		return false;
	if (event_is_stuck_job(&incident->events[0]) && event_is_asleep_in_driver(event))
		return arrival->card_count > 0 && incident->card_count > 0;
	return event_family(&incident->events[0]) == FAMILY_HOST || has_card_failure(incident) ||
	       incident_first(incident, event_is_uncorrectable);
}

static bool takes(const struct incident *incident, const struct arrival *arrival)
{
	const struct event *event = arrival->event;
	const struct event *probed = incident_first(incident, event_is_stuck_server);
	enum family family = event_family(event);

	/* One server's hang is one incident. While its cards are unknown, it is no card's story. */
	if (probed && event_is_stuck_server(event) && !incident->gathers)
		return str_equal(probed->signature, event->signature);
	if ((event_is_stuck_server(event) && arrival->card_count == 0) ||
	    (probed && incident->card_count == 0))
		return probed && event_is_stuck_server(event) &&
		       arrival->card_count + incident->card_count == 0;
	if (incident->gathers && incident->kind == event->kind && !event_is_card_failure(event) &&
	    same_place(incident, arrival))
		return true;
	if (family == FAMILY_NOTICE || event_family(&incident->events[0]) == FAMILY_NOTICE)
		return event_is_of_warning(&incident->events[0], event);
	/* A remark about a card would make that card the subject. */
	if (family == FAMILY_NOTE && arrival->card_count > 0 && incident->card_count == 0)
		return false;
	if (family == FAMILY_NOTE)
		return event->pid > 0 ? has_pid(incident, event->pid)
				      : same_place(incident, arrival);
	if (incident->kind == EVENT_CARD_REMOVED)
		return false;
	if (family == FAMILY_JOB)
		return takes_job_event(incident, arrival);
	return family == FAMILY_HOST ? takes_host_event(incident, arrival)
				     : takes_hardware_event(incident, arrival);
}

/* What names no card may be the dead one's driver, but a job runs on a live one. */
static bool is_only_about(const struct incident *incident, const struct arrival *arrival)
{
	for (int i = 0; i < arrival->card_count; i++)
		if (!incident_has_card(incident, arrival->cards[i]))
			return false;
	return arrival->card_count > 0 || event_family(arrival->event) != FAMILY_JOB;
}

/* While it is held, an incident takes all that befalls its dead card, and more of the same. */
static bool in_reach(const struct correlator *correlator, const struct incident *incident,
		     const struct arrival *arrival)
{
	const struct event *event = arrival->event;

	if (distance(incident, event) <= gap_of(correlator, incident))
		return true;
	if (!incident->held)
		return false;
	if (incident->gathers && incident->kind == event->kind && !event_is_card_failure(event))
		return true;
	if ((event->kind == EVENT_HOST_LOCKUP || event->stall_ended) &&
	    incident_is_stalled(incident))
		return true;
	if ((event_is_stuck_job(event) || event_is_asleep_in_driver(event)) &&
	    incident_first(incident, event_is_stuck_job))
		return true;
	if ((incident->state >= AW_STATE_RECOVERING ||
	     incident_first(incident, event_was_missed)) &&
	    has_card_failure(incident))
		return event_family(event) != FAMILY_HOST && is_only_about(incident, arrival);
	return incident_find(incident, event->kind) && !event_is_card_failure(event) &&
	       event_family(event) != FAMILY_JOB;
}

/* Of those that would take it: the one that has its pid, else the newest. */
static struct incident *find_home(const struct correlator *correlator,
				  const struct arrival *arrival)
{
	struct incident *home = NULL;

	for (int i = 0; i < correlator->count; i++) {
		struct incident *incident = correlator->open[i];

		if (incident->sealed || incident->over ||
		    !in_reach(correlator, incident, arrival) || !takes(incident, arrival))
			continue;
		if (!home || !has_pid(home, arrival->event->pid))
			home = incident;
	}
	return home;
}

/* A verdict or a remark is no cause. */
static bool is_cause(const struct event *event)
{
	return event->kind != EVENT_CARD_FAILED && event->kind != EVENT_NOTE;
}

/* DPC logs that it has acted before it logs the error that made it. */
static bool comes_before(const struct event *event, const struct event *other)
{
	if (!is_cause(event) || event->time_ms == TIME_UNKNOWN)
		return false;
	if (other->effect == EFFECT_CONTAINED && event->kind == EVENT_AER &&
	    event_is_uncorrectable(event))
		return event->time_ms - AT_ONCE_MS <= other->time_ms;
	return event->time_ms < other->time_ms;
}

/* Sources deliver at different speeds, so the event just added may belong further up. */
static void sort_last(struct incident *incident)
{
	struct event *events = incident->events, event = events[incident->event_count - 1];
	int at = incident->event_count - 1;

	for (; at > 0 && comes_before(&event, &events[at - 1]); at--)
		events[at] = events[at - 1];
	events[at] = event;
	if (at == 0) {
		incident->kind = event.kind;
		incident->first_ms = MIN(incident->first_ms, event.time_ms);
		incident->wall_ms = event.wall_ms;
	}
}

static void place(struct incident *incident, const struct arrival *arrival)
{
	for (int i = 0; i < arrival->card_count; i++)
		incident_add_card(incident, arrival->cards[i]);
	if (incident->card_count > 0)
		incident->device = incident->cards[0];
	else if (incident->device == BDF_NONE || incident->events[0].device != BDF_NONE)
		incident->device = incident->events[0].device != BDF_NONE
					   ? incident->events[0].device
					   : arrival->event->device;
}

struct incident *correlate_event(struct correlator *correlator, const struct event *event,
				 const bdf_t *cards, int card_count)
{
	struct event timed = *event;
	const struct arrival arrival = { &timed, cards, card_count };
	struct incident *incident;

	if (timed.time_ms == TIME_UNKNOWN)
		timed.time_ms = correlator->latest_ms;
	correlator->latest_ms = timed.time_ms;
	incident = find_home(correlator, &arrival);
	if (!incident) {
		if (event->kind == EVENT_NOTE || correlator->count == OPEN_INCIDENTS_MAX)
			return NULL;
		incident = incident_new();
		if (!incident || !incident_add_event(incident, &timed)) {
			incident_free(incident);
			return NULL;
		}
		correlator->open[correlator->count++] = incident;
	} else if (incident_add_event(incident, &timed)) {
		sort_last(incident);
	}
	place(incident, &arrival);
	return incident;
}

bool correlator_reopen(struct correlator *correlator, struct incident *incident)
{
	if (correlator->count == OPEN_INCIDENTS_MAX - 1)
		return false;
	correlator->open[correlator->count++] = incident;
	return true;
}

static struct incident *take_out(struct correlator *correlator, int index)
{
	struct incident *incident = correlator->open[index];

	correlator->count--;
	for (int i = index; i < correlator->count; i++)
		correlator->open[i] = correlator->open[i + 1];
	return incident;
}

static bool is_staler(const struct incident *a, const struct incident *b)
{
	return a->held != b->held ? b->held : a->last_ms < b->last_ms;
}

struct incident *correlator_close(struct correlator *correlator, int64_t now_ms)
{
	int stalest = 0;

	for (int i = 0; i < correlator->count; i++) {
		const struct incident *incident = correlator->open[i];
		bool quiet = now_ms != TIME_UNKNOWN &&
			     now_ms - gap_of(correlator, incident) > incident->last_ms;

		if (now_ms == INT64_MAX || (!incident->held && (quiet || incident->sealed)))
			return take_out(correlator, i);
		if (is_staler(incident, correlator->open[stalest]))
			stalest = i;
	}
	return correlator->count == OPEN_INCIDENTS_MAX ? take_out(correlator, stalest) : NULL;
}
