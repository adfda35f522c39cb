// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the lines and labels of a stack of charts, in a size that their length does not change.
 */
#include "output/html/charts.h"

#include <math.h>

/* A file from elsewhere may hold any number. No reading or date comes near these. */
#define VALUE_MAX 1e15
#define TIME_MAX_MS (1LL << 47)

/* Adds a zeroed item to an array, and gives its address, or NULL. */
#define APPEND(charts, array, count) \
	((__typeof__(array))append(charts, (void **)&(array), &(count), sizeof(*(array))))

static void *append(struct html_charts *charts, void **array, size_t *count, size_t size)
{
	char *items = realloc(*array, (*count + 1) * size);

	charts->incomplete |= !items;
	if (!items)
		return NULL;
	*array = items;
	return memset(items + (*count)++ * size, 0, size);
}

struct html_charts *html_charts_new(int64_t from_ms, int64_t to_ms, bool utc)
{
	struct html_charts *charts = calloc(1, sizeof(*charts));

	if (!charts)
		return NULL;
	charts->from_ms = MIN(MAX(from_ms, -TIME_MAX_MS), TIME_MAX_MS);
	charts->to_ms = MAX(MIN(to_ms, TIME_MAX_MS), charts->from_ms + SECOND_MS);
	charts->utc = utc;
	return charts;
}

static struct plot_chart *newest_chart(const struct html_charts *charts)
{
	return charts && charts->count > 0 ? &charts->at[charts->count - 1] : NULL;
}

void html_chart(struct html_charts *charts, const char *title, const char *unit)
{
	struct plot_chart *chart = charts ? APPEND(charts, charts->at, charts->count) : NULL;

	if (!chart)
		return;
	STR_SET(chart->title.text, title);
	STR_SET(chart->unit.text, unit);
}

void html_series(struct html_charts *charts, const char *name, int64_t gap_ms)
{
	struct plot_chart *chart = newest_chart(charts);
	struct plot_series *series =
		chart ? APPEND(charts, chart->series, chart->series_count) : NULL;

	if (series)
		*series = (struct plot_series){ phrase_of("%s", name), gap_ms, true, NAN, NAN };
}

static int column_of(const struct html_charts *charts, int64_t time_ms)
{
	return (int)(plot_share(charts, time_ms) * PLOT_COLUMNS);
}

/* Its first, lowest, highest and last points draw a column as all of them would. */
static void thin_column(struct plot_series *series)
{
	struct plot_point *points = series->points + series->column_start;
	size_t count = series->count - series->column_start, lowest = 0, highest = 0, kept = 0;

	for (size_t i = 0; i < count; i++) {
		lowest = points[i].value < points[lowest].value ? i : lowest;
		highest = points[i].value > points[highest].value ? i : highest;
	}
	for (size_t i = 0; i < count; i++)
		if (i == 0 || i == lowest || i == highest || i == count - 1)
			points[kept++] = points[i];
	series->count = series->column_start + kept;
}

void html_point(struct html_charts *charts, int64_t time_ms, double value)
{
	struct plot_chart *chart = newest_chart(charts);
	struct plot_series *series;
	struct plot_point *point;
	int64_t before_ms;

	if (!chart || chart->series_count == 0)
		return;
	series = &chart->series[chart->series_count - 1];
	if (!(fabs(value) < VALUE_MAX) || time_ms < charts->from_ms || time_ms > charts->to_ms) {
		series->in_gap = true;
		return;
	}
	before_ms = series->count > 0 ? series->points[series->count - 1].time_ms : time_ms;
	/* The clock may have been set back. */
	series->in_gap |= time_ms < before_ms || time_ms - before_ms > series->gap_ms;
	if (column_of(charts, time_ms) != column_of(charts, before_ms))
		series->column_start = series->count;
	point = APPEND(charts, series->points, series->count);
	if (!point)
		return;
	/* A gap inside one column is too narrow to see. */
	*point = (struct plot_point){ time_ms, value,
				      series->in_gap && series->column_start == series->count - 1 };
	series->in_gap = false;
	series->least = fmin(series->least, value);
	series->peak = fmax(series->peak, value);
	chart->has_points = true;
	chart->has_fractions |= value != floor(value);
	thin_column(series);
}

void html_limit(struct html_charts *charts, const char *name, double value)
{
	struct plot_chart *chart = newest_chart(charts);
	struct plot_limit *limit;

	if (!chart || !(value > 0 && value < VALUE_MAX))
		return;
	for (size_t i = 0; i < chart->limit_count; i++)
		if (chart->limits[i].value == value)
			return;
	limit = APPEND(charts, chart->limits, chart->limit_count);
	if (limit)
		*limit = (struct plot_limit){ phrase_of("%s", name), value };
}

static void add_label(struct html_charts *charts, struct plot_labels *labels,
		      const struct plot_label *label)
{
	struct plot_label *place = APPEND(charts, labels->at, labels->count);

	if (!place)
		return;
	*place = *label;
	place->order = labels->count;
}

static int compare_labels(const void *first, const void *second)
{
	const struct plot_label *a = first, *b = second;

	if (a->from_ms != b->from_ms)
		return a->from_ms < b->from_ms ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static void sort_labels(struct plot_labels *labels)
{
	if (labels->count > 0)
		qsort(labels->at, labels->count, sizeof(*labels->at), compare_labels);
}

void html_span(struct html_charts *charts, int64_t from_ms, int64_t to_ms, enum style style,
	       const char *label)
{
	if (charts && from_ms <= to_ms && from_ms <= charts->to_ms && to_ms >= charts->from_ms)
		add_label(charts, &charts->spans,
			  &(struct plot_label){ MAX(from_ms, charts->from_ms),
						MIN(to_ms, charts->to_ms), style,
						phrase_of("%s", label) });
}

void html_mark(struct html_charts *charts, int64_t time_ms, enum style style, const char *label)
{
	if (charts && time_ms >= -TIME_MAX_MS && time_ms <= TIME_MAX_MS)
		add_label(charts, &charts->marks,
			  &(struct plot_label){ time_ms, time_ms, style, phrase_of("%s", label) });
}

void html_charts_flush(struct html_charts *charts, FILE *out)
{
	if (!charts || charts->incomplete)
		html_out_of_memory();
	if (!charts)
		return;
	sort_labels(&charts->spans);
	sort_labels(&charts->marks);
	svg_print_charts(out, charts);
	for (struct plot_chart *chart = charts->at; charts->count-- > 0; chart++) {
		for (size_t i = 0; i < chart->series_count; i++)
			free(chart->series[i].points);
		free(chart->series);
		free(chart->limits);
	}
	free(charts->at);
	free(charts->spans.at);
	free(charts->marks.at);
	free(charts);
}
