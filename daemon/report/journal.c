// SPDX-License-Identifier: GPL-2.0-only
#include "report/journal.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <stdarg.h>
#include <systemd/sd-journal.h>

#define FIELDS_MAX 128
#define HOLDERS_LISTED 16

PRINTF(2, 3) static void add(struct entry *entry, const char *format, ...)
{
	char *field = entry->fields + entry->size;
	size_t room = sizeof(entry->fields) - entry->size;
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(field, room, format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= room)
		return;
	str_clean(field);
	for (const char *known = entry->fields; known < field; known += strlen(known) + 1)
		if (str_equal(known, field))
			return;
	entry->size += strlen(field) + 1;
}

/* A kind's id is a fixed prefix and a hash (FNV-1a) of its name, so a new kind moves no other. */
struct word journal_message_id(enum event_kind kind)
{
	struct word id = { "" };
	uint32_t hash = 2166136261U;

	for (const char *at = event_kind_name(kind); *at; at++)
		hash = (hash ^ (unsigned char)*at) * 16777619U;
	STR_ADD(id.text, "9d41c7e2a6b84f0f93d57a1c%08x", hash);
	return id;
}

static void add_actions(struct entry *entry, const struct incident *incident)
{
	char done[128] = "";
	bool observed = false;

	for (int i = 0; i < incident->action_count; i++) {
		const struct action *action = &incident->actions[i];

		observed = observed || action->result == RESULT_OBSERVED;
		if (action->result == RESULT_DONE && !str_list_has(done, action_name(action->kind)))
			STR_ADD(done, "%s%s", done[0] ? "," : "", action_name(action->kind));
	}
	add(entry, "ACCELWARD_ACTION=%s", done[0] ? done : observed ? "observed" : "none");
}

void entry_of_alert(const struct incident *incident, struct entry *ret)
{
	ret->size = 0;
	add(ret, "MESSAGE=%s", incident->summary);
	add(ret, "MESSAGE_ID=%s", journal_message_id(incident->kind).text);
	add(ret, "PRIORITY=%d", incident->priority);
	add(ret, "SYSLOG_IDENTIFIER=accelward");
	add(ret, "ACCELWARD_INCIDENT=%llu", (unsigned long long)incident->id);
	add(ret, "ACCELWARD_KIND=%s", event_kind_name(incident->kind));
	add(ret, "ACCELWARD_BLAME=%s", blame_name(incident->blame));
	add_actions(ret, incident);
	if (incident->card)
		add(ret, "ACCELWARD_STATE=%s", state_name(incident->state));
	if (incident->device != BDF_NONE)
		add(ret, "ACCELWARD_CARD=%s", bdf_word(incident->device).text);
	for (int i = 0; i < incident->card_count; i++)
		add(ret, "ACCELWARD_CARD=%s", bdf_word(incident->cards[i]).text);
	if (incident->holder_count == 0 && incident->event_count > 0 && incident->events[0].pid > 0)
		add(ret, "ACCELWARD_PID=%d", incident->events[0].pid);
	for (int i = 0; i < MIN(incident->holder_count, HOLDERS_LISTED); i++) {
		add(ret, "ACCELWARD_PID=%d", incident->holders[i].pid);
		if (incident->holders[i].identity.container[0])
			add(ret, "ACCELWARD_CONTAINER=%s", incident->holders[i].identity.container);
	}
}

void entry_of_line(enum priority priority, const char *text, struct entry *ret)
{
	ret->size = 0;
	add(ret, "MESSAGE=%.2000s", text);
	add(ret, "PRIORITY=%d", priority);
	add(ret, "SYSLOG_IDENTIFIER=accelwardd");
}

int journal_send(const char *fields, size_t size)
{
	struct iovec vector[FIELDS_MAX];
	int count = 0;

	for (const char *at = fields; at < fields + size && count < FIELDS_MAX;
	     at += strlen(at) + 1)
		vector[count++] = (struct iovec){ (void *)(uintptr_t)at, strlen(at) };
	return sd_journal_sendv(vector, count);
}
