/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a host should take new work, as its status tells. */
#pragma once

#include "output/text/field.h"
#include <jansson.h>

enum check_level {
	CHECK_OK,
	CHECK_WARNING,	/* needs a look, and is no reason to take the host out of service */
	CHECK_CRITICAL, /* a card cannot run jobs */
};

const char *check_level_name(enum check_level health);

/*
 * Adds a {"level", "device", "text"} for each problem to the array, the most severe first.
 * cards_wanted is how many cards the operator says there are, or 0.
 */
enum check_level check_judge(const json_t *status, size_t cards_wanted, json_t *problems);
/* The most severe problem, cut to fit, and how many others there are. */
struct phrase check_line(const json_t *status, const json_t *problems, size_t most_bytes);

/*
 * node-problem-detector's exit status for each enum check_level. It has no warning: 0 would look
 * healthy, and 1 would have the node drained. It cuts a longer message at a byte, even inside a
 * character.
 */
#define NPD_STATUSES    \
	{               \
		0, 2, 1 \
	}
#define NPD_LINE_MAX 80
