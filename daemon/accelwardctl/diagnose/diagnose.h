/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of diagnose: read each log, put their events on one timeline, and correlate them. */
#pragma once
#include <jansson.h>

#include "accelwardctl/diagnose/repeats.h"
#include "logs/logs.h"

/* "-" is standard input. Returns 0, or EXIT_ERROR when it has said why the log was not read whole.
 */
int input_read(const char *path, struct parser *parser);

/* The path, or "standard input". */
const char *input_name(const char *path);

struct log_file {
	const char *path;
	bool year_guessed; /* these two as in struct parser_totals */
	int64_t dated_ms;
	bool place_guessed; /* set here: it has no dates, so it was made to end with the others */
};

/* Sets each episode's at_ms, and sorts them by it. */
void timeline_make(struct repeats *repeats, struct log_file *files, int file_count);

/* Adds "events", "incidents" and "notes". The episodes must be in the order of the timeline. */
void answer_fill(json_t *answer, struct repeats *repeats);
