// SPDX-License-Identifier: GPL-2.0-only
/* Finds a real-time task that keeps a CPU to itself. */
#include "host/proc/proc.h"

#include <sched.h>

#define SAMPLE_US 200000

int thread_stat(pid_t tid, struct proc_stat *ret)
{
	char text[1024];
	ssize_t size = file_read(PATH("/proc/%d/task/%d/stat", tid, tid), text, sizeof(text));

	return size < 0 ? (int)size : proc_stat_parse(text, ret) ? 0 : -EBADMSG;
}

static uint64_t times_slept(pid_t tid)
{
	static const char key[] = "\nvoluntary_ctxt_switches:";
	char text[8 * KIB];
	const char *at =
		file_read(PATH("/proc/%d/task/%d/status", tid, tid), text, sizeof(text)) > 0
			? strstr(text, key)
			: NULL;

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/* One that is stuck in the kernel gains no user time. */
static bool hogs(pid_t tid)
{
	int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
	struct proc_stat before, after;
	uint64_t slept;

	if ((policy != SCHED_FIFO && policy != SCHED_RR) || thread_stat(tid, &before) ||
	    before.state != 'R')
		return false;
	slept = times_slept(tid);
	(void)usleep(SAMPLE_US);
	return thread_stat(tid, &after) == 0 && after.user_ticks > before.user_ticks &&
	       times_slept(tid) == slept;
}

bool real_time_task_hogs_a_cpu(void)
{
	AUTO_FREE int *pids = NULL;
	int count = list_numbers(PATH("/proc"), &pids);

	for (int i = 0; i < count; i++) {
		AUTO_FREE int *tids = NULL;

		for (int left = list_numbers(PATH("/proc/%d/task", pids[i]), &tids); left > 0;
		     left--)
			if (hogs(tids[left - 1]))
				return true;
	}
	return false;
}
