/* SPDX-License-Identifier: GPL-2.0-only */
/* The resets and reboots that have been attempted, as far as a budget still counts them. */
#pragma once

#include "model/quarantine.h"

#define BUDGET_MAX 16

struct attempts {
	int count;
	struct attempt {
		int64_t wall_ms;
		int64_t uptime_ms; /* monotonic; -1 if it was in an earlier boot */
	} at[BUDGET_MAX];	   /* newest first */
};

struct account {
	struct suspect_card card;
	struct attempts resets;
	bool spent; /* it failed with no reset left, and is fenced at each boot until cleared */
};

struct ledger {
	uint64_t revision; /* rises with each change */
	struct attempts reboots;
	int count;
	struct account accounts[CARDS_MAX];
};
