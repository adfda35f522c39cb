// SPDX-License-Identifier: GPL-2.0-only
/* A task points to its CPU mask. */
#include <linux/sched.h>

static inline const void *probe(struct task_struct *task)
{
	return task->cpus_ptr;
}
