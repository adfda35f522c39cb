/* SPDX-License-Identifier: GPL-2.0-only */
/* accelwardd --clean-up: undoes what is meant to outlive a daemon, when none will follow it. */
#pragma once

#include "config/config.h"

/* No loop or core runs, and it may block. */
struct cleanup_step {
	const char *what;			    /* to follow "cannot " */
	int (*remove)(const struct config *config); /* 0, also if there is none, or -errno */
};

extern const struct cleanup_step metrics_cleanup, paused_cleanup;

/* The caller keeps other daemons out. Returns the exit status. */
int clean_up(const char *config_path);
