/* SPDX-License-Identifier: GPL-2.0-only */
/* What charts.c gathers, and svg.c draws. */
#pragma once

#include "output/html/markup.h"
#include "output/text/field.h"

/* Points are thinned to at most four in each of so many parts of the time axis. */
#define PLOT_COLUMNS 400

struct plot_point {
	int64_t time_ms;
	double value;
	bool after_gap;
};

struct plot_series {
	struct phrase name;
	int64_t gap_ms;
	bool in_gap;
	double least, peak;
	struct plot_point *points;
	size_t count;
	size_t column_start; /* the first of the points in the newest column */
};

struct plot_limit {
	struct phrase name;
	double value;
};

struct plot_chart {
	struct phrase title;
	struct strbuf unit;
	bool has_points, has_fractions;
	struct plot_series *series;
	struct plot_limit *limits;
	size_t series_count, limit_count;
};

/* A span, or a mark, which ends where it starts. */
struct plot_label {
	int64_t from_ms, to_ms;
	enum style style;
	struct phrase text;
	size_t order; /* in which they were added */
};

struct plot_labels {
	struct plot_label *at; /* in order of time, once they are flushed */
	size_t count;
};

struct html_charts {
	int64_t from_ms, to_ms;
	bool utc, incomplete;
	struct plot_chart *at;
	size_t count;
	struct plot_labels spans, marks;
};

/* From 0 at the left edge to 1 at the right. */
static inline double plot_share(const struct html_charts *charts, int64_t time_ms)
{
	return ((double)time_ms - (double)charts->from_ms) /
	       (double)(charts->to_ms - charts->from_ms);
}

/* svg.c */
void svg_print_charts(FILE *out, const struct html_charts *charts);
