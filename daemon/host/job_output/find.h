/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where one process's output goes, and holds those places open. */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/macro.h"
#include "host/job_output/job_output.h"
#include "host/job_output/log.h"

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
	int64_t looked_ms;
	int looks_left; /* of the searches that are too dear to repeat for ever */
	struct job_user user;
	long session_uid; /* of the user who controls its cgroup's name, or -1 */
	ino_t pipes[2];	  /* standard output and error ... */
	pid_t readers[2]; /* ... and who reads them */
	struct path container_log;
	bool in_journal;     /* its container is known to log there */
	pid_t first_process; /* of its container, or 0 */
	struct path plog_path;
	bool has_plog_folder;
	int plog_folder;
	struct timespec plog_changed; /* when a file last came to the folder of its errors */
};

/* Looks again: logs rotate, and some appear only with the first error. */
void job_places_look(struct job_places *places, int64_t now_ms);
/* The cheap part of a look: finds a container's next log, and a new plog. */
void job_places_glance(struct job_places *places, int64_t now_ms);
bool job_places_has(const struct job_places *places, const struct job_log *log);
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
bool job_places_plog_changed(struct job_places *places);
