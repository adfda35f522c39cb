/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes records to the disk through a helper. What waits meanwhile goes in the next write. */
#pragma once
#include "recorder/record_codec.h"

int recorder_writer_start(void);

/* Stamps a record with this boot, this run and the time. */
struct record recorder_record(enum record_type type);
/* What is written of this run. Its watchdog_s and aer_blind are the caller's to fill. */
const struct run_record *recorder_run(void);

/* Queues a record as it is, and has the queue written. */
void recorder_add(const struct record *record);
void recorder_write(void);
/* Runs the loop until all is on the disk, for a few seconds at most. */
void recorder_flush(void);

struct recorder_totals {
	uint64_t bytes, writes, dropped;
	int error; /* of the last write; -ETIMEDOUT if the current one is overdue */
};

struct recorder_totals recorder_totals(void);
