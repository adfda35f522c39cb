/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses one log, piece by piece. A log has a parser only while a piece has left something open. */
#pragma once

#include "model/event.h"

#define FINDINGS_MAX 32

struct log_text {
	const char *bytes;
	size_t size;
	bool after_gap; /* it does not follow on the piece before */
	bool skipped;	/* because there was too much */
};

/* What one log held. Repeats are counted. */
struct job_events {
	size_t count;
	struct event events[FINDINGS_MAX];
	struct notes notes[FINDINGS_MAX];
};

/* Starts zeroed, and must not move. */
struct log_scan {
	struct parser *parser;
	uint64_t lines_aged;	     /* how many it had read at the last log_scan_age() */
	struct job_events *findings; /* not yet sent; or NULL */
};

void log_scan_feed(struct log_scan *scan, struct log_text text);
/* Whether a report is half read. */
bool log_scan_is_waiting(const struct log_scan *scan);
/* Ends the reports that were open at the last call already, or all if the log has fallen silent. */
void log_scan_age(struct log_scan *scan, bool is_silent);
/* Ends all reports, and an unfinished line. */
void log_scan_flush(struct log_scan *scan);

void log_scan_keep(struct log_scan *scan, const struct event *event);
void log_scan_drop_findings(struct log_scan *scan);
void log_scan_clear(struct log_scan *scan);

/* For a text that stands alone. */
void log_text_parse(struct log_text text, event_sink *sink, void *data);
