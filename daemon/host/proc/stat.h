/* SPDX-License-Identifier: GPL-2.0-only */
/* /proc/PID/stat */
#pragma once

#include <sys/types.h>

#include "base/str.h"

struct proc_stat {
	char name[64]; /* cleaned */
	char state;
	pid_t parent, group; /* 0 while the process is being reaped */
	uint64_t flags;	     /* the kernel's PF_ bits */
	uint64_t start_ticks;
};

bool proc_stat_parse(const char *text, struct proc_stat *ret);
