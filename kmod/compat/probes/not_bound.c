// SPDX-License-Identifier: GPL-2.0-only
/* The bus tells of a probe that failed. */
#include <linux/device.h>

static inline void probe(unsigned long *action)
{
	*action = BUS_NOTIFY_DRIVER_NOT_BOUND;
}
