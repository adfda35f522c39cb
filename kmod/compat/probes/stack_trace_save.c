// SPDX-License-Identifier: GPL-2.0-only
/* A stack trace is saved into a plain array. */
#include <linux/stacktrace.h>

static inline void probe(void)
{
	stack_trace_save(NULL, 0, 0);
}
