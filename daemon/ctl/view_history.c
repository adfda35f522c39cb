// SPDX-License-Identifier: GPL-2.0-only
/* The incidents on record, and how an operator picks one. */
#include "base/file.h"
#include "ctl/command.h"
#include "ctl/view.h"
#include "report/text_field.h"
#include "store/history.h"
#include "store/snapshot.h"

#define RECENT_MS (24 * HOUR_MS)

json_t *view_incidents(void)
{
	struct history_losses losses;
	json_t *incidents;
	int error = history_load(&incidents, &losses);

	if (error < 0) {
		command_fail("cannot read the history in %s: %s", PATH(STATE_FOLDER),
			     strerror(-error));
		return NULL;
	}
	if (losses.damaged > 0)
		command_fail("warning: skipped %s of the history",
			     plural_word(losses.damaged, "damaged line").text);
	if (losses.newer > 0)
		command_fail("warning: skipped %s of the history that a newer release wrote",
			     plural_word(losses.newer, "line").text);
	return incidents;
}

json_t *view_recent_incidents(size_t most)
{
	AUTO_JSON json_t *all = NULL;
	json_t *recent = json_array();
	struct history_losses losses;

	if (history_load(&all, &losses) < 0)
		return recent;
	for (size_t i = json_array_size(all); i-- > 0 && json_array_size(recent) < most;)
		if (field_age_ms(json_array_get(all, i)) < RECENT_MS)
			json_array_insert(recent, 0, json_array_get(all, i));
	return recent;
}

json_t *incident_pick(const json_t *incidents, const char *id)
{
	json_t *newest = json_array_get(incidents, json_array_size(incidents) - 1), *incident;
	uint64_t wanted;
	size_t i;

	if (!id && newest)
		return newest;
	if (id && str_to_u64(id, 10, &wanted) < 0) {
		command_fail(
			"\"%s\" is not an incident's number; accelwardctl incidents lists them",
			id);
		return NULL;
	}
	json_array_foreach(incidents, i, incident)
		if (id && (uint64_t)field_integer(incident, "id") == wanted)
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
