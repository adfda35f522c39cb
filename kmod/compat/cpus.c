// SPDX-License-Identifier: GPL-2.0-only
/* CPU hot-plug, and CPUs that must not be disturbed. */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "compat.h"

#if defined(AW_HAVE_HOUSEKEEPING_TYPE) || defined(AW_HAVE_HOUSEKEEPING_FLAG)
#include <linux/sched/isolation.h>
#endif

bool aw_cpu_is_tickless(unsigned int cpu)
{
#if defined(AW_HAVE_HOUSEKEEPING_TYPE)
	return !cpumask_test_cpu(cpu, housekeeping_cpumask(HK_TYPE_TICK));
#elif defined(AW_HAVE_HOUSEKEEPING_FLAG)
	return !cpumask_test_cpu(cpu, housekeeping_cpumask(HK_FLAG_TICK));
#else
	return false;
#endif
}

#ifdef AW_HAVE_CPUHP

static int state;

int aw_cpus_follow(int (*online)(unsigned int cpu), int (*offline)(unsigned int cpu))
{
	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "accelward:online", online, offline);
	return min(state, 0);
}

void aw_cpus_unfollow(void)
{
	cpuhp_remove_state(state);
}

#else

static int (*on_online)(unsigned int cpu);
static int (*on_offline)(unsigned int cpu);

static void call_here(void *online)
{
	(online ? on_online : on_offline)(smp_processor_id());
}

static void call_on(unsigned int cpu, bool online)
{
	smp_call_function_single(cpu, call_here, online ? &online : NULL, 1);
}

static int on_cpu_event(struct notifier_block *block, unsigned long action, void *cpu)
{
	action &= ~CPU_TASKS_FROZEN;
	if (action == CPU_ONLINE || action == CPU_DOWN_FAILED || action == CPU_DOWN_PREPARE)
		call_on((unsigned long)cpu, action != CPU_DOWN_PREPARE);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_cpu_event };

int aw_cpus_follow(int (*online)(unsigned int cpu), int (*offline)(unsigned int cpu))
{
	unsigned int cpu;

	on_online = online;
	on_offline = offline;
	cpu_notifier_register_begin();
	for_each_online_cpu(cpu)
		call_on(cpu, true);
	__register_cpu_notifier(&notifier);
	cpu_notifier_register_done();
	return 0;
}

void aw_cpus_unfollow(void)
{
	unsigned int cpu;

	cpu_notifier_register_begin();
	__unregister_cpu_notifier(&notifier);
	for_each_online_cpu(cpu)
		call_on(cpu, false);
	cpu_notifier_register_done();
}

#endif
