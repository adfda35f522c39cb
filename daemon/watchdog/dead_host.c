// SPDX-License-Identifier: GPL-2.0-only
/*
 * In a pinger. Until the host is dead, nothing here blocks or allocates. From then on it may, since
 * the pings have stopped: the watchdog's timeout is the time for the record and the hooks.
 */
#include "base/clock.h"
#include "watchdog/crash_image.h"
#include "watchdog/forced_reset.h"

/* Time for the hooks before a crash dump, which ends them. */
#define CRASH_AFTER_MS (45 * SECOND_MS)
/* Some watchdogs only raise an alarm, and firmware can keep others from resetting. */
#define WATCHDOG_LATE_MS (10 * SECOND_MS)

/* Only time in which this pinger ran counts, so a paused VM or a stalled BMC is no failure. */
static int64_t count_failure(struct life_watch *watch, int64_t step_ms, bool has_testers)
{
	volatile struct life *life = watch->life;
	uint32_t passes = life_passes(life);
	int64_t failed_ms = life->failed_ms[watch->half];

	if (passes != watch->passes || !has_testers)
		failed_ms = 0;
	else if (life_stage_of(life) != LIFE_PASSED)
		failed_ms = MAX(failed_ms + step_ms,
				MAX(life->reports[0].stuck_ms, life->reports[1].stuck_ms));
	watch->passes = passes;
	life->failed_ms[watch->half] = failed_ms;
	return failed_ms;
}

/* One pinger at most waits for the disk, so that the other can ping a host that recovers. */
static void record(struct life_watch *watch, int64_t failed_ms)
{
	struct forced_reset reset = { RESET_DEAD_HOST,
				      .within_ms = watch->timeout_ms + 2 * WATCHDOG_LATE_MS };

	if (__sync_lock_test_and_set(&watch->life->storing, 1))
		return;
	watch->stored = true;
	reset.failure = life_failure_now(life_stage_of(watch->life), failed_ms);
	kernel_log_say("resetting: %s", life_failure_event(&reset.failure, "").meaning);
	(void)forced_reset_save(&reset);
}

void life_watch_withdraw(struct life_watch *watch)
{
	if (!watch->stored)
		return;
	kernel_log_say("the reset is called off");
	forced_reset_withdraw();
	watch->stored = false;
	watch->life->storing = 0;
}

static void end_the_host(struct life_watch *watch)
{
	if (!watch->crashed && watch->dead_ms >= MIN(watch->timeout_ms / 2, CRASH_AFTER_MS)) {
		watch->crashed = true;
		/* The dump gets a whole timeout. */
		if (has_crash_kernel() && watch->ping())
			sysrq_trigger('c');
	}
	if (watch->dead_ms >= watch->timeout_ms + WATCHDOG_LATE_MS)
		sysrq_trigger('b');
}

void life_watch_turn(struct life_watch *watch, bool has_testers)
{
	volatile struct life *life = watch->life;
	int64_t now_ms = clock_monotonic_ms();
	int64_t step_ms = MIN(now_ms - watch->looked_ms, 2 * watch->period_ms);
	int64_t failed_ms = count_failure(watch, step_ms, has_testers);
	bool was_dead = life->dead[watch->half];
	/* The failure began up to a period before the test that met it, and turns can be late. */
	bool dead = life->policy.may_reset && failed_ms > 0 &&
		    failed_ms + 2 * watch->period_ms >= life->policy.dead_after_ms;

	watch->looked_ms = now_ms;
	life->dead[watch->half] = dead;
	if (!dead) {
		watch->crashed = false;
		watch->dead_ms = 0;
		(void)watch->ping();
		life_watch_withdraw(watch);
	} else if (!was_dead) {
		record(watch, failed_ms);
	} else {
		watch->dead_ms += step_ms;
		end_the_host(watch);
	}
}
