/* SPDX-License-Identifier: GPL-2.0-only */
/* The flight recorder, the post-mortem that is made from it, and the quarantine. */
#pragma once

#include "recorder/postmortem/postmortem.h"
#include "recorder/quarantine/quarantine.h"
#include "recorder/record.h"
#include "recorder/record_codec.h"
#include "recorder/ring.h"

extern const struct part recorder_part, postmortem_part, quarantine_part;

/* For an event that the parts do not get, such as an operator's doing. */
void recorder_take_event(const struct event *event);
/* Whether the last boot has been looked into, and alerted if it was not clean. */
bool postmortem_is_over(void);

/* vitals.c: the host's own readings, from files of /proc that never block. */
/* All but idle and lag_ms. */
struct host_record host_vitals(void);

/* The boot id as the journal spells it, the host's name and its kernel. Returns record.boot. */
uint64_t host_identify(struct run_record *ret);

/* writer.c: takes records to the disk through a helper. What waits meanwhile goes in the next
 * write. */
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
