/* SPDX-License-Identifier: GPL-2.0-only */
/* The flight recorder's file: a ring of records, with no header or index to lose. All of it blocks.
 */
#pragma once
#include "recorder/record_codec.h"

#define RECORDER_PATH "/var/lib/accelward/recorder"

struct recorder {
	int fd;
	int64_t size, head;
	uint64_t sequence; /* of the last record */
};

/* Creates or resizes the ring, and finds where it left off. */
int recorder_open(struct recorder *recorder, const char *path, int64_t size);
/* Numbers the encoded records in place. They are on the disk on return. */
int recorder_append(struct recorder *recorder, uint8_t *bytes, size_t size);

void recorder_close(struct recorder *recorder);

/* One run of the daemon. */
struct recorded_run {
	uint64_t boot;
	uint32_t run;
	uint64_t sequence; /* of its last record ... */
	int64_t time_ms, wall_ms;
	bool stopped;
	bool reviewed; /* a later run has reported its end */
};

/* Every whole record of a file, in the order written. */
struct ring_copy {
	struct record_batch batch;
	size_t count;
	struct ring_entry {
		uint64_t sequence;
		size_t offset, size;
	} * entries;
	size_t unreadable; /* whole, but of a later version */
	size_t run_count;
	struct recorded_run *runs; /* oldest first */
};

/* Reads to the end, from a pipe too, and past bad sectors. Free it even after an error. */
int ring_read(int fd, struct ring_copy *ret);
void ring_free(struct ring_copy *ring);

/* Passes on the last span_ms up to the end of a run, within its boot, and the addenda on it. */
void ring_replay(const struct ring_copy *ring, const struct recorded_run *run, int64_t span_ms,
		 record_sink *sink, void *data);
void ring_each(const struct ring_copy *ring, record_sink *sink, void *data);

/*
 * For a run that is starting: the last run of the boot before, else one of this boot that did not
 * stop, unless its end has been reported. NULL when there is none.
 */
const struct recorded_run *ring_unreviewed(const struct ring_copy *ring, uint64_t boot,
					   uint32_t run);
