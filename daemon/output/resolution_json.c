// SPDX-License-Identifier: GPL-2.0-only
/* Whether an incident is open, as JSON; and the brief of an incident, to JSON and back. */
#include "base/clock.h"
#include "output/text/field.h"

/* So many are in the status, and so in the metrics. */
#define OPEN_LISTED 50

/* Another device, such as a port with no card below it, gives an incident no state. */
static int cards_of(const json_t *record, const struct incident_brief *brief,
		    struct awaited_card ret[CARDS_MAX])
{
	const json_t *devices = json_object_get(record, "devices"), *device;
	int count = 0;
	size_t i;

	json_array_foreach(devices, i, device)
		if (count < CARDS_MAX && bdf_parse(json_string_value(device) ?: "") != BDF_NONE)
			ret[count++] =
				(struct awaited_card){ bdf_parse(json_string_value(device)) };
	if (!devices && brief->device != BDF_NONE &&
	    (brief->state != STATE_UNKNOWN || brief->kind == EVENT_CARD_MISSING))
		ret[count++] = (struct awaited_card){ brief->device };
	for (int at = 0; at < count; at++)
		if (ret[at].device == brief->device)
			STR_SET(ret[at].serial, brief->serial);
	return count;
}

struct incident_brief brief_of_json(const json_t *record, struct awaited_card ret_cards[CARDS_MAX])
{
	const json_t *card = json_object_get(record, "card");
	struct incident_brief brief = {
		.id = (uint64_t)field_integer(record, "id"),
		.cause = (uint64_t)field_integer(record, "cause"),
		.wall_ms = MAX(field_wall_ms(record), 0),
		.kind = event_kind_of_name(json_text(record, "kind")),
		.priority = priority_of_name(json_text(record, "priority")),
		.state = MIN(state_of_name(json_text(record, "state")), STATE_UNKNOWN),
		.over = field_is_true(record, "over"),
		.device = field_device(record),
		.proven = field_is_true(record, "proven"),
	};

	STR_SET(brief.blame, json_text(record, "blame"));
	STR_SET(brief.slot, json_text(card, "slot"));
	STR_SET(brief.serial, json_text(json_object_get(card, "versions"), "serial"));
	brief.card_count = cards_of(record, &brief, ret_cards);
	return brief;
}

json_t *brief_json(const struct incident_brief *brief)
{
	json_t *object = json_object(), *card;

	json_put_number(object, "id", (int64_t)brief->id);
	json_put_text(object, "time", format_rfc3339(brief->wall_ms).text);
	if (brief->kind < EVENT_KIND_COUNT)
		json_put_text(object, "kind", event_kind_name(brief->kind));
	if (brief->cause)
		json_put_number(object, "cause", (int64_t)brief->cause);
	if (brief->device != BDF_NONE)
		json_put_text(object, "device", format_bdf(brief->device).text);
	if (brief->state != STATE_UNKNOWN)
		json_put_text(object, "state", state_name(brief->state));
	json_put_text(object, "priority", priority_name(brief->priority));
	json_put_text(object, "blame", brief->blame);
	json_object_set_new(object, "proven", json_boolean(brief->proven));
	if (!brief->serial[0] && !brief->slot[0])
		return object;
	card = json_pack("{sss{}}", "device", json_text(object, "device"), "versions");
	json_put_text(card, "slot", brief->slot);
	json_put_text(json_object_get(card, "versions"), "serial", brief->serial);
	json_object_set_new(object, "card", card);
	return object;
}

json_t *ack_json(const struct ack *ack)
{
	json_t *object = json_object();

	json_put_text(object, "time", format_rfc3339(ack->wall_ms).text);
	json_put_number(object, "uid", ack->uid);
	json_put_text(object, "user", ack->user);
	json_put_text(object, "sudo_user", ack->sudo_user);
	json_put_text(object, "reason", ack->reason);
	return object;
}

void resolution_mark(json_t *incident, const struct resolution *resolution)
{
	json_t *out = json_array();

	json_object_set_new(incident, "open",
			    json_boolean(resolution && resolution_is_open(resolution)));
	for (int i = 0; resolution && i < resolution->out_count; i++)
		json_array_append_new(out, json_string(format_bdf(resolution->out[i].device).text));
	if (json_array_size(out) > 0)
		json_object_set(incident, "cards_out", out);
	json_decref(out);
	if (!resolution)
		return;
	if (resolution_is_open(resolution))
		json_put_text(incident, "awaits", awaits_name(resolution->awaits));
	else
		json_object_set_new(incident, "closed",
				    json_pack("{ssss}", "how", closing_name(resolution->closing),
					      "time", format_rfc3339(resolution->closed_ms).text));
	if (resolution->ack.wall_ms)
		json_object_set_new(incident, "ack", ack_json(&resolution->ack));
}

json_t *unresolved_json(const struct resolutions *all)
{
	json_t *counts = json_object(), *list = json_array();
	int total = 0;

	for (enum priority priority = PRIORITY_CRITICAL; priority <= PRIORITY_NOTICE; priority++) {
		int before = total;

		for (int i = all->count; i-- > 0;) {
			const struct resolution *each = &all->items[i];

			if (resolution_is_open(each) &&
			    MIN(each->incident.priority, PRIORITY_NOTICE) == priority &&
			    ++total <= OPEN_LISTED)
				json_array_append_new(list, brief_json(&each->incident));
		}
		json_put_number(counts, priority_name(priority), total - before);
	}
	return json_pack("{sisoso}", "count", total, "by_priority", counts, "incidents", list);
}
