// SPDX-License-Identifier: GPL-2.0-only
/*
 * Draws charts. Places along the time axis are in percent, and only the lines are stretched, so a
 * chart fits any width while its labels keep their size.
 */
#include <math.h>
#include <time.h>

#include "output/html/charts.h"

#define ROW 18 /* pixels, for a row of labels */
#define PLOT_HEIGHT 114
#define GRID 2000 /* the lines' own units, each way */
#define COLOURS 8
#define TIME_TICKS_MAX 8
#define MARKS_APART 0.07 /* of the axis: marks that are closer share a label */
/* About so many letters fit along the axis, on paper and on a phone. */
#define LETTERS_WIDE 100
#define LETTERS_NARROW 38
#define DAY_MS (24 * HOUR_MS)

struct value_axis {
	double bottom, top, step;
	int top_y;
};

static struct tm clock_parts(const struct html_charts *charts, int64_t time_ms)
{
	time_t seconds = time_ms / SECOND_MS;
	struct tm parts = { 0 };

	tzset();
	(void)(charts->utc ? gmtime_r : localtime_r)(&seconds, &parts);
	return parts;
}

static struct strbuf clock_text(const struct html_charts *charts, int64_t time_ms,
				const char *format)
{
	struct tm parts = clock_parts(charts, time_ms);
	struct strbuf word = { "" };

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	(void)strftime(word.text, sizeof(word.text), format, &parts);
#pragma GCC diagnostic pop
	return word;
}

static double percent_of(const struct html_charts *charts, int64_t time_ms)
{
	return 100 * plot_share(charts, time_ms);
}

/* From zero, in at most six round steps. */
static struct value_axis value_axis_of(const struct plot_chart *chart, int top_y)
{
	double least = 0, most = str_equal(chart->unit.text, "%") ? 100 : 1, step, power;

	for (size_t i = 0; i < chart->series_count; i++) {
		least = fmin(least, chart->series[i].least);
		most = fmax(most, chart->series[i].peak);
	}
	for (size_t i = 0; i < chart->limit_count; i++)
		most = fmax(most, chart->limits[i].value);
	step = fmax((most - least) / 6, chart->has_fractions ? 0 : 1);
	power = pow(10, floor(log10(step)));
	step = power * (step <= power ? 1 : step <= 2 * power ? 2 : step <= 5 * power ? 5 : 10);
	return (struct value_axis){ step * floor(least / step), step * ceil(most / step), step,
				    top_y };
}

static double depth_of(const struct value_axis *axis, double value)
{
	return (axis->top - value) / (axis->top - axis->bottom);
}

static double y_of(const struct value_axis *axis, double value)
{
	return axis->top_y + PLOT_HEIGHT * depth_of(axis, value);
}

static void draw_level(const char *class, double y)
{
	html_tags("<line class=\"%s\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>", class, y, y);
}

static void draw_upright(double percent, int from_y, int to_y)
{
	html_tags("<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>", percent, percent,
		  from_y, to_y);
}

static void draw_value_axis(const struct value_axis *axis)
{
	html_tags("<g class=\"axis values\" text-anchor=\"end\">");
	for (long i = lround((axis->top - axis->bottom) / axis->step); i >= 0; i--) {
		double value = axis->bottom + (double)i * axis->step;

		draw_level(i == 0 ? "base" : "", y_of(axis, value));
		html_tags("<text x=\"-6\" y=\"%.1f\" dy=\"4\">%g</text>", y_of(axis, value), value);
	}
	html_tags("</g>\n");
}

static int64_t time_step_ms(int64_t span_ms)
{
	static const int seconds[] = { 1,   2,	 5,    10,   15,   30,	 60,	120,
				       300, 600, 1200, 1800, 3600, 7200, 21600, 43200 };

	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++)
		if (span_ms < seconds[i] * SECOND_MS * TIME_TICKS_MAX)
			return seconds[i] * SECOND_MS;
	return (span_ms / (DAY_MS * TIME_TICKS_MAX) + 1) * DAY_MS;
}

static void draw_time_axis(const struct html_charts *charts, int top_y)
{
	int64_t span_ms = charts->to_ms - charts->from_ms, step_ms = time_step_ms(span_ms);
	int64_t local_ms =
		charts->from_ms + clock_parts(charts, charts->from_ms).tm_gmtoff * SECOND_MS;
	int64_t time_ms = charts->from_ms + (step_ms - local_ms % step_ms) % step_ms;
	const char *format = step_ms < MINUTE_MS ? "%T" : step_ms < DAY_MS ? "%R" : "%m-%d";

	html_tags("<g class=\"axis times\" text-anchor=\"middle\">");
	for (int i = 0; time_ms <= charts->to_ms; time_ms += step_ms, i++) {
		draw_upright(percent_of(charts, time_ms), top_y, top_y + PLOT_HEIGHT + 4);
		/* A phone has room for half of them. */
		html_tags("<text class=\"%s\" x=\"%.2f%%\" y=\"%d\">",
			  i % 2 && span_ms > 4 * step_ms ? "minor" : "",
			  percent_of(charts, time_ms), top_y + PLOT_HEIGHT + ROW - 2);
		html_text(clock_text(charts, time_ms, format).text);
		html_tags("</text>");
	}
	html_tags("</g>\n");
}

static void draw_spans(const struct html_charts *charts, int top_y)
{
	for (size_t i = 0; i < charts->spans.count; i++) {
		const struct plot_label *span = &charts->spans.at[i];
		double left = percent_of(charts, span->from_ms);
		double width = percent_of(charts, span->to_ms) - left;
		int letters = text_width(span->text.text);

		html_tags("<svg class=\"span %s %s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" "
			  "height=\"%d\"><rect width=\"100%%\" height=\"100%%\"/>",
			  i % 2 ? "odd" : "", html_class(span->style), left, width, top_y - ROW,
			  ROW + PLOT_HEIGHT);
		/* A label that does not fit is only in the list. */
		if (letters <= LETTERS_WIDE * width / 100) {
			html_tags("<text class=\"%s\" x=\"3\" y=\"13\">",
				  letters > LETTERS_NARROW * width / 100 ? "minor" : "");
			html_text(span->text.text);
			html_tags("</text>");
		}
		html_tags("</svg>\n");
	}
}

static bool is_on_axis(const struct html_charts *charts, const struct plot_label *mark)
{
	return mark->from_ms >= charts->from_ms && mark->from_ms <= charts->to_ms;
}

static void draw_marks(const struct html_charts *charts, int top_y)
{
	const struct plot_label *marks = charts->marks.at;

	for (size_t first = 0, end; first < charts->marks.count; first = end) {
		double left = percent_of(charts, marks[first].from_ms), drawn = -1;
		enum style style = STYLE_PLAIN;

		end = first + 1;
		if (!is_on_axis(charts, &marks[first]))
			continue;
		for (end = first; end < charts->marks.count; end++) {
			double percent = percent_of(charts, marks[end].from_ms);

			if (percent - left >= 100 * MARKS_APART || !is_on_axis(charts, &marks[end]))
				break;
			if (percent - drawn < 100.0 / PLOT_COLUMNS && marks[end].style <= style)
				continue;
			html_tags("<g class=\"mark %s\">", html_class(marks[end].style));
			draw_upright(percent, ROW - 3, top_y + PLOT_HEIGHT);
			html_tags("</g>");
			style = MAX(style, marks[end].style);
			drawn = percent;
		}
		html_tags("<g class=\"mark %s\"><text x=\"%.2f%%\" y=\"12\" "
			  "text-anchor=\"middle\">%zu",
			  html_class(style), left, first + 1);
		if (end > first + 1)
			html_tags("\u2013%zu", end);
		html_tags("</text></g>\n");
	}
}

static bool is_alone(const struct plot_series *series, size_t i)
{
	return series->points[i].after_gap &&
	       (i + 1 == series->count || series->points[i + 1].after_gap);
}

static bool is_on_the_level(const struct plot_series *series, size_t i)
{
	const struct plot_point *point = &series->points[i];

	return !point->after_gap && i + 1 < series->count && !point[1].after_gap &&
	       point[-1].value == point->value && point[1].value == point->value;
}

/* With dots, only the points that have a gap on each side, which a line would not show. */
static void draw_path(const struct html_charts *charts, const struct value_axis *axis,
		      const struct plot_series *series, bool dots)
{
	long x = 0, y = 0;

	for (size_t i = 0; i < series->count; i++) {
		const struct plot_point *point = &series->points[i];
		long next_x = lround(GRID * plot_share(charts, point->time_ms));
		long next_y = lround(GRID * depth_of(axis, point->value));

		if (is_alone(series, i) != dots || is_on_the_level(series, i))
			continue;
		if (point->after_gap)
			html_tags("M%ld %ld%s", next_x, next_y, dots ? "h0" : "");
		else
			html_tags("l%ld %ld", next_x - x, next_y - y);
		x = next_x;
		y = next_y;
	}
}

static void draw_series(const struct html_charts *charts, const struct plot_chart *chart,
			const struct value_axis *axis)
{
	html_tags("<svg class=\"series\" y=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
		  "preserveAspectRatio=\"none\">",
		  axis->top_y, PLOT_HEIGHT, GRID, GRID);
	/* The first is drawn last, on top. */
	for (size_t i = chart->series_count; i-- > 0;) {
		if (chart->series[i].count == 0)
			continue;
		html_tags("<path class=\"s%zu%s\" d=\"", i % COLOURS, i < COLOURS ? "" : " again");
		draw_path(charts, axis, &chart->series[i], false);
		html_tags("\"/><path class=\"s%zu dots\" d=\"", i % COLOURS);
		draw_path(charts, axis, &chart->series[i], true);
		html_tags("\"/>\n");
	}
	html_tags("</svg>");
}

static struct strbuf amount_text(const struct plot_chart *chart, double value)
{
	const char *unit = chart->unit.text;
	struct strbuf word = { "" };

	STR_ADD(word.text, fabs(value) >= 100 ? "%.0f%s%s" : "%.3g%s%s", value,
		*unit && !str_equal(unit, "%") ? " " : "", unit);
	return word;
}

static void print_key(const char *class, const char *name, const char *amount)
{
	html_tags("<span class=\"key\"><i class=\"%s\"></i>", class);
	html_text(name);
	html_tags(" ");
	html_element("span", "dim", amount);
	html_tags("</span> ");
}

static void print_legend(const struct plot_chart *chart)
{
	html_tags("<figcaption>");
	html_element("b", "",
		     chart->unit.text[0]
			     ? phrase_of(_("%s (%s)"), chart->title.text, chart->unit.text).text
			     : chart->title.text);
	for (size_t i = 0; i < chart->series_count; i++) {
		const struct plot_series *series = &chart->series[i];

		if (series->count > 0)
			print_key(
				phrase_of("s%zu%s", i % COLOURS, i < COLOURS ? "" : " again").text,
				series->name.text,
				phrase_of(_("peak %s"), amount_text(chart, series->peak).text)
					.text);
	}
	for (size_t i = 0; i < chart->limit_count; i++)
		print_key("limit", chart->limits[i].name.text,
			  amount_text(chart, chart->limits[i].value).text);
	html_tags("</figcaption>\n");
}

static void print_chart(const struct html_charts *charts, const struct plot_chart *chart)
{
	int top_y = (charts->marks.count ? ROW : ROW / 2) + (charts->spans.count ? ROW : 0);
	struct value_axis axis = value_axis_of(chart, top_y);

	html_tags("<figure>");
	print_legend(chart);
	html_tags(
		"<div class=\"plot\"><svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"",
		top_y + PLOT_HEIGHT + ROW);
	html_text(chart->title.text);
	html_tags("\">\n");
	draw_spans(charts, top_y);
	draw_time_axis(charts, top_y);
	draw_value_axis(&axis);
	for (size_t i = 0; i < chart->limit_count; i++)
		draw_level("limit", y_of(&axis, chart->limits[i].value));
	draw_marks(charts, top_y);
	draw_series(charts, chart, &axis);
	html_tags("</svg></div></figure>\n");
}

static void list_labels(FILE *out, const struct html_charts *charts)
{
	static const struct column columns[] = { { NULL, COLUMN_OPTIONAL | COLUMN_RIGHT },
						 { NULL },
						 { NULL, COLUMN_WRAP } };
	struct table table = TABLE(columns);

	for (size_t i = 0; i < charts->spans.count; i++) {
		const struct plot_label *span = &charts->spans.at[i];

		table_add_text(&table, "");
		table_add(&table, STYLE_DIM, "%s\u2013%s",
			  clock_text(charts, span->from_ms, "%T").text,
			  clock_text(charts, span->to_ms, "%T").text);
		table_add(&table, span->style, "%s", span->text.text);
	}
	for (size_t i = 0; i < charts->marks.count; i++) {
		const struct plot_label *mark = &charts->marks.at[i];

		table_add(&table, MAX(mark->style, STYLE_BOLD), "%zu", i + 1);
		table_add(
			&table, STYLE_DIM, "%s",
			clock_text(charts, mark->from_ms, is_on_axis(charts, mark) ? "%T" : "%F %T")
				.text);
		table_add_text(&table, mark->text.text);
	}
	table_flush(&table, out, 0);
}

void svg_print_charts(FILE *out, const struct html_charts *charts)
{
	bool any = false;

	html_catch_up(out);
	for (size_t i = 0; i < charts->count; i++) {
		if (charts->at[i].has_points)
			print_chart(charts, &charts->at[i]);
		any |= charts->at[i].has_points;
	}
	if (!any)
		paragraph_print(out, "", STYLE_DIM, _("No readings."));
	list_labels(out, charts);
	if (any || charts->marks.count || charts->spans.count)
		paragraph_print(out, "", STYLE_DIM,
				_("The time axis starts at %s (UTC%s). A line breaks where there "
				  "was no reading."),
				clock_text(charts, charts->from_ms, "%F %T").text,
				clock_text(charts, charts->from_ms, "%z").text);
}
