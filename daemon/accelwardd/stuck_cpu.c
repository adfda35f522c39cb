// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the daemon and the hooks from waiting for a stuck host. On x86, a fork, an exit or an
 * unmapping interrupts each CPU that last ran that process, and spins until it answers: a second
 * CPU would be lost, and with it perhaps the watchdog's pings.
 */
#include <malloc.h>
#include <sched.h>

#include "accelwardd/accelwardd.h"
#include "base/fork_check.h"
#include "base/helper.h"
#include "base/loop.h"
#include "hooks/hooks.h"

#if defined(__x86_64__) || defined(__i386__)
#define FORKS_SPIN true
#else
#define FORKS_SPIN false
#endif

/* The module repeats its report each minute. The record of the stall's end may be dropped. */
#define REPORTS_STOP_MS (3 * MINUTE_MS)
#define USUAL_TRIM_BYTES (128 * KIB)

static cpu_set_t stuck;
static struct timer limit;
static enum life_stage awaited;

/* The CPUs that take interrupts, in the order in which the pingers share them out. */
static int list_working(int ret[CPU_SETSIZE], bool ret_in_stuck_half[CPU_SETSIZE])
{
	bool has_stuck[PINGER_COUNT] = { false };
	int count = 0, seen = 0, halves[CPU_SETSIZE];
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	(void)sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int half = CPU_ISSET(cpu, &allowed) ? seen++ % PINGER_COUNT : -1;

		if (half >= 0 && CPU_ISSET(cpu, &stuck)) {
			has_stuck[half] = true;
		} else if (half >= 0) {
			halves[count] = half;
			ret[count++] = cpu;
		}
	}
	for (int i = 0; i < count; i++)
		ret_in_stuck_half[i] = has_stuck[halves[i]];
	return count;
}

/*
 * What starts on one CPU and stays there interrupts no other. It may still be lost, so it is best
 * taken from the pinger that has lost one already, and it is never the last.
 */
static struct hook_limits limits_for_a_stuck_cpu(void)
{
	bool in_stuck_half[CPU_SETSIZE], is_known = CPU_COUNT(&stuck) > 0;
	int cpus[CPU_SETSIZE], count = list_working(cpus, in_stuck_half);
	struct hook_limits limits = { .one_cpu = true, .cpu = MAX(sched_getcpu(), 0) };

	limits.wait = FORKS_SPIN && count - !is_known < 2;
	for (int i = 0; i < count; i++)
		if (in_stuck_half[i])
			limits.cpu = cpus[i];
	return limits;
}

static void adapt(void)
{
	bool may_be_stuck = CPU_COUNT(&stuck) > 0 ||
			    (awaited == LIFE_RCU && !module_link_has(AW_HOOK_HEARTBEAT));
	struct hook_limits limits =
		may_be_stuck ? limits_for_a_stuck_cpu() : (struct hook_limits){ 0 };
	bool held = (may_be_stuck && FORKS_SPIN) || awaited == LIFE_FORK;

	limits.no_fork = awaited == LIFE_FORK;
	hook_runs_limit(limits);
	helpers_hold(held);
	(void)mallopt(M_TRIM_THRESHOLD, held ? -1 : USUAL_TRIM_BYTES);
}

static void give_up(UNUSED void *data)
{
	CPU_ZERO(&stuck);
	adapt();
}

static void follow(const struct event *event)
{
	if (event->origin != ORIGIN_MODULE || event->signature_id != SIGNATURE_HEARTBEAT)
		return;
	if (event->lockup == LOCKUP_HARD) {
		CPU_SET(event->cpu, &stuck);
		timer_start(&limit, REPORTS_STOP_MS, give_up, NULL);
	} else {
		CPU_CLR(event->cpu, &stuck);
	}
	adapt();
}

void stuck_host_waits_for(enum life_stage stage)
{
	if (stage == awaited)
		return;
	awaited = stage;
	adapt();
}

static int start(void)
{
	if (!path_has_root())
		fork_check_start();
	return 0;
}

const struct part stuck_cpu_part = { .start = start, .event = follow };
