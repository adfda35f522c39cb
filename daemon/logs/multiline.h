/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds events whose further lines may still come, and sends them when they are whole. */
#pragma once
#include "logs/signature.h"

#define REPORTS_MAX 32

/* Starts zeroed, but for sink and data. */
struct reports {
	event_sink *sink;
	void *data;
	int count;
	struct finding *open[REPORTS_MAX]; /* the one read last comes last */
};

/* Counts the line, and sends the reports that have waited too long. */
void reports_expire(struct reports *reports, const struct line *line);

/*
 * Offers the line to the open reports. If none takes it, what was found in it (or NULL) is sent, or
 * opens a report. Either way its notes are taken over.
 */
void reports_read(struct reports *reports, const struct line *line, struct finding *found);

/* Whether a flush has anything to do. */
bool reports_are_waiting(const struct reports *reports);
void reports_flush(struct reports *reports);
/* Sends nothing. */
void reports_clear(struct reports *reports);
