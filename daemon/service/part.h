/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon is a loop, the core, and parts. A part is one file that feeds the core or serves its
 * operations (ops.h); parts.c lists them. Every hook is optional, and none may block.
 */
#pragma once

#include <jansson.h>

#include "core/core.h"

struct part {
	/* An error stops the daemon. */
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
	/* A card has been put back in service, and what was known against it is forgotten. */
	void (*cleared)(const struct card *card, bool by_operator);
	/* Adds to the status snapshot, whose "coverage" object is there already. */
	void (*status)(json_t *status);
	/* Reports each gap that it has now, with gap_report(). */
	void (*gaps)(void);
	/* An orderly stop. May run the loop for a moment, to flush. */
	void (*stop)(void);
};

extern const struct part log_part, status_part, maintenance_part, coverage_part, watchdog_part,
	budgets_part, history_part, alert_counts_part, hook_queue_part, hook_runs_part,
	metrics_part, postmortem_part, probe_status_part, quarantine_part, recorder_part,
	heat_pause_part, control_part, holders_part, probes_part, job_output_part,
	blocked_tasks_part, stuck_cpu_part, private_log_part, storms_part, lost_events_part,
	reset_part, pci_poll_part, inventory_part, saved_cards_part, module_part, kernel_log_part,
	alerts_part, unread_files_part, config_part, expected_part, gaps_part, check_file_part;

/* In the order in which they start, and in which each hook is called. They stop in reverse. */
extern const struct part *const parts[];
extern const size_t part_count;

struct core *service_core(void);

/* Hands an event to the parts and the core. A time that is unknown becomes now. */
void service_event(const struct event *event);
void service_process_changed(const struct process *process);
/* Has the status snapshot written soon, rather than at its next turn. */
void service_status_changed(void);

/* One queued line for the journal, or for standard error. Not for use in a helper. */
void service_log(enum priority priority, const char *format, ...) PRINTF(2, 3);
