/* SPDX-License-Identifier: GPL-2.0-only */
/* The config file, and the copy of the last good one. */
#pragma once

#include "base/file.h"
#include "config/config.h"
#include "store/snapshot.h"

#define LAST_GOOD_PATH STATE_FOLDER "/last-good.conf"

struct config_file {
	char *text;		   /* what could be read of it, for the caller to free; or NULL */
	struct path place;	   /* of the error: "/etc/accelward.conf:7" */
	struct config_error error; /* with line 0 if it cannot be read */
};

/* A NULL path means the default, which need not exist. On an error, *ret is left as it was. */
int config_file_load(const char *path, struct config *ret, struct config_file *file);
/*
 * What to run on when the file has an error: the last good config, and the file's lines that make
 * the daemon act less. False if there is none: it is then the file's valid lines, in observe mode.
 */
bool config_file_fall_back(const struct config_file *file, struct config *ret);
/* Either of the two. Returns the file's error, or 0. */
int config_file_in_force(const char *path, struct config *ret);
/* Waits for the disk. */
int config_file_keep_good(const char *text);
