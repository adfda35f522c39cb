/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon is a loop, the core, and parts. A part is one file that feeds the core or serves its
 * output; it ends in REGISTER(parts, its_part). Every hook is optional, and none may block.
 */
#pragma once

#include <jansson.h>

#include "base/registry.h"
#include "core/core.h"

struct part {
	/* Before any card is known. An error stops the daemon. */
	int (*start)(void);
	/* The cards have been enumerated, and the module's latches adopted. */
	void (*ready)(void);
	/* service_core()->config has changed. */
	void (*reload)(void);
	/* Once a second. */
	void (*tick)(void);
	/* Each event that concerns a card or the host, before the core sees it. */
	void (*event)(const struct event *event);
	/* A card came, went, or changed its driver, versions, state or fence. */
	void (*card)(const struct card *card);
	/* A process's identity has been read, or it has exited. */
	void (*process)(const struct process *process);
	/* The core wants something done or told. */
	void (*decision)(const struct decision *decision);
	/* Adds to the status snapshot, whose "coverage" object is there already. */
	void (*status)(json_t *status);
	/* An orderly stop. May run the loop for a moment, to flush. */
	void (*stop)(void);
};

struct core *service_core(void);

/* Hands an event to the parts and the core. A time that is unknown becomes now. */
void service_event(const struct event *event);
void service_process_changed(const struct process *process);
/* Has the status snapshot written soon, rather than at its next turn. */
void service_status_changed(void);

/* One queued line for the journal, or for standard error. Not for use in a helper. */
void service_log(enum priority priority, const char *format, ...) PRINTF(2, 3);
