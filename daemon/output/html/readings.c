// SPDX-License-Identifier: GPL-2.0-only
/* The series that an incident or a post-mortem stores, as charts. */
#include <math.h>

#include "output/html/stored.h"

#define HOLDERS_CHARTED 8

struct charted_quantity {
	const char *key, *title, *unit;
	double scale;
	const char *limit_key, *limit_title; /* or NULL */
};

static const struct charted_quantity card_quantities[] = {
	{ "memory_used", _("Device memory"), "GiB", GIB, "memory_total", _("capacity") },
	{ "temperature", _("Temperature"), "\u00b0C", 1, "temperature_limit", _("limit") },
	{ "power", _("Power"), "W", 1, "power_limit", _("limit") },
	{ "utilisation", _("Utilisation"), "%", 1 },
	{ "aer_correctable", _("Correctable errors"), "", 1 },
};

static const json_t *series_of(const json_t *owner, const char *key)
{
	return json_object_get(json_object_get(owner, "past"), key);
}

/* In an incident, a card's series ends with its newest reading, on whichever chip that was. */
static int64_t end_of(const struct stored_readings *readings, const json_t *owner, const char *key)
{
	double age = field_amount(json_object_get(owner, "ages"), key);
	const json_t *chip;
	size_t i;

	json_array_foreach(json_object_get(owner, "chips"), i, chip)
		age = fmin(age, field_amount(json_object_get(chip, "ages"), key));
	if (readings->of_postmortem || !(age > 0))
		return readings->time_ms;
	return readings->time_ms - (int64_t)fmin(age, INT32_MAX) * SECOND_MS;
}

static void add_series(struct html_charts *charts, const char *name, const json_t *series,
		       int64_t end_ms, double scale)
{
	struct series_chart room;
	const struct chart *chart = series_chart(&room, series, UNIT_COUNT, 0);

	html_series(charts, name, chart->step_ms);
	for (int i = 0; i < chart->count; i++)
		html_point(charts, end_ms - (chart->count - 1 - i) * chart->step_ms,
			   chart->values[i] / scale);
}

static void add_quantity(struct html_charts *charts, const struct stored_readings *readings,
			 const json_t *owner, const char *name,
			 const struct charted_quantity *quantity)
{
	add_series(charts, name, series_of(owner, quantity->key),
		   end_of(readings, owner, quantity->key), quantity->scale);
	if (quantity->limit_key && series_of(owner, quantity->key))
		html_limit(charts, quantity->limit_title,
			   field_amount(owner, quantity->limit_key) / quantity->scale);
}

static void add_holders(struct html_charts *charts, const struct stored_readings *readings)
{
	const json_t *holder;
	int count = 0;
	size_t i;

	html_chart(charts, _("Device memory of each holder"), "GiB");
	json_array_foreach(readings->holders, i, holder) {
		const json_t *past = json_object_get(holder, "past");
		struct phrase name = { "" };

		/* A post-mortem does not store when the series of an earlier holder ends. */
		if (!past || (readings->of_postmortem && field_is_true(holder, "exited")) ||
		    count++ >= HOLDERS_CHARTED)
			continue;
		phrase_add_field(&name, "%s", holder, "comm");
		phrase_add_field(&name, "pid %s", holder, "pid");
		if (json_array_size(readings->cards) > 1)
			phrase_add_field(&name, "%s", holder, "device");
		add_series(charts, name.text, past, readings->time_ms, GIB);
	}
}

static void add_charts(struct html_charts *charts, const struct stored_readings *readings,
		       const json_t *owner, const char *name,
		       const struct charted_quantity *quantities)
{
	for (; quantities->key; quantities++) {
		html_chart(charts, quantities->title, quantities->unit);
		add_quantity(charts, readings, owner, name, quantities);
	}
}

static void add_host(struct html_charts *charts, const struct stored_readings *readings)
{
	const struct charted_quantity of_bmc[] = {
		{ "fan_speed", _("Mean speed of the fans"),
		  field_is(readings->bmc, "fan_unit", "percent") ? "%" : "rpm", 1 },
		{ "inlet_temperature", _("Inlet temperature"), "\u00b0C", 1 },
		{ "power", _("Host power"), "W", 1 },
		{ NULL },
	};
	static const struct charted_quantity of_kernel[] = {
		{ "memory_used", _("Host memory"), "GiB", GIB, "memory_total", _("capacity") },
		{ "load", _("Load"), "", 1 },
		{ NULL },
	};

	add_charts(charts, readings, readings->bmc, "BMC", of_bmc);
	add_charts(charts, readings, readings->host, json_text(readings->host, "name"), of_kernel);
}

static int64_t start_with(int64_t start_ms, const json_t *series, int64_t end_ms)
{
	struct series_chart room;
	const struct chart *chart = series_chart(&room, series, UNIT_COUNT, 0);

	return chart->count ? MIN(start_ms, end_ms - (chart->count - 1) * chart->step_ms)
			    : start_ms;
}

static int64_t start_with_all(int64_t start_ms, const struct stored_readings *readings,
			      const json_t *owner)
{
	const json_t *series;
	const char *key;

	json_object_foreach(json_object_get(owner, "past"), key, series)
		start_ms = start_with(start_ms, series, end_of(readings, owner, key));
	return start_ms;
}

int64_t readings_start_ms(const struct stored_readings *readings)
{
	int64_t start_ms = INT64_MAX;
	const json_t *each;
	size_t i;

	if (readings->time_ms == TIME_UNKNOWN)
		return TIME_UNKNOWN;
	start_ms = start_with_all(start_ms, readings, readings->host);
	start_ms = start_with_all(start_ms, readings, readings->bmc);
	json_array_foreach(readings->cards, i, each)
		start_ms = start_with_all(start_ms, readings, each);
	json_array_foreach(readings->holders, i, each)
		start_ms = start_with(start_ms, json_object_get(each, "past"), readings->time_ms);
	return start_ms == INT64_MAX ? TIME_UNKNOWN : start_ms;
}

struct html_charts *readings_charts(const struct stored_readings *readings, int64_t until_ms)
{
	int64_t start_ms = readings_start_ms(readings);
	int64_t from_ms = start_ms == TIME_UNKNOWN ? until_ms : start_ms;
	/* With a margin, in which the lines are seen to end. */
	struct html_charts *charts = html_charts_new(from_ms, until_ms + (until_ms - from_ms) / 30,
						     /* utc= */ readings->of_postmortem);
	const json_t *card;
	size_t i;

	if (start_ms == TIME_UNKNOWN)
		return charts;
	for (const struct charted_quantity *quantity = card_quantities;
	     quantity < card_quantities + ARRAY_SIZE(card_quantities); quantity++) {
		html_chart(charts, quantity->title, quantity->unit);
		/* Even a card with no such series takes its turn, and so keeps its colour. */
		json_array_foreach(readings->cards, i, card)
			if (i < CARDS_MAX)
				add_quantity(charts, readings, card, json_text(card, "device"),
					     quantity);
		if (quantity == card_quantities)
			add_holders(charts, readings);
	}
	add_host(charts, readings);
	return charts;
}
