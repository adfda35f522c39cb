// SPDX-License-Identifier: GPL-2.0-only
#include "model/bmc.h"

/* As for an entry of the BMC's event log. */
#define NEW_FAILURE_MS MINUTE_MS

static const char *const state_names[] = {
	NULL, "absent", "ok", "warning", "input_lost", "failed"
};

const char *supply_state_name(enum supply_state state)
{
	return state_names[state];
}

enum supply_state supply_state_of_name(const char *name)
{
	enum supply_state state = SUPPLY_FAILED;

	while (state > SUPPLY_UNKNOWN && !str_equal(state_names[state], name))
		state--;
	return state;
}

bool bmc_is_fresh(const struct bmc *bmc, int64_t now_ms)
{
	return bmc->known && now_ms - bmc->time_ms <= BMC_LIFETIME_MS;
}

static bool was_working(const struct bmc *bmc, int index, const char *name)
{
	const struct supply *supply = &bmc->readings.supplies[index];

	return index < bmc->readings.supply_count && str_equal(supply->name, name) &&
	       (supply->state == SUPPLY_OK || supply->state == SUPPLY_WARNING);
}

/* A reading stands until the next, which is minutes later on a host at rest. */
static void add_point(struct series *series, int64_t time_ms, int value)
{
	if (value == BMC_UNKNOWN)
		return;
	if (time_ms - series->last_step * SERIES_STEP_MS <= BMC_LIFETIME_MS)
		series_hold(series, time_ms);
	series_add(series, time_ms, value);
}

void bmc_take(struct bmc *bmc, const struct bmc_readings *readings, int64_t time_ms)
{
	bool any = false;

	for (int i = 0; i < readings->supply_count; i++) {
		if (!supply_has_failed(readings->supplies[i].state))
			continue;
		any = true;
		if (bmc_is_fresh(bmc, time_ms) && was_working(bmc, i, readings->supplies[i].name)) {
			bmc->saw_failure = true;
			bmc->failure_ms = time_ms;
		}
	}
	bmc->saw_failure = bmc->saw_failure && any;
	bmc->known = true;
	bmc->time_ms = time_ms;
	bmc->readings = *readings;
	add_point(&bmc->inlet, time_ms, readings->inlet);
	add_point(&bmc->power, time_ms, readings->power);
	add_point(&bmc->fan_speed, time_ms, fans_mean(&readings->fans).speed);
}

bool bmc_has_new_failure(const struct bmc *bmc, int64_t now_ms)
{
	return bmc->saw_failure && now_ms - bmc->failure_ms <= NEW_FAILURE_MS;
}

#define ADD(phrase, separator, ...)                                                \
	do {                                                                       \
		STR_ADD((phrase).text, "%s", (phrase).text[0] ? (separator) : ""); \
		STR_ADD((phrase).text, __VA_ARGS__);                               \
	} while (0)

struct bmc_phrase bmc_readings_phrase(const struct bmc_readings *readings)
{
	struct fan mean = fans_mean(&readings->fans);
	struct bmc_phrase phrase = { "" };
	int working = 0;

	for (int i = 0; i < readings->supply_count; i++)
		working += readings->supplies[i].state == SUPPLY_OK;
	if (readings->inlet != BMC_UNKNOWN)
		ADD(phrase, _(", "), _("inlet %d °C"), readings->inlet);
	if (mean.speed != BMC_UNKNOWN)
		ADD(phrase, _(", "), _("fans at %s"), format_fan_speed(mean).text);
	if (readings->power != BMC_UNKNOWN)
		ADD(phrase, _(", "), _("host power %d W"), readings->power);
	if (working > 0)
		ADD(phrase, _(", "), working > 1 ? _("%d supplies ok") : _("%d supply ok"),
		    working);
	return phrase;
}

struct bmc_phrase failed_supplies_phrase(const struct bmc_readings *readings)
{
	struct bmc_phrase phrase = { "" };

	for (int i = 0; i < readings->supply_count; i++)
		if (supply_has_failed(readings->supplies[i].state))
			ADD(phrase, _("; "),
			    readings->supplies[i].state == SUPPLY_FAILED
				    ? _("supply \"%s\" has failed")
				    : _("supply \"%s\" has lost its input"),
			    readings->supplies[i].name);
	return phrase;
}

struct bmc_phrase failed_fans_phrase(const struct fans *fans)
{
	struct bmc_phrase phrase = { "" };
	const char *first = NULL;
	int count = 0;

	for (int i = 0; i < fans->count; i++)
		if (fans->at[i].failed && count++ == 0)
			first = fans->at[i].name;
	if (count == 1)
		STR_ADD(phrase.text, _("fan \"%s\" has failed"), first);
	else if (count > 1)
		STR_ADD(phrase.text, _("fan \"%s\" and %d more have failed"), first, count - 1);
	return phrase;
}
