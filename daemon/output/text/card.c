// SPDX-License-Identifier: GPL-2.0-only
/* One card in full: what vendors ask first, and its last minutes. */
#include "output/text/field.h"
#include "output/text/text.h"

static void add_fact(struct table *table, const char *name, const char *text)
{
	table_add(table, STYLE_DIM, "%s", name);
	table_add_text(table, *text ? text : "unknown");
}

static void add_card(struct table *table, const json_t *card)
{
	static const char *const asked[][2] = {
		{ "serial", "serial " },
		{ "driver", "driver " },
		{ "firmware", "firmware " },
		{ "toolkit", "toolkit " },
	};
	const json_t *link = json_object_get(card, "link");
	struct phrase place = { "" }, lanes = { "" }, versions = { "" };

	phrase_add(&place, "%s %s", json_text(card, "model"), json_text(card, "device"));
	phrase_add(&place, "%s", list_phrase(json_object_get(card, "names")).text);
	phrase_add_field(&place, "slot ", card, "slot");
	phrase_add_field(&place, "bound to ", card, "driver");
	add_fact(table, "Card", place.text);
	add_fact(table, "Memory", format_memory(card).text);
	if (field_integer(link, "width_max") > 0)
		phrase_add(&lanes, "x%lld of x%lld, %g of %g GT/s", field_integer(link, "width"),
			   field_integer(link, "width_max"), field_amount(link, "speed"),
			   field_amount(link, "speed_max"));
	else if (link)
		phrase_add(&lanes, "x%lld, %g GT/s", field_integer(link, "width"),
			   field_amount(link, "speed"));
	phrase_add_field(&lanes, "at port ", link, "port");
	add_fact(table, "Link", lanes.text);
	for (size_t i = 0; i < ARRAY_SIZE(asked); i++) {
		const char *text = json_text(json_object_get(card, "versions"), asked[i][0]);

		phrase_add(&versions, "%s%s", asked[i][1], *text ? text : "unknown");
	}
	add_fact(table, "Versions", versions.text);
}

void card_facts_print(FILE *out, const json_t *card, const json_t *host)
{
	static const struct column columns[] = { { NULL }, { NULL, COLUMN_WRAP } };
	static const char *const fields[][2] = {
		{ "name", "" },		 { "product", "" },   { "machine", "" },
		{ "kernel", "kernel " }, { "bios", "BIOS " }, { "accelward", "accelward " },
	};
	struct table table = TABLE(columns);
	struct phrase facts = { "" };

	if (card)
		add_card(&table, card);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		phrase_add_field(&facts, fields[i][1], host, fields[i][0]);
	if (host)
		add_fact(&table, "Host", facts.text);
	table_flush(&table, out, 2);
}

void card_charts_print(FILE *out, const json_t *card, const char *title, const char *end)
{
	static const struct {
		const char *key, *limit, *title;
		enum unit unit;
	} charts[] = {
		{ "memory_used", "memory_total", "Device memory", UNIT_BYTES },
		{ "temperature", "temperature_limit", "Temperature", UNIT_CELSIUS },
		{ "power", "power_limit", "Power", UNIT_WATTS },
		{ "utilisation", "", "Utilisation", UNIT_PERCENT },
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
