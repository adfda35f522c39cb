// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the daemon from waiting for a CPU that takes no interrupts. On x86, a fork, an exit or an
 * unmapping interrupts each CPU that last ran that process, and spins until it answers: a second
 * CPU would be lost, and with it perhaps the watchdog's pings.
 */
#include <malloc.h>
#include <sched.h>

#include "accelwardd/accelwardd.h"
#include "base/helper.h"
#include "base/loop.h"

#if defined(__x86_64__) || defined(__i386__)

/* In case the record of the stall's end is dropped. */
#define HOLD_LONGEST_MS (5 * MINUTE_MS)
#define USUAL_TRIM_BYTES (128 * KIB)

static cpu_set_t stuck;
static struct timer limit;

static void hold(bool held)
{
	helpers_hold(held);
	(void)mallopt(M_TRIM_THRESHOLD, held ? -1 : USUAL_TRIM_BYTES);
}

static void give_up(UNUSED void *data)
{
	CPU_ZERO(&stuck);
	hold(false);
}

static void follow(const struct event *event)
{
	if (event->origin != ORIGIN_MODULE || event->signature_id != SIGNATURE_HEARTBEAT)
		return;
	if (event->lockup == LOCKUP_HARD && event->stuck_ms < HOLD_LONGEST_MS) {
		CPU_SET(event->cpu, &stuck);
		timer_start(&limit, HOLD_LONGEST_MS - event->stuck_ms, give_up, NULL);
	} else {
		CPU_CLR(event->cpu, &stuck);
	}
	hold(CPU_COUNT(&stuck) > 0);
}

const struct part stuck_cpu_part = { .event = follow };

#else

const struct part stuck_cpu_part = { 0 };

#endif
