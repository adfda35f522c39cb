// SPDX-License-Identifier: GPL-2.0-only

#include "base/clock.h"
#include "output/json.h"
#include "vendor/traits.h"

static void put_device(json_t *object, const char *key, bdf_t device)
{
	if (device != BDF_NONE)
		json_put_text(object, key, format_bdf(device).text);
}

static void put_time(json_t *object, int64_t wall_ms)
{
	if (wall_ms != TIME_UNKNOWN)
		json_put_text(object, "time", format_rfc3339(wall_ms).text);
}

static void put_from(json_t *object, const char *key, int64_t number, int64_t least)
{
	if (number >= least)
		json_put_number(object, key, number);
}

static void put_errors(json_t *object, const struct event *event)
{
	json_t *errors = json_array();

	for (unsigned int bit = 0; bit < 32; bit++)
		if (event->aer_status >> bit & 1 && aer_bit_name(event->severity, bit))
			json_array_append_new(errors,
					      json_string(aer_bit_name(event->severity, bit)));
	json_object_set_new(object, "errors", errors);
}

json_t *event_json(const struct event *event)
{
	json_t *object = json_object();
	char address[24] = "";

	json_put_text(object, "kind", event_kind_name(event->kind));
	put_time(object, event->wall_ms);
	put_from(object, "count", (int64_t)event->count, 2);
	if (event->past)
		json_object_set_new(object, "past", json_true());
	json_put_text(object, "origin", origin_name(event->origin));
	put_device(object, "device", event->device);
	if (event->guess && event->device != BDF_NONE)
		json_object_set_new(object, "guess", json_true());
	if (event->in_driver)
		json_object_set_new(object, "in_driver", json_true());
	put_device(object, "port", event->port);
	put_from(object, "chip", event->chip, 0);
	json_put_text(object, "vendor", vendor_traits(event->vendor)->name);
	json_put_text(object, "severity", severity_name(event->severity));
	if (event->aer_status)
		put_errors(object, event);
	if (event->has_address)
		STR_ADD(address, "0x%llx", (unsigned long long)event->address);
	json_put_text(object, "address", address);
	json_put_text(object, "access", access_name(event->access));
	put_from(object, "pid", event->pid, 1);
	put_from(object, "logged_pid", event->logged_pid, 1);
	json_put_text(object, "comm", event->comm);
	json_put_text(object, "kernel", event->kernel);
	put_from(object, "cpu", event->cpu, 0);
	json_put_text(object, "lockup", lockup_name(event->lockup));
	json_put_text(object, "signature", event->signature);
	json_put_text(object, "meaning", event->meaning);
	json_put_text(object, "text", event->text);
	json_put_text(object, "host", event->host);
	json_put_text(object, "file", event->file);
	put_from(object, "line", (int64_t)event->line, 1);
	return object;
}

static json_t *action_json(const struct action *action)
{
	json_t *object = json_object();

	json_put_text(object, "action", action_name(action->kind));
	if (action->pid > 0)
		json_put_number(object, "pid", action->pid);
	else
		put_device(object, "device", action->device);
	json_put_text(object, "result", action_result_name(action->result));
	json_put_text(object, "detail", action->detail);
	return object;
}

static json_t *put_array(json_t *object, const char *key)
{
	json_object_set_new(object, key, json_array());
	return json_object_get(object, key);
}

static void put_verdict(json_t *object, const struct incident *incident)
{
	static const char *const keys[] = { "evidence", "ruled_out", "suspected", "advice" };

	json_put_text(object, "priority", priority_name(incident->priority));
	json_put_text(object, "blame", blame_name(incident->blame));
	json_object_set_new(object, "proven",
			    json_boolean(incident->blame != BLAME_UNKNOWN && !incident->suspected));
	if (incident->over)
		json_object_set_new(object, "over", json_true());
	json_put_text(object, "summary", incident->summary);
	for (enum note_kind kind = NOTE_EVIDENCE; kind <= NOTE_ADVICE; kind++) {
		json_t *texts = put_array(object, keys[kind]);

		for (size_t i = 0; i < incident->verdict.count; i++)
			if (incident->verdict.items[i].kind == kind)
				json_array_append_new(texts,
						      json_string(incident->verdict.items[i].text));
	}
}

json_t *incident_json(const struct incident *incident)
{
	const struct stall *stall = incident_stall(incident);
	json_t *object = json_object(), *list;

	json_put_number(object, "id", (int64_t)incident->id);
	put_time(object, incident->wall_ms);
	json_put_text(object, "kind", event_kind_name(incident->kind));
	put_from(object, "cause", (int64_t)incident->cause, 1);
	put_device(object, "device", incident->device);
	if (incident->card_count > 1) {
		list = put_array(object, "devices");
		for (int i = 0; i < incident->card_count; i++)
			json_array_append_new(list,
					      json_string(format_bdf(incident->cards[i]).text));
	}
	if (incident->card)
		json_put_text(object, "state", state_name(incident->state));
	put_verdict(object, incident);
	if (stall)
		json_put_number(object, "stuck_seconds",
				(stall->seen_ms - stall->since_ms) / SECOND_MS);
	list = put_array(object, "events");
	for (int i = 0; i < incident->event_count; i++)
		json_array_append_new(list, event_json(&incident->events[i]));
	put_from(object, "events_left_out", (int64_t)incident->events_left_out, 1);
	list = put_array(object, "holders");
	for (int i = 0; i < incident->holder_count; i++)
		json_array_append_new(list, holder_json(&incident->holders[i]));
	list = incident->survivor_count > 0 ? put_array(object, "survivors") : NULL;
	for (int i = 0; i < incident->survivor_count; i++)
		json_array_append_new(list, holder_json(&incident->survivors[i]));
	list = put_array(object, "actions");
	for (int i = 0; i < incident->action_count; i++)
		json_array_append_new(list, action_json(&incident->actions[i]));
	if (incident->card)
		json_object_set_new(object, "card",
				    card_json(incident->card, incident->first_ms == TIME_UNKNOWN
								      ? 0
								      : incident->first_ms));
	if (incident->bmc.known)
		json_object_set_new(object, "bmc",
				    bmc_json_with_past(&incident->bmc, MAX(incident->first_ms, 0)));
	return object;
}

json_t *coverage_json(const struct coverage *coverage)
{
	static const char *const names[] = { "none", "partial", "full" };
	json_t *object = json_object();

	json_put_text(object, "state", names[coverage->state]);
	json_put_text(object, "reason", coverage->reason);
	return object;
}
