// SPDX-License-Identifier: GPL-2.0-only
#include "model/series.h"

void series_add(struct series *series, int64_t time_ms, int32_t value)
{
	int64_t step = MAX(time_ms, 0) / SERIES_STEP_MS;

	if (series->count == 0 || step - series->last_step >= SERIES_POINTS) {
		series->count = 1;
		series->last_step = step;
	}
	while (series->last_step < step) {
		series->points[++series->last_step % SERIES_POINTS] = SERIES_GAP;
		series->count = MIN(series->count + 1, SERIES_POINTS);
	}
	series->points[series->last_step % SERIES_POINTS] = value;
}

void series_hold(struct series *series, int64_t time_ms)
{
	while (series->count > 0 && series->last_step < time_ms / SERIES_STEP_MS)
		series_add(series, (series->last_step + 1) * SERIES_STEP_MS,
			   series_at(series, series->count - 1));
}

int32_t series_at(const struct series *series, int index)
{
	return series->points[(series->last_step - (series->count - 1 - index)) % SERIES_POINTS];
}

void series_cut(struct series *series, int64_t time_ms)
{
	while (series->count > 1 && (series->last_step >= time_ms / SERIES_STEP_MS ||
				     series_at(series, series->count - 1) == SERIES_GAP)) {
		series->last_step--;
		series->count--;
	}
}
