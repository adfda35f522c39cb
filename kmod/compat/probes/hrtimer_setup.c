// SPDX-License-Identifier: GPL-2.0-only
/* A timer gets its function when it is set up. */
#include <linux/hrtimer.h>

static inline void probe(struct hrtimer *timer)
{
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
