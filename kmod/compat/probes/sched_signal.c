// SPDX-License-Identifier: GPL-2.0-only
/* The list of tasks has a header of its own. */
#include <linux/sched/signal.h>
