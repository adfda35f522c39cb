/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds and runs an operator's hooks. Both can block, so they are for helpers. */
#pragma once

#include "base/macro.h"

#define HOOK_NAME_MAX 256
#define HOOK_LINE_MAX 200

/* Calls back with each file that is meant as a hook, in order. No folder is no error. */
int hook_list(const char *folder, void (*each)(const char *name, bool executable));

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
};

struct hook_job {
	const char *path;
	const char *input;
	char **environment;
	int64_t timeout_ms;
};

/* Gives the outcome as soon as it is known, and returns only when the process is gone. */
void hook_run(const struct hook_job *job, void (*tell)(const struct hook_outcome *outcome));
