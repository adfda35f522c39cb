/* SPDX-License-Identifier: GPL-2.0-only */
/* Which way a series is going. */
#pragma once

#include "model/series.h"

enum direction {
	TREND_UNKNOWN, /* fewer than two readings */
	TREND_STEADY,
	TREND_RISING,
	TREND_FALLING,
};

struct trend {
	enum direction direction;
	int32_t first, last, lowest, highest;
	int64_t span_ms; /* from first to last */
	int64_t flat_ms; /* how long it has stayed within the noise of last */
	double per_second;
	bool sustained; /* it rose in each third of the span: a climb, not a step */
};

/*
 * Over the last window_ms. A change of no more than noise is none. What has been flat for the later
 * half of the span is steady, whatever came before.
 */
struct trend trend_of(const struct series *series, int64_t window_ms, int32_t noise);

/* Of memory in MiB, over the last minute, with 1% as noise. */
struct trend memory_trend(const struct series *series);

/* "steady", "rising", "falling", or NULL. */
const char *direction_name(enum direction direction);
