/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds events whose further lines may still come, and sends them when they are whole. */
#pragma once
#include "logs/signature.h"

#define REPORTS_MAX 32

/* Starts zeroed, but for sink and data. */
struct multiline {
	event_sink *sink;
	void *data;
	int count;
	struct finding *open[REPORTS_MAX]; /* the one read last comes last */
};

/* Counts the line, and sends the reports that have waited too long. */
void multiline_expire(struct multiline *reports, const struct line *line);

/*
 * Offers the line to the open reports. If none takes it, what was found in it (or NULL) is sent, or
 * opens a report. Either way its notes are taken over.
 */
void multiline_read(struct multiline *reports, const struct line *line, struct finding *found);

/* Whether a flush has anything to do. */
bool multiline_is_waiting(const struct multiline *reports);
void multiline_flush(struct multiline *reports);
/* Sends nothing. */
void multiline_clear(struct multiline *reports);
