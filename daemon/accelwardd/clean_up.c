// SPDX-License-Identifier: GPL-2.0-only

#include "accelwardd/accelwardd.h"
#include "config/config.h"
#include "watchdog/pinger.h"

#define EXIT_ERROR 2

/* A daemon that was stopped has done this, but one that crashed has not. */
static int disarm_watchdog(UNUSED const struct config *config)
{
	struct pingers pingers = pingers_find();

	if (pingers.alive && pingers.unstoppable) {
		printf("The watchdog cannot be stopped (nowayout). aw-watchdog pings it until the "
		       "next boot: do not kill it.\n");
		return 0;
	}
	return pingers_stop();
}

static const struct cleanup_step watchdog_cleanup = { .what = "disarm the watchdog",
						      .remove = disarm_watchdog };

static const struct cleanup_step *const steps[] = { &watchdog_cleanup, &metrics_cleanup,
						    &paused_cleanup };

int clean_up(const char *config_path)
{
	int status = EXIT_SUCCESS;
	struct config config;

	(void)config_file_in_force(config_path, &config);
	for (const struct cleanup_step *const *at = steps; at < steps + ARRAY_SIZE(steps); at++) {
		int error = (*at)->remove(&config);

		if (error < 0) {
			(void)fprintf(stderr, "accelwardd: cannot %s: %s\n", (*at)->what,
				      strerror(-error));
			status = EXIT_ERROR;
		}
	}
	return status;
}
