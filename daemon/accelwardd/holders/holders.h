/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes that hold device memory: who they are, what they print, and their signals. */
#pragma once

#include "service/service.h"

extern const struct part holders_part, heat_pause_part, job_output_part, blocked_tasks_part;
extern const struct cleanup_step paused_cleanup;

/* repeated: the driver's list has not changed. True if a process is new. */
bool holders_scanned(const struct scan *scan, bool repeated);
struct signal_result holders_signal(const struct process *process, enum action_kind action,
				    bool spare_core_dump);
void holders_forget(const struct process *process);
/* While the host fails its test of life, a short sleep is worth telling. */
void blocked_tasks_hurry(bool hurry);
void jobs_forget(const struct process *process);
/* pin is -1 for a process that has none. */
struct signal_result heat_pause_stop(const struct process *process, int pin, uint64_t start_ticks);
struct signal_result heat_pause_continue(const struct process *process, int pin);
