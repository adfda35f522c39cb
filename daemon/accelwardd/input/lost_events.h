/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that were dropped before the daemon saw them. */
#pragma once

#include "base/macro.h"

enum loss {
	LOSS_KERNEL,	 /* the kernel rate-limited events, or a queue of its own overflowed */
	LOSS_LOG,	 /* the kernel log overran the daemon */
	LOSS_MODULE_LOG, /* the kernel log overran the module */
	LOSS_RING,	 /* the module's ring overran the daemon */
	LOSS_COUNT,
};

/* Has the loss told, and every card checked, in a moment. past: before the daemon started. */
void events_lost(enum loss loss, uint64_t count, bool past);
