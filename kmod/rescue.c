// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves a sleeping task of ours off a CPU that has stopped taking interrupts. Its timer would not
 * fire there, and the scheduler may well wake it there too, where it would wait for that CPU.
 */
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "accelward.h"

static struct rescue {
	struct work_struct work;
	struct task_struct *task; /* under aw_lock; holds a reference */
	struct cpumask allowed;
} rescues[AW_TASK_COUNT];

/* If the task is already waiting for that CPU, so does this. Nothing waits for it but an unload. */
static void move_here(struct work_struct *work)
{
	struct rescue *rescue = container_of(work, struct rescue, work);
	unsigned int here = raw_smp_processor_id();
	struct task_struct *task;

	raw_spin_lock_irq(&aw_lock);
	task = rescue->task;
	if (task)
		get_task_struct(task);
	raw_spin_unlock_irq(&aw_lock);
	if (!task)
		return;
	cpumask_copy(&rescue->allowed, aw_task_cpus(task));
	if (cpumask_test_cpu(here, &rescue->allowed) &&
	    !set_cpus_allowed_ptr(task, cpumask_of(here))) {
		wake_up_process(task);
		set_cpus_allowed_ptr(task, &rescue->allowed);
	}
	put_task_struct(task);
}

void aw_rescue_from(unsigned int cpu)
{
	unsigned int i;

	raw_spin_lock(&aw_lock);
	for (i = 0; i < AW_TASK_COUNT; i++)
		if (rescues[i].task && task_cpu(rescues[i].task) == cpu)
			queue_work_on(smp_processor_id(), system_highpri_wq, &rescues[i].work);
	/* The thread may sleep elsewhere, on a timer that was migrated to that CPU. */
	if (rescues[AW_TASK_THREAD].task && task_cpu(rescues[AW_TASK_THREAD].task) != cpu)
		aw_watch_kick();
	raw_spin_unlock(&aw_lock);
}

void aw_rescue_covers(enum aw_task which, struct task_struct *task)
{
	if (task)
		get_task_struct(task);
	raw_spin_lock_irq(&aw_lock);
	swap(task, rescues[which].task);
	raw_spin_unlock_irq(&aw_lock);
	if (task)
		put_task_struct(task);
}

int aw_rescue_init(void)
{
	unsigned int i;

	for (i = 0; i < AW_TASK_COUNT; i++)
		INIT_WORK(&rescues[i].work, move_here);
	return 0;
}

void aw_rescue_exit(void)
{
	unsigned int i;

	for (i = 0; i < AW_TASK_COUNT; i++)
		cancel_work_sync(&rescues[i].work);
}
