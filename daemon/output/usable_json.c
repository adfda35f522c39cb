// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"

#include "config/config.h"
#include "vendor/traits.h"

static void put_id(json_t *object, const char *key, int id)
{
	if (id >= 0)
		json_put_number(object, key, id);
}

static void put_flag(json_t *object, const char *key, bool flag)
{
	if (flag)
		json_object_set_new(object, key, json_true());
}

static json_t *chip_json(const struct usable_chip *chip)
{
	json_t *object = json_object(), *nodes = json_array(), *jobs = json_array();

	json_put_text(object, "device", format_bdf(chip->device).text);
	json_put_number(object, "chip", chip->chip);
	json_put_text(object, "vendor", vendor_traits(chip->vendor)->name);
	json_put_text(object, "model", chip->model);
	json_put_text(object, "serial", chip->serial);
	json_put_text(object, "name", chip->name);
	json_put_text(object, "usable", usable_name(chip->usable));
	json_put_text(object, "why", outage_name(chip->outage));
	json_put_text(object, "reason", chip->reason);
	if (chip->incident)
		json_put_number(object, "incident", (int64_t)chip->incident);
	put_flag(object, "returning", chip->returning);
	put_flag(object, "degraded", chip->degraded);
	put_id(object, "physical_id", chip->physical_id);
	put_id(object, "index", chip->index);
	json_put_text(object, "uuid", chip->uuid);
	for (int i = 0; i < CHIP_NODES_MAX && chip->nodes[i][0]; i++)
		json_array_append_new(nodes, json_string(chip->nodes[i]));
	json_object_set_new(object, "nodes", nodes);
	for (int i = 0; i < chip->job_count; i++) {
		json_t *job = json_pack("{si}", "pid", (int)chip->jobs[i].pid);

		json_put_text(job, "container", chip->jobs[i].container);
		json_array_append_new(jobs, job);
	}
	json_object_set_new(object, "jobs", jobs);
	return object;
}

json_t *usable_json(const struct usable_list *list)
{
	json_t *chips = json_array();

	for (int i = 0; i < list->count; i++)
		json_array_append_new(chips, chip_json(&list->chips[i]));
	return json_pack("{sisbssso}", "format", USABLE_FORMAT, "current", list->current, "mode",
			 mode_name(list->mode), "chips", chips);
}

static int id_of(const json_t *object, const char *key)
{
	const json_t *id = json_object_get(object, key);
	json_int_t value = json_is_integer(id) ? json_integer_value(id) : -1;

	return value >= 0 && value <= INT32_MAX ? (int)value : -1;
}

static void take_text(char *to, size_t size, const char *text)
{
	str_copy(to, size, text ?: "");
	str_clean(to);
}

#define TAKE_TEXT(array, text) take_text(array, sizeof(array), text)

static bool chip_of_json(const json_t *object, struct usable_chip *chip)
{
	const json_t *nodes = json_object_get(object, "nodes");
	const json_t *jobs = json_object_get(object, "jobs");

	*chip = (struct usable_chip){
		.device = bdf_parse(json_text(object, "device")),
		.chip = id_of(object, "chip"),
		.vendor = vendor_of_name(json_text(object, "vendor")),
		.usable = usable_of_name(json_text(object, "usable")),
		.outage = outage_of_name(json_text(object, "why")),
		.incident =
			(uint64_t)MAX(json_integer_value(json_object_get(object, "incident")), 0),
		.returning = json_is_true(json_object_get(object, "returning")),
		.degraded = json_is_true(json_object_get(object, "degraded")),
		.physical_id = id_of(object, "physical_id"),
		.index = id_of(object, "index"),
		.job_count = (int)MIN(json_array_size(jobs), CHIP_JOBS_MAX),
	};
	TAKE_TEXT(chip->model, json_text(object, "model"));
	TAKE_TEXT(chip->serial, json_text(object, "serial"));
	TAKE_TEXT(chip->name, json_text(object, "name"));
	TAKE_TEXT(chip->uuid, json_text(object, "uuid"));
	STR_SET(chip->reason, json_text(object, "reason"));
	message_clean(chip->reason);
	for (size_t i = 0; i < CHIP_NODES_MAX; i++)
		TAKE_TEXT(chip->nodes[i], json_string_value(json_array_get(nodes, i)));
	for (int i = 0; i < chip->job_count; i++) {
		const json_t *job = json_array_get(jobs, (size_t)i);

		chip->jobs[i].pid = id_of(job, "pid");
		TAKE_TEXT(chip->jobs[i].container, json_text(job, "container"));
	}
	return chip->device != BDF_NONE && chip->chip >= 0 && chip->chip < CHIPS_MAX &&
	       chip->vendor != AW_VENDOR_UNKNOWN;
}

int usable_of_json(const json_t *object, struct usable_list *ret)
{
	json_int_t format = json_integer_value(json_object_get(object, "format"));
	const json_t *chips = json_object_get(object, "chips");
	size_t count = json_array_size(chips);

	ret->current = false;
	ret->count = 0;
	ret->mode = str_equal(json_text(object, "mode"), mode_name(AW_MODE_CONTAIN))
			    ? AW_MODE_CONTAIN
			    : AW_MODE_OBSERVE;
	if (format != USABLE_FORMAT)
		return format > USABLE_FORMAT ? -EPROTO : -EBADMSG;
	if (!json_is_array(chips) || count > USABLE_CHIPS_MAX)
		return -EBADMSG;
	for (size_t i = 0; i < count; i++)
		if (!chip_of_json(json_array_get(chips, i), &ret->chips[i]))
			return -EBADMSG;
	ret->count = (int)count;
	return 0;
}
