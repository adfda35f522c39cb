/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that serve hooks ask of each other. */
#pragma once

#include <jansson.h>

#include "base/file.h"
#include "base/macro.h"
#include "base/str.h"
#include "hooks/hooks.h"
#include "model/incident.h"

/* exec.c: finds and runs an operator's hooks. Both can block, so they are for helpers. */
#define HOOK_NAME_MAX 256

/* Calls back with each file that is meant as a hook, in order. No folder is no error. */
int hook_list(const char *folder, void (*each)(const char *name, bool executable));

/* Where no process can start: this one becomes the hook. Nobody learns its outcome. */
void hook_run_in_place(const struct hook_job *job) __attribute__((noreturn));

/* input.c: what a hook is given. docs/write-a-hook.md lists the fields and the variables. */
/* What is known when the alert is raised. card is the one that has its address now, or NULL. */
json_t *hook_alert_json(const json_t *incident, const struct card *card, const char *mode);

/* What is known only when a hook is run. */
struct delivery {
	int attempt;
	int64_t waited_ms;
	int64_t since_last_run_ms; /* of this hook, at least */
	int64_t left_out;	   /* other alerts, which the full spool has dropped */
	char state_now[16];	   /* of the card, or empty */
};

void hook_add_delivery(json_t *alert, const struct delivery *delivery);

/* Numbers, addresses and our own words only: never text that a job chose. */
struct hook_environment {
	char *list[16];
	char texts[16][96];
};

void hook_environment_fill(struct hook_environment *ret, const json_t *alert);

/* spool.c: the alerts that hooks have yet to take: a bounded queue, and its form as a file. */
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

/* hook_queue.c: takes in alerts, finds out which hooks there are, and keeps the spool safe. */
extern struct hook_spool hook_queue;
/* Queues an update. It takes the place of no alert, and it is saved at once. */
void hook_queue_follow_up(const json_t *record);
/* Whether it is an update that must wait until the hook has taken the incident's alert. */
bool hook_queue_holds_back(const struct spooled *update, const char *hook);
/* Removes the alerts that every hook has taken, and saves the rest. */
void hook_queue_changed(void);
/* Whether some hook has yet to finish its first run on this incident. */
bool hook_queue_awaits_first_run(uint64_t incident);
/* Why the folder cannot be listed, or 0. */
int hook_queue_error(void);

/* hook_runs.c: runs each hook on what it has yet to take, now and again after a failure. */
void hook_runs_start(void);
/* Keeps a process waiting for each of so many hooks, since a stuck host may allow no fork. */
void hook_runs_prepare(int hooks);
/* Gives running hooks a moment to end, and starts no more. */
void hook_runs_stop(void);

/* drill.c: hears what became of an incident. result is "done", "failed" or "skipped". */
void drill_note(uint64_t incident, const char *hook, const char *result, const char *detail);
