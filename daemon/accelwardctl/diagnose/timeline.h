/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the events of several logs, each with its own kind of clock, on one timeline. */
#pragma once
#include "accelwardctl/diagnose/repeats.h"

struct log_file {
	const char *path;
	bool year_guessed; /* these two as in struct parser_totals */
	int64_t dated_ms;
	bool place_guessed; /* set here: it has no dates, so it was made to end with the others */
};

/* Sets each episode's at_ms, and sorts them by it. */
void timeline_make(struct repeats *repeats, struct log_file *files, int file_count);
