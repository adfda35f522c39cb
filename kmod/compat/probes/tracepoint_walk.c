// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoints are found by walking them, not registered by name. */
#include <linux/tracepoint.h>

static inline void probe(void)
{
	for_each_kernel_tracepoint(NULL, NULL);
}
