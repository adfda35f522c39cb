/* SPDX-License-Identifier: GPL-2.0-only */
/* The last five minutes of one quantity. */
#pragma once

#include "base/macro.h"

#define SERIES_STEP_MS 2000
#define SERIES_POINTS 150
#define SERIES_SPAN_MS ((int64_t)SERIES_POINTS * SERIES_STEP_MS)
#define SERIES_GAP INT32_MIN

/* Starts zeroed. */
struct series {
	int64_t last_step;
	int count;
	int32_t points[SERIES_POINTS];
};

/* The latest value in a step stands for it. A step with none is a gap. */
void series_add(struct series *series, int64_t time_ms, int32_t value);

/* Has the newest value stand for the steps up to this time. */
void series_hold(struct series *series, int64_t time_ms);
/* Point 0 is the oldest and point count - 1 the newest. */
int32_t series_at(const struct series *series, int index);

/* Drops the points from the step of this time on, if an earlier one is left. */
void series_cut(struct series *series, int64_t time_ms);

/* trend.c: which way a series is going. */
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
