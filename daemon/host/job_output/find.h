/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where one process's output goes, and holds those places open. */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/macro.h"
#include "host/job_output/job_output.h"

/* log.c: a place where output collects: an open file, or part of the journal. Jobs that write to
 * one place share one log, and so one position, which is why each line is read once. */
/* The newest runtimes print a dump of a few MiB. */
#define LOG_TAIL_MAX (8 * MIB)

struct job_log;

/* Takes over the descriptor. What the file holds already is skipped, unless is_new. NULL on error.
 */
struct job_log *job_log_of_file(int fd, bool is_new);
/* The entries from now on that have both "FIELD=value". NULL where there is no journal. */
struct job_log *job_log_of_journal(const char *field, const char *other_field);
void job_log_release(struct job_log *log);

/* Call every few seconds: gives up text after which the log has gone on for many minutes. */
void job_log_age(struct job_log *log, int64_t now_ms);

/* Puts the end of what is unread at the end of a buffer of LOG_TAIL_MAX. Returns its size. */
size_t job_log_read(struct job_log *log, char *buffer);
/* The same for the end of what it held when it was found: once, and only in its first minute. */
size_t job_log_read_before(struct job_log *log, char *buffer);

/* user.c: opens files with a job's own rights, so that a job cannot lead root to what it could not
 * read. */
#define JOB_GROUPS_MAX 256

struct job_user {
	bool known;
	uid_t uid;
	gid_t gid;
	size_t group_count;
	gid_t groups[JOB_GROUPS_MAX];
	uint32_t capabilities; /* those that override file modes, if it has them on the host */
};

int job_user_read(pid_t pid, struct job_user *ret);

/*
 * Opens for reading what an O_PATH descriptor points at, which must be a regular file, and not one
 * of the kernel's: reading those can block, or reset a card. -EINVAL if it is anything else.
 */
int job_user_reopen(const struct job_user *user, int handle);

/* openat() that follows no link and no "..". flags apply to the last part. */
int job_user_open_below(const struct job_user *user, int folder, const char *path, int flags);

#define JOB_LOGS_MAX 12

/* Starts zeroed, but for holder. */
struct job_places {
	struct output_holder holder;
	size_t count;
	struct {
		struct job_log *log;
		int64_t found_ms;
	} logs[JOB_LOGS_MAX];
	char gap[160]; /* why some of the output is out of reach, or "" */

	bool looked;
	int looks_left; /* of the searches that are too dear to repeat for ever */
	struct job_user user;
	long session_uid; /* of the user who controls its cgroup's name, or -1 */
	ino_t pipes[2];	  /* standard output and error ... */
	pid_t readers[2]; /* ... and who reads them */
	struct path container_log;
	pid_t first_process; /* of its container, or 0 */
	struct path plog_path;
	bool has_plog_folder;
	int plog_folder;
};

/* Looks again: logs rotate, and some appear only with the first error. */
void job_places_look(struct job_places *places, int64_t now_ms);
void job_places_release(struct job_places *places);

/* For the files that find one kind of place. Takes over the log, which may be NULL. */
bool job_places_add(struct job_places *places, struct job_log *log, int64_t now_ms);
/* How a stream of a process in a container stands to the container's log. */
enum relay {
	RELAY_LOGGED,
	RELAY_UNSURE, /* another process of the container gets it, and may pass it on */
	RELAY_EXEC,   /* it goes to whoever ran docker exec */
};

enum relay job_places_relay(struct job_places *places, int fd);
bool job_places_find_container_log(struct job_places *places, int64_t now_ms);
void job_places_find_plog(struct job_places *places, bool alive, int64_t now_ms);
