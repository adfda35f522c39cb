/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs an operator's programs on each alert, until they have taken it; and the drill. */
#pragma once

#include "output/text/field.h"
#include "service/service.h"

extern const struct part hook_queue_part, hook_runs_part, drill_part;

/* What a host that is partly stuck allows. All false is one that works. */
struct hook_limits {
	bool wait;    /* no hook is started */
	bool one_cpu; /* they run only on this one: */
	int cpu;
	bool no_fork; /* each can run once more, which is kept for a critical alert */
};

void hook_runs_limit(struct hook_limits now);

bool hook_queue_wants(const struct incident *incident);
void hook_queue_alert(const json_t *record);
/* Whether every hook has taken the incident's alert, or their spool has it on the disk. */
bool hook_queue_has_secured(uint64_t incident);

/* updates.c: what becomes of an incident after its alerts. */
/* Sees each alert that goes to the hooks. */
void hook_updates_note_alert(const struct incident *incident);
void hook_queue_update(const struct resolutions *all, const struct resolution *resolution,
		       enum update update, const struct awaited_card *card);
struct phrase update_sentence(const struct resolution *resolution, enum update update,
			      const struct awaited_card *card);

/* exec.c: runs a program of the operator's, if only root can change it. It blocks. */
#define HOOK_LINE_MAX 200

enum hook_result {
	HOOK_DONE,
	HOOK_FAILED,
	HOOK_GONE, /* removed, or no longer executable */
};

struct hook_outcome {
	enum hook_result result;
	char detail[256];		/* why it failed */
	char output[HOOK_LINE_MAX + 1]; /* its last line, which may hold its secret */
	int64_t retry_after_ms;		/* the pause that it has asked for, or 0 */
	bool exited;			/* it failed by its own word, with an exit status */
};

struct hook_job {
	const char *path;
	const char *input;
	char **environment;
	int64_t timeout_ms;
	char **arguments; /* from its name on; or NULL */
};

/* Gives the outcome as soon as it is known, and returns only when the process is gone. */
void hook_run(const struct hook_job *job, void (*tell)(const struct hook_outcome *outcome));
