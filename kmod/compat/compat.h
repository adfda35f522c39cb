/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between kernels, named by ability. The rest of the module tests none of it. */
#ifndef AW_COMPAT_H
#define AW_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kmsg_dump.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "probes.h"

#ifdef AW_HAVE_SCHED_SIGNAL
#include <linux/sched/signal.h>
#endif

#ifdef AW_HAVE_NOFAULT_COPY
#define aw_read_nofault copy_from_kernel_nofault
#else
#define aw_read_nofault probe_kernel_read
#endif

#ifdef AW_HAVE_POLL_TYPE
#define aw_poll_t __poll_t
#define AW_POLL_READABLE (EPOLLIN | EPOLLRDNORM)
#else
#define aw_poll_t unsigned int
#define AW_POLL_READABLE (POLLIN | POLLRDNORM)
#endif

#ifdef AW_HAVE_CPUS_PTR
#define aw_task_cpus(task) ((task)->cpus_ptr)
#else
#define aw_task_cpus(task) (&(task)->cpus_allowed)
#endif

#ifdef AW_HAVE_KMSG_ITER
#define aw_log_cursor kmsg_dump_iter
#else
#define aw_log_cursor kmsg_dumper
#endif

static inline void aw_log_rewind(struct aw_log_cursor *cursor)
{
#ifndef AW_HAVE_KMSG_ITER
	cursor->active = true;
#endif
	kmsg_dump_rewind(cursor);
}

#ifdef AW_HAVE_HRTIMER_HARD
#define AW_TIMER_PINNED HRTIMER_MODE_REL_PINNED_HARD
#else
#define AW_TIMER_PINNED HRTIMER_MODE_REL_PINNED
#endif

static inline void aw_timer_setup(struct hrtimer *timer,
				  enum hrtimer_restart (*function)(struct hrtimer *))
{
#ifdef AW_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, AW_TIMER_PINNED);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, AW_TIMER_PINNED);
	timer->function = function;
#endif
}

/* From an interrupt: asks the interrupted task to pass through the scheduler. */
static inline void aw_ask_to_reschedule(void)
{
	set_tsk_need_resched(current);
#ifdef AW_HAVE_PREEMPT_FOLD
	set_preempt_need_resched();
#endif
}

/* Return addresses on this CPU's stack, innermost first. Returns how many. */
static inline unsigned int aw_stack_save(unsigned long *addresses, unsigned int max)
{
#if !defined(CONFIG_STACKTRACE)
	return 0;
#elif defined(AW_HAVE_STACK_TRACE_SAVE)
	return stack_trace_save(addresses, max, 0);
#else
	struct stack_trace trace = { .entries = addresses, .max_entries = max };

	save_stack_trace(&trace);
	return trace.nr_entries;
#endif
}

/* The caller of an interrupted function that has no stack frame, where a register holds it. Or 0.
 */
static inline unsigned long aw_frameless_caller(const struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return regs->regs[30];
#else
	return 0;
#endif
}

/* Where the live part of a sleeping task's stack begins. */
static inline const unsigned long *aw_task_saved_sp(const struct task_struct *task)
{
#if defined(CONFIG_ARM64)
	return (const unsigned long *)task->thread.cpu_context.sp;
#elif defined(CONFIG_X86)
	return (const unsigned long *)task->thread.sp;
#else
	return task->stack;
#endif
}

/* cpus.c. Each callback runs on its CPU: for those online now, then as they come and go. */
int aw_cpus_follow(int (*online)(unsigned int cpu), int (*offline)(unsigned int cpu));
void aw_cpus_unfollow(void);
bool aw_cpu_is_tickless(unsigned int cpu);

/* streams.c. How an SMMU's log lines name a device; count is 0 behind other IOMMUs. */
struct aw_streams {
	char smmu[48];
	unsigned int count;
	u32 id[8];
};

struct device;
void aw_streams_read(struct device *dev, struct aw_streams *ret);

#endif
