/* SPDX-License-Identifier: GPL-2.0-only */
/* The page of an incident, and what a post-mortem's page shares with it. */
#pragma once

#include "output/html/html.h"
#include "output/text/field.h"

/* readings.c. Any member of the JSON may be missing. */
struct stored_readings {
	const json_t *cards, *holders; /* arrays */
	const json_t *host, *bmc;
	int64_t time_ms;    /* of the incident, or of the last record; or TIME_UNKNOWN */
	bool of_postmortem; /* whose series all end at that time, and whose times are in UTC */
};

/* When the oldest series starts, or TIME_UNKNOWN if there is none. */
int64_t readings_start_ms(const struct stored_readings *readings);
/* A chart for each quantity, from then on. The caller adds its marks, and flushes them. */
struct html_charts *readings_charts(const struct stored_readings *readings, int64_t until_ms);

/* incident.c */
/* Opens the verdict's box with the summary, whose first sentence is the headline. */
void html_summary(FILE *out, enum style tone, const json_t *incident);
/* Begins the page and fills it, for the caller to end. NULL when out of memory. */
FILE *incident_page(const json_t *incident);
