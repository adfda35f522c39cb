/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens files with a job's own rights, so that a job cannot lead root to what it could not read. */
#pragma once
#include <sys/types.h>

#include "base/macro.h"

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
