/* SPDX-License-Identifier: GPL-2.0-only */
/* The maintenance window, on disk, so that it outlasts a reboot. */
#pragma once

#include <jansson.h>

#include "base/file.h"

#define MAINTENANCE_PATH STATE_FOLDER "/maintenance.json"

struct maintenance {
	int64_t since_ms, until_ms; /* by the wall clock */
	char reason[128];
};

/* Never more than its whole length, whatever the clock has done. 0 when it is over. */
int64_t maintenance_left_ms(const struct maintenance *maintenance, int64_t wall_ms);

/* {"since", "until", "reason"}, as in the file, the request and the status. */
json_t *maintenance_json(const struct maintenance *maintenance);
int maintenance_of_json(const json_t *object, struct maintenance *ret);

/* -ENOENT: there is none. -EBADMSG: damaged. -EPROTO: a newer format. */
int maintenance_load(struct maintenance *ret);
int maintenance_save(const struct maintenance *maintenance);
int maintenance_remove(void);
