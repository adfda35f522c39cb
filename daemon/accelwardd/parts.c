// SPDX-License-Identifier: GPL-2.0-only
/* The order of the parts. */
#include "accelwardd/accelwardd.h"
#include "cdi/cdi.h"
#include "hooks/hooks.h"
#include "recorder/recorder.h"
#include "server_probe/server_probe.h"
#include "watchdog/watchdog.h"

const struct part *const daemon_parts[] = {
	/* The log starts first and stops last. Maintenance sets the mode that the rest start in. */
	&log_part,
	&disk_part,
	&status_part,
	&unread_files_part,
	&config_part,
	&maintenance_part,
	&card_maintenance_part,
	&coverage_part,
	&watchdog_part,
	&crash_image_part,

	/* What keeps and tells. The post-mortem comes before the recorder starts a new file. */
	&budgets_part,
	&card_record_part,
	&resolutions_part,
	&history_part,
	&alert_counts_part,
	&hook_queue_part,
	&hook_runs_part,
	&alerts_part,
	&expected_part,
	&usable_part,
	&cdi_part,
	&check_file_part,
	&metrics_part,
	&postmortem_part,
	&probe_status_part,
	&quarantine_part,
	&recorder_part,

	/* What acts and asks. All of it must be there before the first card is. */
	&heat_pause_part,
	&control_part,
	&operator_part,
	&drill_part,
	&ack_part,
	&soaks_part,
	&holders_part,
	&probes_part,
	&bmc_part,
	&job_output_part,
	&blocked_tasks_part,
	&stuck_cpu_part,
	&life_part,
	&private_log_part,
	&storms_part,
	&lost_events_part,
	&reset_part,
	&pci_poll_part,

	/* The cards, what an earlier daemon knew of them, what the module has seen since (such as
	 * an operator's clear), and what the kernel has logged. */
	&inventory_part,
	&saved_cards_part,
	&module_part,
	&kernel_log_part,
	/* It takes over the hangs that an earlier daemon has alerted. */
	&server_probe_part,
	/* Last, since they go by what all the others say. */
	&review_part,
	&gaps_part,
	&maintenance_status_part,
};

const size_t daemon_part_count = ARRAY_SIZE(daemon_parts);
