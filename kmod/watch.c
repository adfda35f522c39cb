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

/* An answer that came during the round is still good for the next, which it has asked for. */
static u64 follow_doubt(struct aw_card *card, u64 round_ns)
{
	u64 next;

	raw_spin_lock_irq(&aw_lock);
	aw_doubt_expire(card, round_ns);
	next = aw_doubt_follow(card);
	raw_spin_unlock_irq(&aw_lock);
	return next;
}

/* Fences come first, and errors and the log before the polls: they may explain a silent card. */
static u64 do_rounds(void)
{
	u64 round_ns = aw_now_ns(), next;
	struct aw_card *card;
	unsigned int i;

	aw_fences_run(NULL);
	if (aw_aer_run())
		aw_fences_run(NULL);
	aw_requests_run();
	next = aw_storms_run();
	next = min(next, aw_next_turn_ns(aw_log_read() ? LOG_PERIOD_MS : LOG_BACKLOG_MS));
	aw_for_each_card(card, i) {
		next = min(next, follow_doubt(card, round_ns));
		if (aw_now_ns() >= card->next_poll_ns)
			aw_dropout_poll(card);
		aw_sysfs_announce(card);
		next = min3(next, card->next_poll_ns, card->fence.next_ns);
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
