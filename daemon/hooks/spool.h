/* SPDX-License-Identifier: GPL-2.0-only */
/* The alerts that hooks have yet to take: a bounded queue, and its form as a file. */
#pragma once

#include "base/file.h"
#include "base/str.h"
#include "model/incident.h"

#define HOOK_SPOOL_RUN RUN_FOLDER "/hooks.jsonl"
#define HOOK_SPOOL_DISK STATE_FOLDER "/hooks.jsonl"

#define HOOKS_MAX 16
#define HOOK_SPOOL_ALERTS 100
#define HOOK_SPOOL_BYTES MIB

/* What one hook has yet to take. */
struct pending_run {
	char *hook;
	int tries;
	int unfinished;	  /* runs in a row whose end the daemon did not live to see */
	int64_t tried_ms; /* not stored */
};

struct spooled {
	uint64_t serial;   /* not stored */
	struct strbuf key; /* a newer alert with the same key takes its place */
	uint64_t incident;
	bdf_t device;
	enum priority priority;
	int64_t since_ms; /* monotonic; a restart carries on from the wait so far */
	bool addressed;	  /* the folder has been listed, and each hook is down for a run */
	int64_t left_out; /* alerts that were dropped, which this one tells of */
	int pending_count;
	struct pending_run pending_runs[HOOKS_MAX];
	struct spooled *next;
	char text[]; /* a JSON object */
};

/* Starts zeroed. */
struct hook_spool {
	struct spooled *first; /* the oldest */
	uint64_t serials, dropped;
};

/* Past the bounds the oldest of the least severe is dropped, which may be this one. The most severe
 * counts it. */
void hook_spool_add(struct hook_spool *spool, const struct spooled *head, const char *text);
void hook_spool_remove(struct hook_spool *spool, struct spooled *alert);

struct pending_run *pending_run_add(struct spooled *alert, const char *hook);
struct pending_run *pending_run_find(struct spooled *alert, const char *hook);
void pending_run_remove(struct spooled *alert, struct pending_run *pending);

/* JSON Lines, for the caller to free. */
char *hook_spool_text(const struct hook_spool *spool, int64_t now_ms);
/* Returns how many lines are damaged or from a later release, or a negative errno value. */
int hook_spool_load(struct hook_spool *spool, const char *path, int64_t now_ms);
