// SPDX-License-Identifier: GPL-2.0-only
/* One card in full: what vendors ask first, and its last minutes. */
#include <math.h>

#include "output/text/field.h"
#include "output/text/text.h"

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
	if (!isnan(watts))
		phrase_add(&readings, "%s", format_unit(UNIT_WATTS, watts).text);
	if (readings.text[0])
		add_fact(table, _("Readings"), readings.text);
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
	if (field_integer(link, "width_max") > 0)
		phrase_add(&lanes, _("x%lld of x%lld, %g of %g GT/s"), field_integer(link, "width"),
			   field_integer(link, "width_max"), field_amount(link, "speed"),
			   field_amount(link, "speed_max"));
	else if (link)
		phrase_add(&lanes, _("x%lld, %g GT/s"), field_integer(link, "width"),
			   field_amount(link, "speed"));
	phrase_add_field(&lanes, _("at port %s"), link, "port");
	add_fact(table, _("Link"), lanes.text);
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
