// SPDX-License-Identifier: GPL-2.0-only
/* CPUs without a tick are told by a housekeeping flag. */
#include <linux/sched/isolation.h>

static inline void probe(void)
{
	housekeeping_cpumask(HK_FLAG_TICK);
}
