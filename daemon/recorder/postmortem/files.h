/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of each end, copied out of the ring before it comes round. All of it blocks. */
#pragma once
#include <glob.h>

#include "base/file.h"
#include "recorder/postmortem/postmortem.h"
#include "recorder/ring.h"

#define POSTMORTEM_FOLDER STATE_FOLDER "/postmortems"
#define POSTMORTEM_PUBLIC_FOLDER PUBLIC_FOLDER "/postmortems"

/* Saves the last half hour of a run, and after it some encoded addenda. Drops the oldest. */
int postmortems_save(const struct ring_copy *ring, const struct recorded_run *run,
		     enum ending ending, const void *addenda, size_t size);

/* Makes each saved file root's alone, and gives it a public copy with no quoted lines. */
int postmortems_publish(void);

/* The files in one of the two folders, oldest first. If true, the caller calls globfree(). */
bool postmortems_list(const char *folder, glob_t *ret);
