// SPDX-License-Identifier: GPL-2.0-only
#include "model/incident.h"

/* The steps of a repair for each card, and for each holder. */
#define ACTIONS_MAX (5 * CARDS_MAX + 3 * INCIDENT_HOLDERS_MAX)

struct incident *incident_new(void)
{
	struct incident *incident = calloc(1, sizeof(*incident));

	if (!incident)
		return NULL;
	incident->first_ms = incident->last_ms = incident->wall_ms = TIME_UNKNOWN;
	incident->device = BDF_NONE;
	incident->priority = PRIORITY_WARNING;
	incident->worst_alert = PRIORITY_INFO;
	return incident;
}

void incident_free(struct incident *incident)
{
	if (!incident)
		return;
	notes_clear(&incident->notes);
	notes_clear(&incident->verdict);
	free(incident->events);
	free(incident->card);
	free(incident->holders);
	free(incident->survivors);
	free(incident->actions);
	free(incident);
}

static bool has_effect(const struct incident *incident, enum effect effect)
{
	for (int i = 0; i < incident->event_count; i++)
		if (incident->events[i].effect == effect)
			return true;
	return false;
}

/* Noise must not crowd out the first event of a kind, or the first with some effect. */
static bool has_room(const struct incident *incident, const struct event *event)
{
	return incident->event_count < INCIDENT_EVENTS_MAX ||
	       !incident_find(incident, event->kind) || !has_effect(incident, event->effect) ||
	       ((event->severity == SEVERITY_FATAL || event->signature_id == SIGNATURE_BLACK_BOX) &&
		incident->event_count < 2 * INCIDENT_EVENTS_MAX);
}

bool incident_add_event(struct incident *incident, const struct event *event)
{
	struct event *events = NULL;

	if (incident->first_ms == TIME_UNKNOWN)
		incident->first_ms = event->time_ms;
	if (incident->wall_ms == TIME_UNKNOWN)
		incident->wall_ms = event->wall_ms;
	incident->last_ms = MAX(incident->last_ms, event->time_ms);
	for (int i = 0; i < incident->event_count; i++)
		if (event_repeats(&incident->events[i], event)) {
			incident->events[i].count += event->count;
			return false;
		}
	if (has_room(incident, event))
		events = realloc(incident->events,
				 (size_t)(incident->event_count + 1) * sizeof(*events));
	if (!events) {
		incident->events_left_out += event->count;
		return false;
	}
	incident->events = events;
	events[incident->event_count] = *event;
	events[incident->event_count++].notes = NULL;
	incident->kind = events[0].kind;
	notes_add_all(&incident->notes, event->notes);
	return true;
}

bool incident_has_card(const struct incident *incident, bdf_t device)
{
	for (int i = 0; i < incident->card_count; i++)
		if (incident->cards[i] == device)
			return true;
	return false;
}

void incident_add_card(struct incident *incident, bdf_t device)
{
	if (incident->card_count < CARDS_MAX && !incident_has_card(incident, device))
		incident->cards[incident->card_count++] = device;
}

static struct holder *insert(struct holder **list, int *count, const struct holder *holder)
{
	struct holder *holders;
	int at = *count;

	if (at == INCIDENT_HOLDERS_MAX)
		return NULL;
	holders = realloc(*list, (size_t)(at + 1) * sizeof(*holders));
	if (!holders)
		return NULL;
	for (; at > 0 && holders[at - 1].holding.bytes < holder->holding.bytes; at--)
		holders[at] = holders[at - 1];
	holders[at] = *holder;
	*list = holders;
	++*count;
	return &holders[at];
}

struct holder *incident_add_holder(struct incident *incident, const struct holder *holder)
{
	return insert(&incident->holders, &incident->holder_count, holder);
}

struct holder *incident_add_survivor(struct incident *incident, const struct holder *holder)
{
	for (int i = 0; i < incident->survivor_count; i++)
		if (incident->survivors[i].pid == holder->pid)
			return NULL;
	return insert(&incident->survivors, &incident->survivor_count, holder);
}

struct action *incident_add_action(struct incident *incident, const struct action *action)
{
	struct action *actions;

	if (incident->action_count == ACTIONS_MAX)
		return NULL;
	actions =
		realloc(incident->actions, (size_t)(incident->action_count + 1) * sizeof(*actions));
	if (!actions)
		return NULL;
	incident->actions = actions;
	actions[incident->action_count] = *action;
	return &actions[incident->action_count++];
}

struct action *incident_action(const struct incident *incident, enum action_kind kind, bdf_t device,
			       pid_t pid)
{
	for (int i = 0; i < incident->action_count; i++) {
		struct action *action = &incident->actions[i];

		if (action->kind == kind && action->pid == pid && action->device == device)
			return action;
	}
	return NULL;
}

uint64_t incident_event_total(const struct incident *incident)
{
	uint64_t total = incident->events_left_out;

	for (int i = 0; i < incident->event_count; i++)
		total += incident->events[i].count;
	return total;
}

const struct event *incident_find(const struct incident *incident, enum event_kind kind)
{
	for (int i = 0; i < incident->event_count; i++)
		if (incident->events[i].kind == kind)
			return &incident->events[i];
	return NULL;
}

enum aw_vendor incident_vendor(const struct incident *incident)
{
	enum aw_vendor vendor = incident->card ? incident->card->place.vendor : AW_VENDOR_UNKNOWN;

	for (int i = 0; i < incident->event_count && vendor == AW_VENDOR_UNKNOWN; i++)
		vendor = incident->events[i].vendor;
	return vendor;
}

const struct holder *incident_culprit(const struct incident *incident)
{
	for (int i = 0; i < incident->event_count; i++) {
		const struct event *event = &incident->events[i];

		for (int j = 0; event->kind == incident->kind && j < incident->holder_count; j++)
			if (incident->holders[j].pid == event->pid)
				return &incident->holders[j];
	}
	return NULL;
}

const struct stall *incident_stall(const struct incident *incident)
{
	const struct stall *longest = NULL;

	for (int i = 0; i < incident->stall_count; i++) {
		const struct stall *stall = &incident->stalls[i];
		bool goes_on = stall->state == STALL_GOES_ON;

		if (!longest || (goes_on != (longest->state == STALL_GOES_ON)
					 ? goes_on
					 : stall->seen_ms - stall->since_ms >
						   longest->seen_ms - longest->since_ms))
			longest = stall;
	}
	return longest;
}

bool incident_is_stalled(const struct incident *incident)
{
	return incident->stall_count > 0 && incident_stall(incident)->state == STALL_GOES_ON;
}

const char *priority_name(enum priority priority)
{
	static const char *const names[] = { N_("critical"), N_("error"), N_("warning"),
					     N_("notice"), N_("info") };

	return names[priority - PRIORITY_CRITICAL];
}

enum priority priority_of_name(const char *name)
{
	enum priority priority = PRIORITY_CRITICAL;

	while (priority < PRIORITY_INFO && !str_equal(priority_name(priority), name))
		priority++;
	return priority;
}

const char *action_name(enum action_kind kind)
{
	static const char *const names[] = { N_("fence"),   N_("clear"),     N_("sigterm"),
					     N_("sigkill"), N_("drain"),     N_("reset"),
					     N_("check"),   N_("probation"), N_("reboot"),
					     N_("pause"),   N_("resume"),    N_("test") };

	return names[kind];
}

const char *action_result_name(enum action_result result)
{
	static const char *const names[] = { N_("pending"), N_("done"), N_("failed"),
					     N_("observed") };

	return names[result];
}
