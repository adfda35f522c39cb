/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the events of logs in bounded memory, by counting repeats. */
#pragma once
#include "model/event.h"

#define REPEATS_MAX 2048

/* An event and its repeats, with no long pause between them. */
struct episode {
	struct event event; /* the first, with the count of all */
	struct notes notes;
	int file;
	int64_t span_ms;      /* from the first to the last */
	int64_t at_ms;	      /* on the timeline of all files */
	struct episode *next; /* with the same hash; the newest comes first */
};

/* Starts zeroed, but for gap_ms. */
struct repeats {
	int64_t gap_ms;
	int file;	       /* being read */
	const char *file_name; /* NULL if there is only one */
	uint64_t left_out;     /* events that were counted, but found no room */
	size_t note_bytes;
	size_t count;
	struct episode *episodes[REPEATS_MAX];
	struct episode *by_signature[1024];
};

/* An event_sink, for a struct repeats. */
void repeats_add(void *data, const struct event *event);
void repeats_clear(struct repeats *repeats);
