/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's wiring: its parts, and who serves each of the core's operations. */
#pragma once

#include "accelwardd/action/action.h"
#include "accelwardd/closing/closing.h"
#include "accelwardd/control/control.h"
#include "accelwardd/state/state.h"
#include "watchdog/watchdog.h"

extern const struct part config_part, life_part, stuck_cpu_part;
extern const struct part *const daemon_parts[];
extern const size_t daemon_part_count;
extern const struct core_ops daemon_ops;

/* run.c: serves until SIGTERM or SIGINT. */
int daemon_run(const struct config *config);

/* reload.c: the settings to start on, whatever is wrong with the file. NULL means the default. */
void config_first(const char *path, struct config *ret);
/* Reads the file again, over the settings in force. */
void config_reload(void);

/* stuck_cpu.c: what the test of life has been waiting for, or LIFE_PASSED. */
void stuck_host_waits_for(enum life_stage stage);

/* start_deadline.c: the units that start after this one wait only so long, whatever holds us up. */
void start_deadline_begin(void);
void start_deadline_end(void);

/* clean_up.c: undoes what is meant to outlive a daemon. Returns the exit status. */
int clean_up(const char *config_path);
