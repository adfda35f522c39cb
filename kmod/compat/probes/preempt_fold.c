// SPDX-License-Identifier: GPL-2.0-only
/* A request to reschedule is also kept in the preemption count. */
#include <linux/preempt.h>

static inline void probe(void)
{
	set_preempt_need_resched();
}
