/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The incidents on disk, as JSON Lines; docs/reference.md has the format.
 *
 * A line first goes to a spool under /run, which does not block. So readers see it at once, and it
 * outlives a daemon that dies while the disk is slow or full.
 */
#pragma once

#include <jansson.h>

#include "base/macro.h"

enum history_file {
	HISTORY_INCIDENTS,
	HISTORY_COMMANDS, /* {"id", "commands"}, for root alone */
};

/* Stamps the object with the format. The caller frees the line, which ends in a newline. */
char *history_line(json_t *object);

/* Waits for the disk. Both generations of the file together stay within the limit. */
int history_append(enum history_file which, const char *line, size_t size, int64_t limit_bytes);

int history_spool(const char *line);
/* Calls back with each line that an earlier daemon left in the spool. */
void history_spool_replay(void (*each)(const char *line));
void history_spool_clear(void);

/* A number that changes when the history does, the spool included. It reads no line. */
uint64_t history_stamp(void);

struct history_losses {
	unsigned int damaged; /* lines that are not an incident */
	unsigned int newer;   /* lines in a later release's format */
};

/* Calls back with every revision of every incident, oldest first. No history is no error. */
int history_each(void (*each)(void *data, json_t *incident), void *data,
		 struct history_losses *losses);

/* An array of the last revision of each incident, by id, with command lines for root. */
int history_load(json_t **ret, struct history_losses *losses);
