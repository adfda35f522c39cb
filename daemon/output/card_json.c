// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"

#include "base/json.h"
#include "model/series.h"
#include "vendor/traits.h"

/* A holder's series is thinned: there can be hundreds of them in each snapshot. */
#define HOLDER_STRIDE 3
#define SLOWED_STANDS_MS (2 * MINUTE_MS)

static const struct {
	const char *name;
	bool thousandths;
} metrics[METRIC_COUNT] = {
	[METRIC_MEMORY_USED] = { "memory_used" },
	[METRIC_MEMORY_TOTAL] = { "memory_total" },
	[METRIC_TEMPERATURE] = { "temperature", true },
	[METRIC_TEMPERATURE_LIMIT] = { "temperature_limit", true },
	[METRIC_POWER] = { "power", true },
	[METRIC_POWER_LIMIT] = { "power_limit", true },
	[METRIC_UTILISATION] = { "utilisation" },
	[METRIC_ECC_CORRECTED] = { "ecc_corrected" },
	[METRIC_ECC_UNCORRECTED] = { "ecc_uncorrected" },
	[METRIC_HEALTH] = { "health" },
	[METRIC_FREQUENCY] = { "frequency" },
	[METRIC_FREQUENCY_MAX] = { "frequency_max" },
	[METRIC_THROTTLED] = { "throttled" },
	[METRIC_LINK_ERRORS] = { "link_errors" },
	[METRIC_MCU_CODE] = { "mcu_code" },
};

static json_t *value_json(enum metric metric, int64_t value)
{
	return metrics[metric].thousandths ? json_real((double)value / 1000) : json_integer(value);
}

static json_t *series_json(const struct series *series, enum metric metric, int stride)
{
	json_t *values = json_array();

	for (int i = (series->count - 1) % stride; i < series->count; i += stride) {
		int32_t point = series_at(series, i);

		json_array_append_new(
			values, point == SERIES_GAP
					? json_null()
					: value_json(metric, point * metric_series_unit(metric)));
	}
	return json_pack("{siso}", "step", stride * SERIES_STEP_MS / 1000, "values", values);
}

static void put_readings(json_t *object, const struct reading readings[METRIC_COUNT],
			 int64_t now_ms)
{
	json_t *ages = json_object();

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (!readings[metric].known)
			continue;
		json_object_set_new(object, metrics[metric].name,
				    value_json(metric, readings[metric].value));
		json_put_number(ages, metrics[metric].name,
				MAX(now_ms - readings[metric].time_ms, 0) / SECOND_MS);
	}
	json_object_set_new(object, "ages", ages);
}

static void put_measurements(json_t *object, const struct card *card, int64_t now_ms)
{
	struct reading readings[METRIC_COUNT];
	json_t *past = json_object();

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		readings[metric] = card_reading(card, metric);
	put_readings(object, readings, now_ms);
	if (readings[METRIC_LINK_ERRORS].known)
		json_put_number(object, "link_errors_recent",
				card_link_errors_since(card, now_ms - SERIES_SPAN_MS));
	for (enum metric metric = 0; metric < METRIC_TRENDS; metric++) {
		struct series series;

		card_series(card, metric, &series);
		if (series.count > 0)
			json_object_set_new(past, metrics[metric].name,
					    series_json(&series, metric, 1));
	}
	json_object_set_new(object, "past", past);
}

static void put_chips(json_t *object, const struct card *card, int64_t now_ms)
{
	json_t *chips = json_array(), *names = json_array();

	for (int i = 0; i < card->place.chip_count; i++) {
		json_t *chip = json_pack("{sisb}", "chip", i, "lost", card->chips[i].lost);

		json_put_text(chip, "name", card->chips[i].ids.name);
		if (card->place.vendor == AW_VENDOR_ASCEND && card->chips[i].ids.logged >= 0)
			json_put_number(chip, "physical_id", card->chips[i].ids.logged);
		json_array_append(names, json_object_get(chip, "name"));
		put_readings(chip, card->chips[i].readings, now_ms);
		if (chip_is_slowed_by_heat(&card->chips[i]) &&
		    now_ms - card->chips[i].readings[METRIC_UTILISATION].time_ms <=
			    SLOWED_STANDS_MS)
			json_object_set_new(chip, "slowed_by_heat", json_true());
		json_array_append_new(chips, chip);
	}
	json_object_set_new(object, "names", names);
	json_object_set_new(object, "chips", chips);
}

static void put_link(json_t *object, const struct card *card)
{
	const struct link *link = &card->link;
	json_t *path = json_array(), *hop;

	for (int i = 0; i < card->place.path_length; i++)
		json_array_append_new(path, json_string(format_bdf(card->place.path[i]).text));
	json_object_set_new(object, "path", path);
	if (link->width == 0)
		return;
	hop = json_pack("{sssi}", "port", format_bdf(link->port).text, "width", link->width);
	if (link->width_max > 0)
		json_put_number(hop, "width_max", link->width_max);
	if (link->speed > 0)
		json_object_set_new(hop, "speed", json_real(link->speed / 10.0));
	if (link->speed_max > 0)
		json_object_set_new(hop, "speed_max", json_real(link->speed_max / 10.0));
	json_object_set_new(object, "link", hop);
}

static void put_repair(json_t *object, const struct repair *repair)
{
	json_t *state;

	if (repair->resets > 0)
		json_put_number(object, "resets", repair->resets);
	if (repair->step == STEP_NONE)
		return;
	state = json_pack("{ss}", "step", step_name(repair->step));
	json_put_text(state, "needs", need_name(repair->need));
	json_put_text(state, "why", repair->why);
	json_object_set_new(object, "recovery", state);
}

static json_t *versions_json(const struct card_versions *versions)
{
	json_t *object = json_object();

	json_put_text(object, "serial", versions->serial);
	json_put_text(object, "driver", versions->driver);
	json_put_text(object, "firmware", versions->firmware);
	json_put_text(object, "toolkit", versions->toolkit);
	return object;
}

static json_t *counters_json(const struct card_counters *counters)
{
	json_t *object = json_object();

	json_put_number(object, "aer_correctable", (int64_t)counters->aer_correctable);
	json_put_number(object, "aer_nonfatal", (int64_t)counters->aer_nonfatal);
	json_put_number(object, "aer_fatal", (int64_t)counters->aer_fatal);
	json_put_number(object, "iommu_faults", (int64_t)counters->iommu_faults);
	return object;
}

static void put_reason(json_t *object, const struct card *card)
{
	uint64_t incident =
		card->state != AW_STATE_OK ? card->incident : card->operator_fence.incident;
	char reason[sizeof(card->reason)] = "";

	if (card->state != AW_STATE_OK)
		STR_SET(reason, card->reason);
	else if (card->operator_fence.on)
		operator_fence_phrase(card, reason, sizeof(reason));
	json_put_text(object, "reason", reason);
	if (incident > 0)
		json_put_number(object, "incident", (int64_t)incident);
}

static void put_fence(json_t *object, const struct card *card)
{
	const struct operator_fence *own = &card->operator_fence;
	json_t *fence;

	json_put_text(object, "fence_remark", fence_remark(card->fence));
	if (!own->on)
		return;
	fence = json_object();
	json_put_text(fence, "reason", own->reason);
	json_put_number(fence, "incident", (int64_t)own->incident);
	json_object_set_new(object, "operator_fence", fence);
}

json_t *card_json(const struct card *card, int64_t now_ms)
{
	json_t *object = json_object();

	json_put_text(object, "device", format_bdf(card->place.device).text);
	json_put_text(object, "vendor", vendor_traits(card->place.vendor)->name);
	json_put_text(object, "model", card->place.model);
	json_put_text(object, "slot", card->place.slot);
	json_put_text(object, "driver", card->place.driver);
	json_put_text(object, "state", state_name(card->state));
	json_object_set_new(object, "fenced", json_boolean(card->fenced));
	json_object_set_new(object, "present", json_boolean(card->present));
	if (card_is_assigned(card))
		json_object_set_new(object, "assigned", json_true());
	put_reason(object, card);
	put_fence(object, card);
	put_repair(object, &card->repair);
	json_object_set_new(object, "versions", versions_json(&card->versions));
	json_object_set_new(object, "counters", counters_json(&card->counters));
	put_measurements(object, card, now_ms);
	put_link(object, card);
	put_chips(object, card, now_ms);
	return object;
}

json_t *process_json(pid_t pid, const struct identity *identity)
{
	json_t *object = json_object();

	json_put_number(object, "pid", pid);
	json_put_text(object, "comm", identity->comm);
	if (!identity->known)
		return object;
	if (identity->container_pid > 0)
		json_put_number(object, "container_pid", identity->container_pid);
	json_put_number(object, "uid", identity->uid);
	json_put_text(object, "user", identity->user);
	json_put_text(object, "unit", identity->unit);
	json_put_text(object, "container", identity->container);
	json_put_text(object, "container_name", identity->container_name);
	json_put_text(object, "image", identity->image);
	json_put_text(object, "pod", identity->pod);
	json_put_text(object, "namespace", identity->pod_namespace);
	json_put_text(object, "job", identity->job);
	json_put_text(object, "model", identity->model);
	json_put_text(object, "job_id", identity_job(pid, identity).text);
	return object;
}

json_t *holder_json(const struct holder *holder)
{
	const struct holding *holding = &holder->holding;
	json_t *object = process_json(holder->pid, &holder->identity);

	if (holding->device != BDF_NONE) {
		json_put_text(object, "device", format_bdf(holding->device).text);
		json_put_number(object, "chip", holding->chip);
		json_put_number(object, "memory", (int64_t)holding->bytes);
		json_put_number(object, "memory_peak", (int64_t)holding->peak);
		json_put_text(object, "trend",
			      direction_name(memory_trend(&holding->past).direction));
	}
	if (holding->past.count > 0)
		json_object_set_new(object, "past",
				    series_json(&holding->past, METRIC_MEMORY_USED, HOLDER_STRIDE));
	if (holder->exited)
		json_object_set_new(object, "exited", json_true());
	return object;
}
