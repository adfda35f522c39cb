/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What outlives a reboot: the resets and reboots that a budget still counts, operators' fences, and
 * the best that each link has been.
 */
#pragma once

#include "model/known_card.h"

#define BUDGET_MAX 16
#define LINKS_MAX (2 * CARDS_MAX)

struct attempts {
	int count;
	struct attempt {
		int64_t wall_ms;
		int64_t uptime_ms; /* monotonic; -1 if it was in an earlier boot */
	} at[BUDGET_MAX];	   /* newest first */
};

struct card_budget {
	struct known_card card;
	struct attempts resets;
	bool spent;  /* it failed with no reset left, and is fenced at each boot until cleared */
	bool fenced; /* by an operator, likewise */
	char fence_reason[FENCE_REASON_MAX + 1];
};

struct link_record {
	bdf_t port;
	char model[36]; /* of the card directly below it, or empty */
	int width, speed;
	bool accepted; /* by an operator, though both its ends can do better */
};

struct budgets {
	uint64_t revision; /* rises with each change */
	struct attempts reboots;
	int count;
	struct card_budget cards[CARDS_MAX];
	int link_count;
	struct link_record links[LINKS_MAX];
};
