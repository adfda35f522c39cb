/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The incidents that are open, one file each under /run, for root alone. A restarted daemon goes on
 * with them under the same ids. Their JSON would not do: it lacks what a verdict is made from.
 */
#pragma once
#include "base/file.h"
#include "model/incident.h"

#define OPEN_FOLDER RUN_FOLDER "/open"

int open_incident_save(const struct incident *incident, const struct progress *progress);
void open_incident_remove(uint64_t id);
/* -EBADMSG: damaged. -EPROTO: a later release wrote it. -ESTALE: it is of another boot. */
int open_incident_load(const char *path, struct incident **ret, struct progress *ret_progress);
