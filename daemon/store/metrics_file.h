/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that node_exporter's textfile collector reads. */
#pragma once

#include "base/file.h"

#define METRICS_NAME "accelward.prom"
/* Points at the file, so that it is found after the setting has changed, and by an uninstall. */
#define METRICS_LINK STATE_FOLDER "/metrics"

/* Whether a file has been written, and not removed since. */
bool metrics_file_is_known(void);

/* Replaces the file, and removes one in an earlier folder. */
int metrics_file_save(const char *folder, const char *text, size_t size);
/* Removes the one last written, and one in this folder, which may be empty. None is no error. */
int metrics_file_remove(const char *folder);
