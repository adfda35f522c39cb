/* SPDX-License-Identifier: GPL-2.0-only */
/* What a process's cgroups say of it, on cgroup v1, v2 and both at once. */
#pragma once

#include "base/str.h"

#define CONTAINER_ID_LENGTH 64

/* A text that is not there is empty. */
struct cgroup_names {
	char unit[96];
	char container[CONTAINER_ID_LENGTH + 1]; /* the innermost */
	char job[32];				 /* Slurm's */
	char leaf[CONTAINER_ID_LENGTH +
		  1]; /* runc and ctr name a cgroup as the user named the container */
};

/* /proc/PID/cgroup */
void cgroup_parse(const char *text, struct cgroup_names *ret);
