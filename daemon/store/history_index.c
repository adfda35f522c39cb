// SPDX-License-Identifier: GPL-2.0-only
#include "store/history_index.h"

#include "output/json.h"
#include "output/text/field.h"
#include "store/store.h"

static struct history_entry entry_of(const json_t *record, struct history_place place)
{
	enum priority priority = priority_of_name(json_text(record, "priority"));
	struct awaited_card cards[CARDS_MAX];
	struct incident_brief brief = brief_of_json(record, cards);
	struct history_entry entry = {
		.id = field_integer(record, "id"),
		.cause = field_integer(record, "cause"),
		.wall_ms = field_wall_ms(record),
		.kind = event_kind_of_name(json_text(record, "kind")),
		.priority = field_is(record, "priority", priority_name(priority)) ? priority
										  : PRIORITY_ERROR,
		.device = field_device(record),
		.has_devices = json_object_get(record, "devices"),
		.awaits = incident_awaits(&brief),
		.place = place,
	};

	STR_SET(entry.serial, brief.serial);
	return entry;
}

static int compare_id(const void *id, const void *entry)
{
	long long a = *(const long long *)id, b = ((const struct history_entry *)entry)->id;

	return (a > b) - (a < b);
}

struct history_entry *history_index_find(const struct history_index *index, long long id)
{
	return index->count ? bsearch(&id, index->entries, index->count, sizeof(*index->entries),
				      compare_id)
			    : NULL;
}

static int add_revision(struct history_index *index, struct history_entry entry)
{
	struct history_entry *at = history_index_find(index, entry.id);

	if (!at) {
		at = realloc(index->entries, (index->count + 1) * sizeof(entry));
		if (!at)
			return -ENOMEM;
		index->entries = at;
		for (at += index->count++; at > index->entries && at[-1].id > entry.id; at--)
			*at = at[-1];
	}
	*at = entry;
	return 0;
}

static int add_commands(struct history_entry *entry, struct history_place place)
{
	struct history_place *all =
		realloc(entry->commands, (size_t)(entry->command_count + 1) * sizeof(place));

	if (!all)
		return -ENOMEM;
	all[entry->command_count++] = place;
	entry->commands = all;
	return 0;
}

/* All that is left of an incident that the history has lost. */
static json_t *remains_of(const struct resolution *resolution)
{
	json_t *incident = brief_json(&resolution->incident);

	json_put_text(incident, "summary", resolution->summary);
	resolution_mark(incident, resolution);
	if (resolution->incident.card_count > 1)
		json_object_set(incident, "devices", json_object_get(incident, "cards_out"));
	json_object_set_new(incident, "rotated_out", json_true());
	return incident;
}

/* After the history, so that it is not the older of the two. */
static int add_resolutions(struct history_index *index)
{
	int error = 0;

	index->resolutions_error = resolutions_load(&index->resolutions);
	for (int i = 0; i < index->resolutions.count && !error; i++) {
		const struct resolution *each = &index->resolutions.items[i];
		AUTO_JSON json_t *remains = NULL;
		struct history_entry entry;

		if (!resolution_is_open(each) ||
		    history_index_find(index, (long long)each->incident.id))
			continue;
		remains = remains_of(each);
		entry = entry_of(remains, (struct history_place){ 0 });
		entry.rotated_out = true;
		error = add_revision(index, entry);
	}
	return error;
}

int history_index_load(struct history_index *ret)
{
	json_t *record;
	int error;

	*ret = (struct history_index){ 0 };
	error = history_open(&ret->incidents, history_file_to_read());
	for (; !error && (record = history_next(&ret->incidents)); json_decref(record))
		error = add_revision(ret, entry_of(record, ret->incidents.last));
	error = error ?: add_resolutions(ret);
	if (geteuid() == 0)
		(void)history_open(&ret->commands, HISTORY_COMMANDS);
	for (; !error && (record = history_next(&ret->commands)); json_decref(record)) {
		struct history_entry *entry = history_index_find(ret, field_integer(record, "id"));

		error = entry ? add_commands(entry, ret->commands.last) : 0;
	}
	return error;
}

void history_index_free(struct history_index *index)
{
	for (size_t i = 0; i < index->count; i++)
		free(index->entries[i].commands);
	free(index->entries);
	resolutions_free(&index->resolutions);
	history_close(&index->incidents);
	history_close(&index->commands);
}

/* One that is not listed yet has only just been stored, or a crash came between the two. */
bool history_index_is_open(const struct history_index *index, const struct history_entry *entry)
{
	const struct resolution *listed =
		resolutions_find(&index->resolutions, (uint64_t)entry->id);

	return listed ? resolution_is_open(listed)
		      : !index->resolutions_error && entry->awaits != AWAITS_NOTHING &&
				(uint64_t)entry->id > index->resolutions.closed_up_to;
}

json_t *history_index_read(const struct history_index *index, const struct history_entry *entry)
{
	const struct resolution *listed =
		resolutions_find(&index->resolutions, (uint64_t)entry->id);
	struct resolution unlisted = { .awaits = entry->awaits };
	json_t *incident;

	if (entry->rotated_out)
		return remains_of(listed);
	incident = history_at(&index->incidents, entry->place);
	if (!index->resolutions_error)
		resolution_mark(incident, listed
						  ?: history_index_is_open(index, entry) ? &unlisted
											 : NULL);
	json_object_del(incident, "format");
	json_object_del(incident, "untold");
	if (!file_is_ours(PATH(STATE_FOLDER)))
		incident_drop_quotes(incident);
	for (int i = 0; i < entry->command_count; i++) {
		AUTO_JSON json_t *record = history_at(&index->commands, entry->commands[i]);

		cmdlines_merge(json_object_get(incident, "holders"),
			       json_object_get(record, "commands"));
	}
	return incident;
}
