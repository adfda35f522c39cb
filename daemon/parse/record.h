/* SPDX-License-Identifier: GPL-2.0-only */
/* Logs that wrap each message in a record: Docker's and the journal's JSON, and journal exports. */
#pragma once
#include "parse/line.h"

/* What the fields of a record tell of its message. */
struct record {
	int64_t wall_ms, uptime_ms;
	enum author author;
	char stream[16];
};

/* A record that is spread over lines starts with one of these. Ends with NULL. */
extern const char *const record_wake_words[];

struct record record_new(void);

/*
 * Reads a line of JSON, or one field of a record. Returns the message, decoded in place, which may
 * be of several lines. That is the line itself if it is no record, and NULL if it is another field.
 */
char *record_read(struct record *record, char *text, size_t *length);
