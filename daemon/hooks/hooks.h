/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs an operator's programs on each alert, until they have taken it; and the drill. */
#pragma once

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
