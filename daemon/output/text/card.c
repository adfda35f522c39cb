// SPDX-License-Identifier: GPL-2.0-only
/* One card in full: what vendors ask first, and its last minutes. */
#include <math.h>

#include "model/fault_codes/mcu.h"
#include "output/text/field.h"
#include "output/text/text.h"
#include "vendor/traits.h"

static void add_fact(struct table *table, const char *name, const char *text)
{
	table_add(table, STYLE_DIM, "%s", name);
	table_add_text(table, *text ? text : _("unknown"));
}

static void add_readings(struct table *table, const json_t *card)
{
	double celsius = field_amount(card, "temperature"), watts = field_amount(card, "power");
	struct phrase readings = { "" };

	if (!isnan(celsius))
		phrase_add(&readings, "%s", format_unit(UNIT_CELSIUS, celsius).text);
	if (json_object_get(card, "temperature_limit"))
		phrase_add(&readings, _("limit %s"),
			   format_unit(UNIT_CELSIUS, field_amount(card, "temperature_limit")).text);
	if (!isnan(watts))
		phrase_add(&readings, "%s", format_unit(UNIT_WATTS, watts).text);
	if (readings.text[0])
		add_fact(table, _("Readings"), readings.text);
}

struct phrase chip_clock_phrase(const json_t *chip)
{
	struct phrase clock = { "" };

	if (json_object_get(chip, "frequency") && json_object_get(chip, "frequency_max"))
		phrase_add(&clock, _("%lld of %lld MHz"), field_integer(chip, "frequency"),
			   field_integer(chip, "frequency_max"));
	else if (json_object_get(chip, "frequency"))
		phrase_add(&clock, "%lld MHz", field_integer(chip, "frequency"));
	if (field_is_true(chip, "slowed_by_heat") || field_integer(chip, "throttled"))
		phrase_add(&clock, _("slowed by heat"));
	return clock;
}

static void add_clocks(struct table *table, const json_t *chips)
{
	struct phrase clocks = { "" };
	const json_t *chip;
	size_t i;

	json_array_foreach(chips, i, chip) {
		struct phrase clock = chip_clock_phrase(chip);

		if (json_array_size(chips) == 1)
			clocks = clock;
		else if (clock.text[0])
			STR_ADD(clocks.text, "%s" _("chip %zu: %s"), clocks.text[0] ? _("; ") : "",
				i, clock.text);
	}
	add_fact(table, _("Clock"), clocks.text);
}

/* Only an Ascend card counts its link's errors and has an MCU. */
static void add_own_reports(struct table *table, const json_t *card)
{
	long long code = field_integer(card, "mcu_code");
	struct phrase errors = { "" };

	if (json_object_get(card, "link_errors"))
		errors = phrase_of(_("%lld by the card's own count, %lld in the last five minutes"),
				   field_integer(card, "link_errors"),
				   field_integer(card, "link_errors_recent"));
	add_fact(table, _("Link errors"), errors.text);
	if (code > 0)
		add_fact(table, "MCU", mcu_code_event((uint32_t)code).meaning);
	else
		add_fact(table, "MCU", json_object_get(card, "mcu_code") ? _("no fault code") : "");
}

static const char *version_of(const json_t *card, const char *key)
{
	const char *text = json_text(json_object_get(card, "versions"), key);

	return *text ? text : _("unknown");
}

static void add_card(struct table *table, const json_t *card)
{
	const json_t *link = json_object_get(card, "link");
	struct phrase place = { "" }, lanes = { "" };

	phrase_add(&place, "%s %s", json_text(card, "model"), json_text(card, "device"));
	phrase_add(&place, "%s", list_phrase(json_object_get(card, "names")).text);
	phrase_add_field(&place, _("slot %s"), card, "slot");
	phrase_add_field(&place, _("bound to %s"), card, "driver");
	add_fact(table, _("Card"), place.text);
	add_fact(table, _("Memory"), format_memory(card).text);
	add_readings(table, card);
	add_clocks(table, json_object_get(card, "chips"));
	if (field_integer(link, "width_max") > 0)
		phrase_add(&lanes, _("x%lld of x%lld, %g of %g GT/s"), field_integer(link, "width"),
			   field_integer(link, "width_max"), field_amount(link, "speed"),
			   field_amount(link, "speed_max"));
	else if (link)
		phrase_add(&lanes, _("x%lld, %g GT/s"), field_integer(link, "width"),
			   field_amount(link, "speed"));
	phrase_add_field(&lanes, _("at port %s"), link, "port");
	add_fact(table, _("Link"), lanes.text);
	if (field_is(card, "vendor", vendor_traits(AW_VENDOR_ASCEND)->name))
		add_own_reports(table, card);
	add_fact(table, _("Versions"),
		 phrase_of(_("serial %s, driver %s, firmware %s, toolkit %s"),
			   version_of(card, "serial"), version_of(card, "driver"),
			   version_of(card, "firmware"), version_of(card, "toolkit"))
			 .text);
}

void card_facts_print(FILE *out, const json_t *card, const json_t *host)
{
	static const struct column columns[] = { { NULL }, { NULL, COLUMN_WRAP } };
	static const char *const fields[][2] = {
		{ "name", "%s" },      { "product", "%s" },
		{ "machine", "%s" },   { "kernel", _("kernel %s") },
		{ "bios", "BIOS %s" }, { "accelward", "accelward %s" },
	};
	struct table table = TABLE(columns);
	struct phrase facts = { "" };

	if (card)
		add_card(&table, card);
	card_record_add_fact(&table, card);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		phrase_add_field(&facts, fields[i][1], host, fields[i][0]);
	if (host)
		add_fact(&table, _("Host"), facts.text);
	table_flush(&table, out, 2);
}

void card_charts_print(FILE *out, const json_t *card, const char *title, const char *end)
{
	static const struct {
		const char *key, *limit, *title;
		enum unit unit;
	} charts[] = {
		{ "memory_used", "memory_total", _("Device memory"), UNIT_BYTES },
		{ "temperature", "temperature_limit", _("Temperature"), UNIT_CELSIUS },
		{ "power", "power_limit", _("Power"), UNIT_WATTS },
		{ "utilisation", "", _("Utilisation"), UNIT_PERCENT },
	};
	const json_t *past = json_object_get(card, "past");

	if (json_object_size(past) > 0)
		heading_print(out, title);
	for (size_t i = 0; i < ARRAY_SIZE(charts); i++) {
		struct series_chart room;

		series_chart(&room, json_object_get(past, charts[i].key), charts[i].unit,
			     field_amount(card, charts[i].limit));
		room.chart.title = charts[i].title;
		room.chart.end = end;
		chart_print(out, &room.chart);
	}
}
