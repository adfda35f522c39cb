// SPDX-License-Identifier: GPL-2.0-only
#include "output/decode.h"

static const char *unit_of(const struct fan *fan)
{
	return fan->percent ? "percent" : "rpm";
}

static json_t *fans_json(const struct fans *fans)
{
	json_t *list = json_array();

	for (int i = 0; i < fans->count; i++) {
		const struct fan *fan = &fans->at[i];
		json_t *object;

		if (fan->speed == BMC_UNKNOWN)
			continue;
		object = json_object();
		json_put_text(object, "name", fan->name);
		json_put_number(object, "speed", fan->speed);
		if (fan->speed_max > 0)
			json_put_number(object, "speed_max", fan->speed_max);
		json_put_text(object, "unit", unit_of(fan));
		json_object_set_new(object, "failed", json_boolean(fan->failed));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *supplies_json(const struct bmc_readings *readings)
{
	json_t *list = json_array();

	for (int i = 0; i < readings->supply_count; i++) {
		const struct supply *supply = &readings->supplies[i];
		json_t *object;

		if (supply->state == SUPPLY_UNKNOWN)
			continue;
		object = json_object();
		json_put_text(object, "name", supply->name);
		json_put_text(object, "state", supply_state_name(supply->state));
		json_object_set_new(object, "failed",
				    json_boolean(supply_has_failed(supply->state)));
		json_array_append_new(list, object);
	}
	return list;
}

json_t *bmc_json(const struct bmc *bmc, int64_t now_ms)
{
	const struct bmc_readings *readings = &bmc->readings;
	struct fan mean = fans_mean(&readings->fans);
	json_t *object = json_object();

	json_put_number(object, "age", MAX(now_ms - bmc->time_ms, 0) / SECOND_MS);
	if (readings->inlet != BMC_UNKNOWN)
		json_put_number(object, "inlet_temperature", readings->inlet);
	if (readings->power != BMC_UNKNOWN)
		json_put_number(object, "power", readings->power);
	if (mean.speed != BMC_UNKNOWN) {
		json_put_number(object, "fan_speed", mean.speed);
		json_put_text(object, "fan_unit", unit_of(&mean));
	}
	json_object_set_new(object, "fans", fans_json(&readings->fans));
	json_object_set_new(object, "supplies", supplies_json(readings));
	return object;
}

static void put_series(json_t *past, const char *key, struct series series, int64_t now_ms)
{
	json_t *values;

	if (series.count == 0)
		return;
	if (series.last_step < now_ms / SERIES_STEP_MS)
		series_add(&series, now_ms, SERIES_GAP);
	values = json_array();
	for (int i = 0; i < series.count; i++)
		json_array_append_new(values, series_at(&series, i) == SERIES_GAP
						      ? json_null()
						      : json_integer(series_at(&series, i)));
	json_object_set_new(past, key,
			    json_pack("{siso}", "step", SERIES_STEP_MS / 1000, "values", values));
}

json_t *bmc_json_with_past(const struct bmc *bmc, int64_t now_ms)
{
	json_t *object = bmc_json(bmc, now_ms), *past = json_object();

	put_series(past, "inlet_temperature", bmc->inlet, now_ms);
	put_series(past, "power", bmc->power, now_ms);
	put_series(past, "fan_speed", bmc->fan_speed, now_ms);
	json_object_set_new(object, "past", past);
	return object;
}

static int number_at(const json_t *object, const char *key)
{
	double value = field_amount(object, key);

	return value > BMC_UNKNOWN && value <= INT32_MAX ? (int)value : BMC_UNKNOWN;
}

struct bmc_readings bmc_decode(const json_t *json)
{
	const json_t *fans = json_object_get(json, "fans");
	const json_t *supplies = json_object_get(json, "supplies");
	struct bmc_readings readings = {
		.inlet = number_at(json, "inlet_temperature"),
		.power = number_at(json, "power"),
		.fans.count = (int)MIN(json_array_size(fans), BMC_FANS_MAX),
		.supply_count = (int)MIN(json_array_size(supplies), BMC_SUPPLIES_MAX),
	};

	for (int i = 0; i < readings.fans.count; i++) {
		const json_t *from = json_array_get(fans, (size_t)i);
		struct fan *fan = &readings.fans.at[i];

		STR_SET(fan->name, json_text(from, "name"));
		fan->percent = field_is(from, "unit", "percent");
		fan->failed = field_is_true(from, "failed");
		fan->speed = number_at(from, "speed");
		fan->speed_max = MAX(number_at(from, "speed_max"), 0);
	}
	for (int i = 0; i < readings.supply_count; i++) {
		const json_t *from = json_array_get(supplies, (size_t)i);

		STR_SET(readings.supplies[i].name, json_text(from, "name"));
		readings.supplies[i].state = supply_state_of_name(json_text(from, "state"));
	}
	return readings;
}
