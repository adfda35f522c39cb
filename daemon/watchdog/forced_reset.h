/* SPDX-License-Identifier: GPL-2.0-only */
/* The note that tells the next boot why accelward reset the host. It needs no daemon. */
#pragma once

#include "base/file.h"
#include "watchdog/life.h"

#define FORCED_RESET_PATH STATE_FOLDER "/forced-reset.json"

/* The file stores these numbers. */
enum reset_cause {
	RESET_DEAD_HOST,
	RESET_HUNG_REBOOT,
	RESET_RISKY_REBOOT, /* it has only begun, and the module may have to force it */
};

struct forced_reset {
	enum reset_cause cause;
	int64_t time_ms, wall_ms;
	int64_t within_ms; /* a host that ran on for longer was not reset */
	/* Of a reboot: the card that was down, or the task that was stuck in its driver. */
	struct life_failure failure;
};

/* All of these can block. Saving stamps the note with this boot and the time. */
int forced_reset_save(const struct forced_reset *reset);
/* False unless there is one of that boot. */
bool forced_reset_load(const char *boot, struct forced_reset *ret);
void forced_reset_withdraw(void);

/* Tells the kernel's log, which pstore and kdump keep. */
void kernel_log_say(const char *format, ...) PRINTF(1, 2);
void sysrq_trigger(char key);
