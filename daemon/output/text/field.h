/* SPDX-License-Identifier: GPL-2.0-only */
/* Fields of the JSON in docs/reference/json.md, as people read them. Any field may be missing. */
#pragma once
#include "output/json.h"
#include "output/text/chart.h"
#include "output/text/terminal.h"

/* A sentence or so, returned by value. Its text lives to the end of the full expression. */
struct phrase {
	char text[768];
};

struct phrase phrase_of(const char *format, ...) PRINTF(1, 2);
/* Adds an item to a list separated by commas. */
void phrase_add(struct phrase *phrase, const char *format, ...) PRINTF(2, 3);
/* Adds the member, a text or an integer, if it is there. The format has one %s for it. */
void phrase_add_field(struct phrase *phrase, const char *format, const json_t *object,
		      const char *key);
/* The strings of an array. */
struct phrase list_phrase(const json_t *list);

/* NAN, 0, false and empty for a member that is not there. */
double field_amount(const json_t *object, const char *key);
long long field_integer(const json_t *object, const char *key);
bool field_is_true(const json_t *object, const char *key);
struct strbuf format_field(const json_t *object, const char *key);  /* an integer */
struct strbuf field_keyword(const json_t *object, const char *key); /* a state, a blame */
bool field_is(const json_t *object, const char *key, const char *text);
bdf_t field_device(const json_t *object); /* or BDF_NONE */

/* The member "time", or TIME_UNKNOWN. */
int64_t field_wall_ms(const json_t *object);
/* The same in local time. Empty if there is none. */
struct strbuf format_time(const json_t *object, const char *format);
/* How long ago "time" was, or 0. */
int64_t field_age_ms(const json_t *object);

/* "CPU 3", or "a CPU" with no such member. */
struct strbuf format_cpu(const json_t *object);
/* "1 card", "2 cards". Each format has one %zu. */
struct strbuf format_number_of(size_t count, const char *of_one, const char *of_others);
/* "17.9 of 21.0 GiB", of a card or a chip. */
struct strbuf format_memory(const json_t *readings);

/* card.c: "600 of 1080 MHz, slowed by heat", or empty. */
struct phrase chip_clock_phrase(const json_t *chip);

/* "the dcmi reader is stuck", or empty for a probe that works. */
struct phrase probe_trouble(const json_t *probe);

enum style state_style(enum aw_state state);
enum style priority_style(const json_t *incident);
/* It has a blame, and no proof of it. */
bool is_only_suspected(const json_t *incident);

/* A chart with the values of a series. With no series, it has none. */
struct series_chart {
	struct chart chart;
	double values[SERIES_POINTS];
};

const struct chart *series_chart(struct series_chart *room, const json_t *series, enum unit unit,
				 double limit);
