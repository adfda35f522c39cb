// SPDX-License-Identifier: GPL-2.0-only
/* A timer can insist on running in the interrupt itself. */
#include <linux/hrtimer.h>

static inline void probe(enum hrtimer_mode *mode)
{
	*mode = HRTIMER_MODE_REL_PINNED_HARD;
}
