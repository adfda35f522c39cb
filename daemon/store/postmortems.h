/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of each end, copied out of the ring before it comes round. All of it blocks. */
#pragma once
#include <glob.h>

#include "model/postmortem.h"
#include "store/recorder.h"

#define POSTMORTEM_FOLDER "/var/lib/accelward/postmortems"

/* Saves the last half hour of a run, and after it some encoded hindsight. Drops the oldest. */
int postmortems_save(const struct recording *recording, const struct recorded_run *run,
		     enum ending ending, const void *hindsight, size_t size);

/* The saved files, oldest first. False when there is none; else the caller calls globfree(). */
bool postmortems_list(glob_t *ret);
