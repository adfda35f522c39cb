// SPDX-License-Identifier: GPL-2.0-only
/*
 * A suspend freezes the watchdog's pingers, and some watchdogs go on counting. So the pingers are
 * asked to stop the timer first. They answer by reading whether the host is still suspending.
 */
#include <linux/completion.h>
#include <linux/cred.h>
#include <linux/suspend.h>

#include "accelward.h"

#define ANSWER_MS 10000

static DECLARE_COMPLETION(answered);
static bool suspending;

bool aw_is_suspending(void)
{
	return READ_ONCE(suspending);
}

static bool is_pinger(const struct task_struct *task)
{
	return uid_eq(__task_cred(task)->euid, GLOBAL_ROOT_UID) && !task->exit_state &&
	       !strncmp(task->comm, AW_PINGER_NAME, sizeof(task->comm));
}

void aw_suspend_answer(void)
{
	if (aw_is_suspending())
		complete(&answered);
}

static bool ask_pingers(void)
{
	struct task_struct *task;
	bool asked = false;

	rcu_read_lock();
	for_each_process(task)
	{
		if (is_pinger(task) && !send_sig(AW_SUSPEND_SIGNAL, task, 1))
			asked = true;
	}
	rcu_read_unlock();
	return asked;
}

static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	bool begins = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		      event == PM_RESTORE_PREPARE;

	aw_heartbeat_forget_misses();
	reinit_completion(&answered);
	WRITE_ONCE(suspending, begins);
	if (!begins || !ask_pingers() ||
	    wait_for_completion_timeout(&answered, msecs_to_jiffies(ANSWER_MS)))
		return NOTIFY_DONE;
	pr_warn("the host does not sleep, since its watchdog cannot be stopped and would reset "
		"it\n");
	WRITE_ONCE(suspending, false);
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block notifier = { .notifier_call = on_power_event };

int aw_suspend_init(void)
{
	return register_pm_notifier(&notifier);
}

void aw_suspend_exit(void)
{
	unregister_pm_notifier(&notifier);
}
