/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The incidents on disk, as JSON Lines; docs/reference/files.md has the format.
 *
 * A line first goes to a spool under /run, which does not block. So readers see it at once, and it
 * outlives a daemon that dies while the disk is slow or full.
 */
#pragma once

#include <jansson.h>

#include "base/macro.h"

enum history_file {
	HISTORY_INCIDENTS, /* for root alone */
	HISTORY_PUBLIC,	   /* the same, with no quoted lines */
	HISTORY_COMMANDS,  /* {"id", "commands"}, for root alone; it has no spool */
};

/* Stamps the object with the format. The caller frees the line, which ends in a newline. */
char *history_line(json_t *object);

/* Waits for the disk. Both generations of the file together stay within the limit. */
int history_append(enum history_file which, const char *line, size_t size, int64_t limit_bytes);

/* Takes the quoted lines out of an incident. */
typedef void history_filter(json_t *incident);
/* Makes files that an earlier release left root's alone, and the public copy if there is none. */
int history_publish(history_filter *filter);

int history_spool(enum history_file which, const char *line);
/* Calls back with each line that an earlier daemon left in root's spool, and empties the other. */
void history_spool_replay(void (*each)(const char *line));
void history_spool_clear(void);

/* A number that changes when the history does, the spool included. It reads no line. */
uint64_t history_stamp(void);

struct history_losses {
	unsigned int damaged; /* lines that are not an incident */
	unsigned int newer;   /* lines in a later release's format */
	uint64_t last_id;     /* the highest that any of them has */
};

/* Calls back with every revision of every incident, oldest first. No history is no error. */
int history_each(void (*each)(void *data, json_t *incident), void *data,
		 struct history_losses *losses);

/* Until a daemon of this release has started, there is no public copy of an earlier one's files. */
enum history_file history_file_to_read(void);

enum {
	HISTORY_OLDER,
	HISTORY_CURRENT,
	HISTORY_SPOOL,
	HISTORY_PARTS
};

struct history_place {
	int part;
	off_t offset;
};

/* Its files stay open, so a place holds when the daemon rotates them or empties the spool. */
struct history_reader {
	FILE *parts[HISTORY_PARTS];
	struct history_place last, next; /* of the record that was read last, and of what follows */
	struct history_losses losses;
};

/* No history is no error. Close it after an error too. */
int history_open(struct history_reader *ret, enum history_file which);
void history_close(struct history_reader *reader);
/* The next record, or NULL.  */
json_t *history_next(struct history_reader *reader);
/* The whole record at a place where one was read. NULL if it can no longer be read. */
json_t *history_at(const struct history_reader *reader, struct history_place place);
