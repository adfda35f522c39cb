// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's one thread: it fences, reads the kernel log and polls. It is not a real-time thread,
 * because the scheduler would wake one on a CPU that is stuck under an ordinary task.
 */
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "accelward.h"

#define HIGHEST_NICE (-20)
#define LOG_PERIOD_MS 100
#define LOG_BACKLOG_MS 10

static struct task_struct *thread;
static unsigned long kicked;

void aw_watch_kick(void)
{
	struct task_struct *task = READ_ONCE(thread);

	/* Pairs with the barrier in watch(), so a round sees what it was kicked for. */
	smp_mb();
	set_bit(0, &kicked);
	if (task)
		wake_up_process(task);
}

static u64 hold_fences(void)
{
	u64 next = U64_MAX;
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i) {
		if (READ_ONCE(card->fence_due) || READ_ONCE(card->lift_due) ||
		    aw_now_ns() >= card->next_hold_ns)
			aw_fence_hold(card);
		next = min(next, card->next_hold_ns);
	}
	return next;
}

/* Fences come first, and the log before the polls: a line may excuse a silent card. */
static u64 do_rounds(void)
{
	struct aw_card *card;
	unsigned int i;
	u64 next;

	next = hold_fences();
	aw_requests_run();
	next = min(next, aw_storms_run());
	next = min(next, aw_next_turn_ns(aw_log_read() ? LOG_PERIOD_MS : LOG_BACKLOG_MS));
	aw_for_each_card(card, i) {
		if (aw_now_ns() >= card->next_poll_ns)
			aw_dropout_poll(card);
		aw_sysfs_announce(card);
		next = min3(next, card->next_poll_ns, card->next_hold_ns);
	}
	return next;
}

static void sleep_until(u64 time_ns)
{
	ktime_t time = ns_to_ktime(time_ns);

	set_current_state(TASK_INTERRUPTIBLE);
	if (!test_bit(0, &kicked) && !kthread_should_stop() && !freezing(current))
		schedule_hrtimeout(&time, HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
	cond_resched();
}

/* It is frozen during a suspend and idle during a shutdown: both take links down. */
static int watch(void *unused)
{
	set_user_nice(current, HIGHEST_NICE);
	set_freezable();
	while (!kthread_freezable_should_stop(NULL)) {
		u64 next = aw_now_ns() + NSEC_PER_SEC;

		clear_bit(0, &kicked);
		smp_mb();
		mutex_lock(&aw_hardware);
		if (system_state <= SYSTEM_RUNNING)
			next = do_rounds();
		mutex_unlock(&aw_hardware);
		sleep_until(next);
	}
	return 0;
}

int aw_watch_init(void)
{
	struct task_struct *task = kthread_run(watch, NULL, "accelward");

	if (IS_ERR(task))
		return PTR_ERR(task);
	WRITE_ONCE(thread, task);
	aw_rescue_covers(AW_TASK_THREAD, task);
	return 0;
}

/* By now only a write to sysfs can still kick, and it does so under aw_hardware. */
void aw_watch_exit(void)
{
	struct task_struct *task = thread;

	mutex_lock(&aw_hardware);
	WRITE_ONCE(thread, NULL);
	mutex_unlock(&aw_hardware);
	aw_rescue_covers(AW_TASK_THREAD, NULL);
	kthread_stop(task);
}
