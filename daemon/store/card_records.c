// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include "base/clock.h"
#include "base/json.h"
#include "output/text/field.h"

#define CARD_RECORDS_FORMAT 1

static const char *const workload_keys[WORKLOAD_COUNT] = { "job_digest", "model_digest",
							   "image_digest" };

#define READ_TEXT(array, object, key) (STR_SET(array, json_text(object, key)), str_clean(array))

struct card_place card_place_of_json(const json_t *card)
{
	const json_t *path = json_object_get(card, "path");
	struct card_place place = { field_device(card) };

	place.path_length = (int)MIN(json_array_size(path), AW_PATH_MAX);
	for (int i = 0; i < place.path_length; i++)
		place.path[i] = bdf_parse(json_string_value(json_array_get(path, (size_t)i)) ?: "");
	READ_TEXT(place.model, card, "model");
	READ_TEXT(place.slot, card, "slot");
	return place;
}

const char *card_serial_of_json(const json_t *card)
{
	return json_text(json_object_get(card, "versions"), "serial");
}

static struct card *outline_card(const json_t *object)
{
	struct card *card = malloc(sizeof(*card));
	struct card_versions versions = { "" };

	READ_TEXT(versions.serial, json_object_get(object, "versions"), "serial");
	if (card)
		memcpy(card,
		       &(struct card){ card_place_of_json(object), versions,
				       .state = state_of_name(json_text(object, "state")),
				       .incident = (uint64_t)field_integer(object, "incident") },
		       sizeof(*card));
	return card;
}

static void outline_holder(struct incident *incident, const json_t *object)
{
	struct holder holder = { .pid = (pid_t)field_integer(object, "pid"),
				 .identity.known = json_object_get(object, "uid"),
				 .holding = { .device = field_device(object),
					      .bytes =
						      (uint64_t)field_integer(object, "memory") } };
	uint64_t group;

	READ_TEXT(holder.identity.comm, object, "comm");
	READ_TEXT(holder.identity.container, object, "container");
	READ_TEXT(holder.identity.image, object, "image");
	READ_TEXT(holder.identity.pod, object, "pod");
	READ_TEXT(holder.identity.pod_namespace, object, "namespace");
	READ_TEXT(holder.identity.job, object, "job");
	READ_TEXT(holder.identity.model, object, "model");
	if (str_to_u64(str_after(json_text(object, "job_id"), "group:") ?: "", 10, &group) == 0)
		holder.identity.group = (pid_t)group;
	incident_add_holder(incident, &holder);
}

static void outline_event(struct incident *incident, const json_t *object)
{
	struct event event = event_new(event_kind_of_name(json_text(object, "kind")));

	event_sign(&event, json_text(object, "signature"));
	if (event.kind < EVENT_KIND_COUNT)
		incident_add_event(incident, &event);
}

struct incident *incident_outline_of_json(const json_t *object)
{
	const json_t *card = json_object_get(object, "card"), *item;
	enum aw_state state = state_of_name(json_text(object, "state"));
	struct incident *incident = NULL;
	size_t i;

	if (field_device(card) != BDF_NONE && field_wall_ms(object) != TIME_UNKNOWN &&
	    state < STATE_UNKNOWN)
		incident = incident_new();
	if (!incident || !(incident->card = outline_card(card))) {
		incident_free(incident);
		return NULL;
	}
	incident->id = (uint64_t)field_integer(object, "id");
	incident->wall_ms = field_wall_ms(object);
	incident->state = state;
	incident->priority = priority_of_name(json_text(object, "priority"));
	for (enum blame blame = BLAME_UNKNOWN; blame <= BLAME_HOST; blame++)
		if (field_is(object, "blame", blame_name(blame)))
			incident->blame = blame;
	json_array_foreach(json_object_get(object, "devices"), i, item)
		incident_add_card(incident, bdf_parse(json_string_value(item) ?: ""));
	json_array_foreach(json_object_get(object, "events"), i, item)
		outline_event(incident, item);
	json_array_foreach(json_object_get(object, "holders"), i, item)
		outline_holder(incident, item);
	incident->kind = event_kind_of_name(json_text(object, "kind"));
	return incident;
}

json_t *card_entry_json(const struct card_entry *entry)
{
	json_t *object = json_object();

	json_put_text(object, "entry", entry_kind_name(entry->kind));
	json_put_text(object, "time", format_rfc3339(entry->wall_ms).text);
	json_put_text(object, "serial", entry->serial);
	json_put_text(object, "device", format_bdf(entry->place.device).text);
	json_put_text(object, "slot", entry->place.slot);
	json_put_text(object, entry->kind == ENTRY_FAILURE ? "kind" : "result", entry->what);
	json_put_text(object, entry->kind == ENTRY_FAILURE ? "blame" : "cause", entry->cause);
	if (entry->incident)
		json_put_number(object, "incident", (int64_t)entry->incident);
	if (entry->count > 1)
		json_put_number(object, "count", entry->count);
	if (entry->quick)
		json_object_set_new(object, "quick", json_true());
	if (entry->together)
		json_object_set_new(object, "together", json_true());
	return object;
}

json_t *card_totals_json(const struct card_records *records, const char *serial)
{
	if (!serial[0])
		return json_object();
	return json_pack("{sssisisi}", "serial", serial, "failures",
			 card_records_total(records, serial, ENTRY_FAILURE), "resets",
			 card_records_total(records, serial, ENTRY_RESET), "soaks",
			 card_records_total(records, serial, ENTRY_SOAK));
}

static json_t *stored_json(const struct card_entry *entry)
{
	json_t *object = card_entry_json(entry), *path = json_array();

	for (int i = 0; i < entry->place.path_length; i++)
		json_array_append_new(path, json_string(format_bdf(entry->place.path[i]).text));
	json_put_text(object, "model", entry->place.model);
	json_object_set_new(object, "path", path);
	for (enum workload each = 0; each < WORKLOAD_COUNT; each++)
		if (entry->workload[each])
			json_object_set_new(
				object, workload_keys[each],
				json_string(phrase_of("%016llx",
						      (unsigned long long)entry->workload[each])
						    .text));
	return object;
}

int card_records_save(const struct card_records *records)
{
	AUTO_JSON json_t *file =
		json_pack("{sisIs[]s[]}", "format", CARD_RECORDS_FORMAT, "last_incident",
			  (json_int_t)records->last_incident, "shared_serials", "entries");
	int error = file ? 0 : -ENOMEM;

	for (int i = 0; i < records->shared_count && !error; i++)
		if (json_array_append_new(json_object_get(file, "shared_serials"),
					  json_string(records->shared[i])))
			error = -ENOMEM;
	for (int i = 0; i < records->count && !error; i++)
		if (json_array_append_new(json_object_get(file, "entries"),
					  stored_json(&records->entries[i])))
			error = -ENOMEM;
	error = error ?: file_make_folders(PATH(STATE_FOLDER));
	return error ?: json_file_commit(PATH(CARD_RECORDS_PATH), file);
}

static bool read_entry(const json_t *object, struct card_entry *ret)
{
	long long count = field_integer(object, "count") ?: 1;
	long long incident = field_integer(object, "incident");

	*ret = (struct card_entry){ .count = (int)MIN(count, INT16_MAX),
				    .wall_ms = field_wall_ms(object),
				    .incident = (uint64_t)incident,
				    .place = card_place_of_json(object),
				    .quick = field_is_true(object, "quick"),
				    .together = field_is_true(object, "together") };
	while (ret->kind < ENTRY_KIND_COUNT &&
	       !field_is(object, "entry", entry_kind_name(ret->kind)))
		ret->kind++;
	READ_TEXT(ret->serial, object, "serial");
	READ_TEXT(ret->what, object, ret->kind == ENTRY_FAILURE ? "kind" : "result");
	READ_TEXT(ret->cause, object, ret->kind == ENTRY_FAILURE ? "blame" : "cause");
	for (enum workload each = 0; each < WORKLOAD_COUNT; each++)
		(void)str_to_u64(json_text(object, workload_keys[each]), 16, &ret->workload[each]);
	return ret->kind < ENTRY_KIND_COUNT && ret->wall_ms != TIME_UNKNOWN && count > 0 &&
	       incident >= 0 && ret->place.device != BDF_NONE &&
	       (ret->serial[0] || ret->kind != ENTRY_PLACED);
}

static int read_records(const json_t *file, struct card_records *ret)
{
	const json_t *entries = json_object_get(file, "entries");
	const json_t *shared = json_object_get(file, "shared_serials");
	long long format = field_integer(file, "format");
	long long last_incident = field_integer(file, "last_incident");

	if (format != CARD_RECORDS_FORMAT || !json_is_array(entries) ||
	    json_array_size(entries) > CARD_ENTRIES_MAX ||
	    json_array_size(shared) > SHARED_SERIALS_MAX || last_incident < 0 ||
	    last_incident >= INT32_MAX)
		return format > CARD_RECORDS_FORMAT ? -EPROTO : -EBADMSG;
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (!read_entry(json_array_get(entries, i), &ret->entries[i]))
			return -EBADMSG;
	for (size_t i = 0; i < json_array_size(shared); i++) {
		STR_SET(ret->shared[i], json_string_value(json_array_get(shared, i)) ?: "");
		str_clean(ret->shared[i]);
	}
	ret->last_incident = (uint64_t)last_incident;
	ret->shared_count = (int)json_array_size(shared);
	ret->count = (int)json_array_size(entries);
	return 0;
}

int card_records_load(struct card_records *ret)
{
	AUTO_JSON json_t *file = NULL;
	int error = json_file_load(PATH(CARD_RECORDS_PATH), &file);

	ret->last_incident = 0;
	ret->count = ret->shared_count = 0;
	if (error)
		return error == -ENOENT ? 0 : error;
	return read_records(file, ret);
}
