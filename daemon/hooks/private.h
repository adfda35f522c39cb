/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that serve hooks ask of each other. */
#pragma once

#include "hooks/exec.h"
#include "hooks/hooks.h"
#include "hooks/spool.h"

/* hook_queue.c: takes in alerts, finds out which hooks there are, and keeps the spool safe. */
extern struct hook_spool hook_queue;
/* Removes the alerts that every hook has taken, and saves the rest. */
void hook_queue_changed(void);
/* Whether some hook has yet to finish its first run on this incident. */
bool hook_queue_awaits_first_run(uint64_t incident);
/* Why the folder cannot be listed, or 0. */
int hook_queue_error(void);

/* hook_runs.c: runs each hook on what it has yet to take, now and again after a failure. */
void hook_runs_start(void);
/* Gives running hooks a moment to end, and starts no more. */
void hook_runs_stop(void);

/* drill.c: hears what became of an incident. result is "done", "failed" or "skipped". */
void drill_note(uint64_t incident, const char *hook, const char *result, const char *detail);
