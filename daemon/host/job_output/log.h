/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A place where output collects: an open file, or part of the journal. Jobs that write to one place
 * share one log, and so one position, which is why each line is read once.
 */
#pragma once

#include <sys/stat.h>

#include "base/macro.h"
#include "host/job_output/scan.h"

/* The newest runtimes print a dump of a few MiB. */
#define LOG_TAIL_MAX (8 * MIB)

/* A position is an offset in a file, and in the journal a monotonic time in microseconds. */
struct job_log {
	int users;
	int fd; /* or -1, for the journal */
	dev_t device;
	ino_t inode;
	char fields[2][128];
	uint64_t unread, end;
	uint64_t found_at; /* its end when it was found; or 0 */
	int64_t found_ms;
	bool truncated;
	bool in_skipped_line;
	bool has_entries; /* the journal may have new ones for it */
	struct log_scan scan;

	uint64_t sweep; /* the last that saw to it */
	size_t spent;	/* of its allowance */
	int64_t skipped_ms;
	struct job_log *next;
};

/* Takes over the descriptor. What the file holds already is skipped, unless is_new. NULL on error.
 */
struct job_log *job_log_of_file(int fd, bool is_new);
/* The entries from now on that have both "FIELD=value". NULL where there is no journal. */
struct job_log *job_log_of_journal(const char *field, const char *other_field);
void job_log_release(struct job_log *log);
bool job_log_is_file(const struct job_log *log, const struct stat *file);

/* Asks the journal, once for all logs, which have new entries. */
void job_logs_poll_journal(void);
/* Finds its end, and returns how many bytes are unread. The journal's are 0 or LOG_TAIL_MAX. */
uint64_t job_log_poll(struct job_log *log);
/* Reads up to that end, into a buffer of LOG_TAIL_MAX. Past the limit, the oldest is skipped. */
struct log_text job_log_read(struct job_log *log, char *buffer, size_t limit);

/* The end of what it held when it was found can be read once, and only in its first minute. */
bool job_log_has_before(const struct job_log *log);
struct log_text job_log_read_before(struct job_log *log, char *buffer);

/* journal.c: one handle serves all logs, since to open the journal takes milliseconds. */
/* Sets has_entries in a list of logs. */
void journal_mark_logs(struct job_log *logs);
struct log_text journal_read_log(struct job_log *log, uint64_t end, char *buffer, size_t limit);
void journal_let_go(void);
