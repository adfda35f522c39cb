/* SPDX-License-Identifier: GPL-2.0-only */
/* Dates as logs write them. */
#pragma once
#include "base/macro.h"

/* A field that the text did not give is 0. */
struct date {
	int year, month, day;
	int64_t clock_ms; /* since midnight */
	bool has_zone;
	int64_t zone_ms; /* ahead of UTC */
};

/*
 * Reads a date in digits from the start: ISO 8601 and its looser kin, CANN's, ipmitool's, and
 * vLLM's "05-12 08:30:02". Returns what follows, or NULL.
 */
const char *date_scan(const char *text, struct date *ret);

/* Reads words in any language, then a clock and perhaps a year: "Qua Out 15 04:27:13 2025". */
const char *date_scan_words(const char *text, struct date *ret);

/* Reads "123.456789" as milliseconds. */
const char *seconds_scan(const char *text, int64_t *ret_ms);

/* Since 1970, as if the date were in UTC. */
int64_t date_ms(const struct date *date);

/* The last year in which the date is no more than a day after latest_ms. */
int date_guess_year(const struct date *date, int64_t latest_ms);
