// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "output/text/chart.h"
#include "output/text/field.h"
#include "output/text/table.h"
#include "output/text/text.h"
#include "recorder/postmortem/postmortem.h"

#define SPARK_WIDTH 30

void factor_row_add(struct table *table, const char *title, const json_t *factor)
{
	static const enum style styles[] = { STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };
	enum factor_answer answer = answer_of_name(json_text(factor, "answer"));

	table_add_text(table, title);
	table_add(table, styles[answer], "%s", answer_title(answer));
	table_add_text(table, json_text(factor, "reason"));
}

void postmortem_factors_print(FILE *out, const json_t *factors)
{
	static const struct column columns[] = { { NULL }, { NULL }, { NULL, COLUMN_WRAP } };
	struct table table = TABLE(columns);

	heading_print(out, _("Was it involved?"));
	for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
		factor_row_add(&table, factor_title(factor),
			       json_object_get(factors, factor_name(factor)));
	table_flush(&table, out, 2);
}

void postmortem_witnesses_print(FILE *out, const json_t *witnesses)
{
	static const struct column columns[] = { { NULL }, { NULL, COLUMN_WRAP } };
	struct table table = TABLE(columns);
	json_t *witness;
	size_t i;

	if (json_array_size(witnesses) > 0)
		heading_print(out, _("Witnesses"));
	json_array_foreach(witnesses, i, witness) {
		const char *finding = json_text(witness, "finding");
		bool silent = str_equal(finding, finding_name(FINDING_ABSENT)) ||
			      str_equal(finding, finding_name(FINDING_NOTHING));

		table_add_text(&table, format_keyword(json_text(witness, "witness")).text);
		table_add(&table, silent ? STYLE_DIM : STYLE_PLAIN, "%s",
			  json_text(witness, "text"));
	}
	table_flush(&table, out, 2);
}

static void print_timeline(FILE *out, const json_t *timeline)
{
	static const struct column columns[] = {
		{ NULL }, { NULL, COLUMN_RIGHT }, { NULL, COLUMN_OPTIONAL }, { NULL, COLUMN_WRAP }
	};
	struct table table = TABLE(columns);
	json_t *moment;
	size_t i;

	heading_print(out, _("Timeline (UTC)"));
	json_array_foreach(timeline, i, moment) {
		const char *clock = strchr(json_text(moment, "time"), 'T');

		table_add(&table, STYLE_DIM, "%.8s", clock ? clock + 1 : "");
		table_add(&table, STYLE_PLAIN, _("%lld s"),
			  llround(json_real_value(json_object_get(moment, "offset"))));
		table_add_text(&table, json_text(moment, "device"));
		table_add_text(&table, json_text(moment, "text"));
	}
	table_flush(&table, out, 2);
}

/* Adds a row with a chart of one line, if there is such a series. */
static void add_spark(struct table *table, const json_t *owner, const char *key, const char *title,
		      enum unit unit, const char *limit)
{
	const json_t *series = json_object_get(json_object_get(owner, "past"), key);
	struct series_chart room;
	const struct chart *chart = series_chart(&room, series, unit, field_amount(owner, limit));
	double first = NAN, last = NAN;

	for (int i = 0; i < chart->count; i++) {
		first = isnan(first) ? chart->values[i] : first;
		last = isnan(chart->values[i]) ? last : chart->values[i];
	}
	if (isnan(last))
		return;
	table_add_text(table, title);
	table_add_text(table, format_unit(unit, first).text);
	table_add_text(table, chart_spark(chart, SPARK_WIDTH).text);
	table_add_text(table, format_unit(unit, last).text);
}

static const struct column spark_columns[] = {
	{ NULL }, { NULL, COLUMN_RIGHT }, { NULL }, { NULL }
};

static void print_card(FILE *out, const json_t *card, const char *span)
{
	struct table table = TABLE(spark_columns);
	char title[160] = "";

	STR_ADD(title, _("%s %s (%s), the last %s"), json_text(card, "model"),
		json_text(card, "device"), format_keyword(json_text(card, "state")).text, span);
	heading_print(out, title);
	add_spark(&table, card, "memory_used", _("Memory"), UNIT_BYTES, "memory_total");
	add_spark(&table, card, "temperature", _("Temperature"), UNIT_CELSIUS, "");
	add_spark(&table, card, "power", _("Power"), UNIT_WATTS, "power_limit");
	add_spark(&table, card, "utilisation", _("Utilisation"), UNIT_PERCENT, "");
	add_spark(&table, card, "aer_correctable", _("Correctable errors"), UNIT_COUNT, "");
	if (table.cell_count == 0)
		paragraph_print(out, "  ", STYLE_DIM, _("No readings."));
	table_flush(&table, out, 2);
	if (json_array_size(json_object_get(card, "holders")) > 0) {
		(void)fputc('\n', out);
		holders_print(out, json_object_get(card, "holders"), HOLDERS_SPARK, 2);
	}
}

static void print_charts(FILE *out, const json_t *postmortem)
{
	const json_t *host = json_object_get(postmortem, "host");
	const json_t *bmc = json_object_get(postmortem, "bmc");
	const json_t *load =
		json_object_get(json_object_get(json_object_get(host, "past"), "load"), "values");
	struct table table = TABLE(spark_columns);
	struct strbuf span =
		format_duration((int64_t)MAX(json_array_size(load), 1) * SERIES_STEP_MS);
	char title[200] = "";
	json_t *card;
	size_t i;

	json_array_foreach(json_object_get(postmortem, "cards"), i, card)
		print_card(out, card, span.text);
	add_spark(&table, host, "memory_used", _("Host memory"), UNIT_BYTES, "memory_total");
	add_spark(&table, host, "load", _("Load"), UNIT_COUNT, "");
	add_spark(&table, bmc, "inlet_temperature", _("Inlet"), UNIT_CELSIUS, "");
	if (field_is(bmc, "fan_unit", "percent"))
		add_spark(&table, bmc, "fan_speed", _("Fans"), UNIT_PERCENT, "");
	else
		add_spark(&table, bmc, "fan_speed", _("Fans, rpm"), UNIT_COUNT, "");
	add_spark(&table, bmc, "power", _("Host power"), UNIT_WATTS, "");
	STR_ADD(title, _("Host %s, the last %s"), json_text(host, "name"), span.text);
	if (table.cell_count > 0)
		heading_print(out, title);
	table_flush(&table, out, 2);
}

void postmortem_print(FILE *out, const json_t *postmortem)
{
	const json_t *advice = json_object_get(postmortem, "advice");
	json_t *line;
	size_t i;

	paragraph_print(out, "", STYLE_BOLD, "%s", json_text(postmortem, "summary"));
	if (json_object_get(postmortem, "factors"))
		postmortem_factors_print(out, json_object_get(postmortem, "factors"));
	if (json_array_size(advice) > 0)
		heading_print(out, _("What to do"));
	json_array_foreach(advice, i, line)
		paragraph_print(out, "  - ", STYLE_PLAIN, "%s", json_string_value(line));
	card_pasts_print(out, json_object_get(postmortem, "card_records"));
	postmortem_witnesses_print(out, json_object_get(postmortem, "witnesses"));
	print_timeline(out, json_object_get(postmortem, "timeline"));
	print_charts(out, postmortem);
}
