// SPDX-License-Identifier: GPL-2.0-only
/* The incidents on record, and how an operator picks one. */
#include "store/history.h"
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/file.h"
#include "output/quotes.h"
#include "output/text/field.h"

#define RECENT_MS (24 * HOUR_MS)

json_t *view_incidents(void)
{
	struct history_losses losses;
	json_t *incidents;
	int error = history_load(&incidents, incident_drop_quotes, &losses);

	if (error < 0) {
		command_fail("cannot read the history in %s: %s", PATH(STATE_FOLDER),
			     strerror(-error));
		return NULL;
	}
	if (losses.damaged > 0)
		command_fail("warning: skipped %s of the history",
			     format_plural(losses.damaged, "damaged line").text);
	if (losses.newer > 0)
		command_fail("warning: skipped %s of the history that a newer release wrote",
			     format_plural(losses.newer, "line").text);
	return incidents;
}

json_t *view_recent_incidents(size_t most)
{
	AUTO_JSON json_t *all = NULL;
	json_t *recent = json_array();
	struct history_losses losses;

	if (history_load(&all, incident_drop_quotes, &losses) < 0)
		return recent;
	for (size_t i = json_array_size(all); i-- > 0 && json_array_size(recent) < most;)
		if (field_age_ms(json_array_get(all, i)) < RECENT_MS)
			json_array_insert(recent, 0, json_array_get(all, i));
	return recent;
}

static json_t *incident_by_id(const json_t *incidents, long long id)
{
	json_t *incident;
	size_t i;

	json_array_foreach(incidents, i, incident)
		if (field_integer(incident, "id") == id)
			return incident;
	return NULL;
}

/* Something broke. The rest are warnings, or tell what was done or what we cannot see. */
static bool is_failure(const json_t *incident)
{
	static const enum event_kind others[] = { EVENT_REPAIR,	       EVENT_FENCED_CARD_USED,
						  EVENT_DRILL,	       EVENT_OPERATOR,
						  EVENT_COVERAGE_LOST, EVENT_BAD_CONFIG };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (field_is(incident, "kind", event_kind_name(others[i])))
			return false;
	for (enum priority mild = PRIORITY_WARNING; mild <= PRIORITY_INFO; mild++)
		if (field_is(incident, "priority", priority_name(mild)))
			return false;
	return true;
}

static json_t *cause_of(const json_t *incidents, json_t *incident)
{
	for (json_t *cause; field_integer(incident, "cause") < field_integer(incident, "id") &&
			    (cause = incident_by_id(incidents, field_integer(incident, "cause")));)
		incident = cause;
	return incident;
}

/* With no failure on record, the newest incident. */
static json_t *newest_failure(const json_t *incidents)
{
	size_t count = json_array_size(incidents);

	for (size_t i = count; i-- > 0;)
		if (is_failure(json_array_get(incidents, i)))
			return cause_of(incidents, json_array_get(incidents, i));
	return cause_of(incidents, json_array_get(incidents, count - 1));
}

json_t *incident_pick(const json_t *incidents, const char *id)
{
	json_t *newest = json_array_get(incidents, json_array_size(incidents) - 1), *incident;
	uint64_t wanted;

	if (!id && newest)
		return newest_failure(incidents);
	if (id && str_to_u64(id, 10, &wanted) < 0) {
		command_fail(
			"\"%s\" is not an incident's number; accelwardctl incidents lists them",
			id);
		return NULL;
	}
	incident = id ? incident_by_id(incidents, (long long)wanted) : NULL;
	if (incident)
		return incident;
	if (newest)
		command_fail("there is no incident %s; the history goes from %lld to %lld", id,
			     field_integer(json_array_get(incidents, 0), "id"),
			     field_integer(newest, "id"));
	else
		command_fail("no incidents are on record");
	return NULL;
}

bool incident_concerns(const json_t *incident, const char *device)
{
	return field_is(incident, "device", device) ||
	       str_list_has(list_phrase(json_object_get(incident, "devices")).text, device);
}
