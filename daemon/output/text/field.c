// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/field.h"

#include <math.h>
#include <time.h>

#include "base/clock.h"

struct phrase phrase_of(const char *format, ...)
{
	struct phrase phrase;

	FORMAT_ARGUMENTS(phrase.text, format);
	return phrase;
}

void phrase_add(struct phrase *phrase, const char *format, ...)
{
	struct phrase item;

	FORMAT_ARGUMENTS(item.text, format);
	if (item.text[0])
		STR_ADD(phrase->text, "%s%s", phrase->text[0] ? _(", ") : "", item.text);
}

void phrase_add_field(struct phrase *phrase, const char *format, const json_t *object,
		      const char *key)
{
	struct strbuf number = format_field(object, key);
	const char *value = number.text[0] ? number.text : json_text(object, key);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (*value)
		phrase_add(phrase, format, value);
#pragma GCC diagnostic pop
}

struct strbuf field_keyword(const json_t *object, const char *key)
{
	return format_keyword(json_text(object, key));
}

struct phrase list_phrase(const json_t *list)
{
	struct phrase phrase = { "" };

	for (size_t i = 0; i < json_array_size(list); i++)
		phrase_add(&phrase, "%s", json_string_value(json_array_get(list, i)) ?: "");
	return phrase;
}

static double amount_of(const json_t *value)
{
	return json_is_number(value) ? json_number_value(value) : NAN;
}

double field_amount(const json_t *object, const char *key)
{
	return amount_of(json_object_get(object, key));
}

long long field_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

bool field_is_true(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

struct strbuf format_field(const json_t *object, const char *key)
{
	struct strbuf word = { "" };

	if (json_is_integer(json_object_get(object, key)))
		STR_ADD(word.text, "%lld", field_integer(object, key));
	return word;
}

bool field_is(const json_t *object, const char *key, const char *text)
{
	return str_equal(json_text(object, key), text);
}

bdf_t field_device(const json_t *object)
{
	return bdf_parse(json_text(object, "device"));
}

int64_t field_wall_ms(const json_t *object)
{
	int64_t wall_ms;

	return rfc3339_parse(json_text(object, "time"), &wall_ms) < 0 ? TIME_UNKNOWN : wall_ms;
}

struct strbuf format_time(const json_t *object, const char *format)
{
	struct strbuf word = { "" };
	int64_t wall_ms = field_wall_ms(object);
	time_t seconds = wall_ms / SECOND_MS;
	struct tm parts;

	if (wall_ms == TIME_UNKNOWN)
		return word;
	tzset();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (!localtime_r(&seconds, &parts) ||
	    !strftime(word.text, sizeof(word.text), format, &parts))
		word.text[0] = '\0';
#pragma GCC diagnostic pop
	return word;
}

int64_t field_age_ms(const json_t *object)
{
	int64_t wall_ms = field_wall_ms(object);

	return wall_ms == TIME_UNKNOWN ? 0 : MAX(clock_wall_ms() - wall_ms, 0);
}

struct strbuf format_cpu(const json_t *object)
{
	struct strbuf word = { "" };

	if (json_object_get(object, "cpu"))
		STR_ADD(word.text, "CPU %s", format_field(object, "cpu").text);
	else
		STR_SET(word.text, _("a CPU"));
	return word;
}

struct strbuf format_number_of(size_t count, const char *of_one, const char *of_others)
{
	struct strbuf word = { "" };

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	STR_ADD(word.text, count == 1 ? of_one : of_others, count);
#pragma GCC diagnostic pop
	return word;
}

struct strbuf format_memory(const json_t *readings)
{
	double used = field_amount(readings, "memory_used");
	long long total = field_integer(readings, "memory_total");

	if (used >= 0 && total > 0)
		return format_bytes_of((uint64_t)field_integer(readings, "memory_used"),
				       (uint64_t)total);
	return format_unit(UNIT_BYTES, used);
}

struct phrase probe_trouble(const json_t *probe)
{
	bool stuck = field_is(probe, "state", "stuck");
	const char *error = json_text(probe, "error");
	struct phrase trouble = { "" };

	if (!stuck && !field_is(probe, "state", "failed"))
		return trouble;
	STR_ADD(trouble.text, stuck ? _("the %s reader is stuck") : _("the %s reader failed"),
		json_text(probe, "name"));
	if (*error)
		STR_ADD(trouble.text, _(": %s"), error);
	return trouble;
}

enum style state_style(enum aw_state state)
{
	if (state == AW_STATE_OK)
		return STYLE_GOOD;
	return state == AW_STATE_FAILED || state == AW_STATE_LOST ? STYLE_BAD : STYLE_WARNING;
}

enum style priority_style(const json_t *incident)
{
	enum priority priority = priority_of_name(json_text(incident, "priority"));

	if (field_is_true(incident, "over") || priority > PRIORITY_WARNING ||
	    (json_object_get(incident, "closed") && !json_object_get(incident, "cards_out")))
		return STYLE_PLAIN;
	return priority == PRIORITY_WARNING ? STYLE_WARNING : STYLE_BAD;
}

bool is_only_suspected(const json_t *incident)
{
	return json_is_false(json_object_get(incident, "proven")) &&
	       !field_is(incident, "blame", "unknown");
}

const struct chart *series_chart(struct series_chart *room, const json_t *series, enum unit unit,
				 double limit)
{
	const json_t *values = json_object_get(series, "values");
	size_t count = MIN(json_array_size(values), SERIES_POINTS);
	long long step = MIN(MAX(field_integer(series, "step"), 1), INT32_MAX);

	for (size_t i = 0; i < count; i++)
		room->values[i] =
			amount_of(json_array_get(values, json_array_size(values) - count + i));
	room->chart = (struct chart){
		"", unit, room->values, (int)count, step * SECOND_MS, isnan(limit) ? 0 : limit, ""
	};
	return &room->chart;
}
