// SPDX-License-Identifier: GPL-2.0-only
/* Stuck CPUs. */
#include <linux/delay.h>
#include <linux/smp.h>

#include "standin.h"

static unsigned int stuck_ms;
static bool stuck_irqs_off;

void cpu_spin(unsigned int ms, bool irqs_off)
{
	u64 end;

	/* Lets the request that asked for this be answered first. */
	msleep(100);
	preempt_disable();
	if (irqs_off)
		local_irq_disable();
	end = ktime_get_mono_fast_ns() + (u64)ms * NSEC_PER_MSEC;
	while (ktime_get_mono_fast_ns() < end)
		cpu_relax();
	if (irqs_off)
		local_irq_enable();
	preempt_enable();
}

static void spin_for_a_while(struct work_struct *work)
{
	cpu_spin(stuck_ms, stuck_irqs_off);
}
static DECLARE_WORK(stuck_work, spin_for_a_while);

int cpu_stick(unsigned int cpu, unsigned int ms, bool irqs_off)
{
	if (cpu >= nr_cpu_ids || !cpu_online(cpu))
		return -ENXIO;
	flush_work(&stuck_work);
	stuck_ms = ms;
	stuck_irqs_off = irqs_off;
	queue_work_on(cpu, system_highpri_wq, &stuck_work);
	return 0;
}

static void do_nothing(void *unused)
{
}

/* As a flush of the TLB does: it spins, with interrupts on, until that CPU answers. */
int cpu_call(unsigned int cpu)
{
	return smp_call_function_single(cpu, do_nothing, NULL, 1);
}

static void spin_for_ever(void *unused)
{
	static const bool hung = true;

	local_irq_disable();
	while (READ_ONCE(hung))
		cpu_relax();
}

static void hang(struct work_struct *work)
{
	msleep(100);
	preempt_disable();
	smp_call_function(spin_for_ever, NULL, 0);
	spin_for_ever(NULL);
}
static DECLARE_WORK(hang_work, hang);

void cpu_hang_all(void)
{
	queue_work(system_highpri_wq, &hang_work);
}

void cpu_exit(void)
{
	flush_work(&stuck_work);
}
