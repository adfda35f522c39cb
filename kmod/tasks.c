// SPDX-License-Identifier: GPL-2.0-only
/*
 * What can be told of a task from another CPU. No kernel exports an unwinder for that, so its stack
 * is searched for addresses, as for the frames that a trace marks with "?". A find is a guess.
 */
#include <linux/module.h>

#include "accelward.h"

#define WORDS_PER_READ 16

struct task_struct *aw_task_running_on(unsigned int cpu)
{
	struct task_struct *process, *task;

	for_each_process_thread(process, task)
	{
		if (READ_ONCE(task->on_cpu) && task_cpu(task) == cpu)
			return task;
	}
	return NULL;
}

/* The task may exit meanwhile, and its stack be unmapped. */
bool aw_task_shows(const struct task_struct *task, const struct module *module)
{
	const unsigned long *base = READ_ONCE(task->stack),
			    *end = base + THREAD_SIZE / sizeof(*base);
	const unsigned long *at = READ_ONCE(task->on_cpu) ? base : aw_task_saved_sp(task);
	unsigned long words[WORDS_PER_READ];
	unsigned int count, i;

	for (; module && base && at >= base && at < end; at += count) {
		count = min_t(size_t, WORDS_PER_READ, end - at);
		if (aw_read_nofault(words, at, count * sizeof(*at)))
			break;
		for (i = 0; i < count; i++)
			if (within_module_core(words[i], module))
				return true;
	}
	return false;
}
