// SPDX-License-Identifier: GPL-2.0-only
/* The markup of a page. tests/cli/test_html.py opens pages in a browser. */
#include <math.h>

#include "../asserts.h"
#include "base/str.h"
#include "output/html/html.h"

#define START_MS 1740000000000LL
#define HOSTILE "<q x='\"'>&amp;"
#define ESCAPED "&#60;q x=&#39;&#34;&#39;&#62;&#38;amp;"

static int count_of(const char *text, const char *part)
{
	int count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

/* One chart with one line, over so many seconds. */
static struct html_charts *one_line(int64_t seconds)
{
	struct html_charts *charts =
		html_charts_new(START_MS, START_MS + seconds * SECOND_MS, /* utc= */ true);

	html_chart(charts, "Heat", "%");
	html_series(charts, "card", 2 * SECOND_MS);
	return charts;
}

static char *page_of(struct html_charts *charts)
{
	FILE *out = html_begin("Title");

	html_charts_flush(charts, out);
	return html_end(out);
}

static void every_text_is_escaped(UNUSED void **state)
{
	static const struct column columns[] = { { HOSTILE } };
	AUTO_FREE char *page = NULL;
	struct html_charts *charts = one_line(10);
	struct table table = TABLE(columns);
	json_t *list = json_pack("[s]", HOSTILE);
	FILE *out = html_begin(HOSTILE);

	html_verdict(out, STYLE_BAD, HOSTILE);
	paragraph_print(out, HOSTILE, STYLE_PLAIN, "%s", HOSTILE);
	sentences_print(out, list, HOSTILE, true);
	table_add_text(&table, HOSTILE);
	table_flush(&table, out, 2);
	(void)fputs(HOSTILE "\033\xff", out);
	html_chart(charts, HOSTILE, HOSTILE);
	html_series(charts, HOSTILE, SECOND_MS);
	html_point(charts, START_MS, 1);
	html_limit(charts, HOSTILE, 2);
	html_span(charts, START_MS, START_MS + 5 * SECOND_MS, STYLE_PLAIN, HOSTILE);
	html_mark(charts, START_MS, STYLE_PLAIN, HOSTILE);
	html_charts_flush(charts, out);
	page = html_end(out);
	json_decref(list);
	assert_null(strstr(page, "<q"));
	assert_int_equal(count_of(page, ESCAPED), 22);
	assert_has(page, "<pre>" ESCAPED "?\?</pre>");
}

static void a_page_has_the_language_and_gives_the_terminal_back(UNUSED void **state)
{
	AUTO_FREE char *page = NULL;
	FILE *out;

	terminal_set(&(struct terminal){ .language = LANGUAGE_ZH_CN, .gbk = true, .columns = 20 });
	out = html_begin(_("Evidence"));
	assert_null(markup_of(stderr));
	paint(out, STYLE_BAD, _("Evidence"));
	page = html_end(out);
	assert_has(page, "<html lang=\"zh-CN\">");
	assert_has(page, "<pre>证据</pre>");
	assert_true(terminal()->gbk && terminal()->columns == 20 && !terminal()->markup);
	terminal_forget(LANGUAGE_EN);
}

static void a_line_breaks_at_gaps_and_a_lone_point_is_a_dot(UNUSED void **state)
{
	static const double points[][2] = { { 0, 0 },  { 1, 50 }, { 2, NAN }, { 3, 100 }, { 7, 25 },
					    { 8, 25 }, { 9, 25 }, { 10, 75 }, { 11, 99 } };
	struct html_charts *charts = one_line(10);
	AUTO_FREE char *page = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(points); i++)
		html_point(charts, START_MS + (int64_t)points[i][0] * SECOND_MS, points[i][1]);
	page = page_of(charts);
	assert_has(page, "\"s0\" d=\"M0 2000l200 -1000M1400 1500l400 0l200 -1000\"");
	assert_has(page, "\"s0 dots\" d=\"M600 0h0\"");
}

static void a_day_of_points_is_small_and_keeps_its_peak_and_its_dip(UNUSED void **state)
{
	const int seconds = 86400;
	struct html_charts *charts = one_line(seconds);
	AUTO_FREE char *page = NULL;
	long y = 0, highest = 1000, lowest = 1000;
	char *at;

	for (int i = 0; i <= seconds; i++)
		html_point(charts, START_MS + i * SECOND_MS,
			   i == 40001	? 100
			   : i == 50001 ? 0
			   : i % 5 == 2 ? NAN
					: 45 + i % 11);
	page = page_of(charts);
	assert_in_range(strlen(page), 1, 32 * KIB);
	for (at = strstr(page, " d=\"") + 4; *at != '"';) {
		y = *at == 'M' ? 0 : y;
		(void)strtol(at + 1, &at, 10);
		y += strtol(at, &at, 10);
		highest = MIN(highest, y);
		lowest = MAX(lowest, y);
	}
	assert_int_equal(highest, 0);
	assert_int_equal(lowest, 2000);
}

static void marks_are_numbered_in_order_of_time(UNUSED void **state)
{
	struct html_charts *charts = one_line(100);
	AUTO_FREE char *page = NULL;

	html_point(charts, START_MS, 1);
	html_mark(charts, START_MS + 91 * SECOND_MS, STYLE_BAD, "third");
	html_mark(charts, START_MS + 10 * SECOND_MS, STYLE_PLAIN, "first");
	html_mark(charts, START_MS + 90 * SECOND_MS, STYLE_PLAIN, "second");
	html_mark(charts, START_MS + 101 * SECOND_MS, STYLE_PLAIN, "outside");
	page = page_of(charts);
	assert_has(page, "x=\"10.00%\" y=\"12\" text-anchor=\"middle\">1</text>");
	assert_has(page, "x=\"90.00%\" y=\"12\" text-anchor=\"middle\">2\u20133</text>");
	assert_has(strstr(strstr(page, ">first<"), ">second<"), ">third<");
	assert_has(strstr(page, ">2025-02-19 21:21:41<"), ">outside<");
	assert_int_equal(count_of(page, "\" y1=\"15\""), 3);
}

static void a_span_is_labelled_where_there_is_room_and_always_listed(UNUSED void **state)
{
	struct html_charts *charts = one_line(100);
	AUTO_FREE char *page = NULL;

	html_point(charts, START_MS, 1);
	html_span(charts, START_MS + 2 * SECOND_MS, INT64_MAX, STYLE_BAD, "heat");
	html_span(charts, START_MS, START_MS + 2 * SECOND_MS, STYLE_PLAIN, "idle");
	page = page_of(charts);
	assert_has(page, "bad\" x=\"2.00%\" width=\"98.00%\"");
	assert_int_equal(count_of(page, ">heat<"), 2);
	assert_int_equal(count_of(page, ">idle<"), 1);
	assert_has(page, ">21:20:00\u201321:20:02<");
}

static void numbers_that_are_no_readings_draw_nothing(UNUSED void **state)
{
	struct html_charts *charts = html_charts_new(INT64_MIN, INT64_MAX, /* utc= */ false);
	AUTO_FREE char *page = NULL;

	html_point(charts, 0, 1);
	html_chart(charts, "Heat", "");
	html_series(charts, "card", SECOND_MS);
	html_point(charts, 0, INFINITY);
	html_point(charts, 1, -1e300);
	html_point(charts, INT64_MAX, 1);
	page = page_of(charts);
	assert_null(strstr(page, "<figure>"));
	assert_has(page, "No readings.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_text_is_escaped),
		cmocka_unit_test(a_page_has_the_language_and_gives_the_terminal_back),
		cmocka_unit_test(a_line_breaks_at_gaps_and_a_lone_point_is_a_dot),
		cmocka_unit_test(a_day_of_points_is_small_and_keeps_its_peak_and_its_dip),
		cmocka_unit_test(marks_are_numbered_in_order_of_time),
		cmocka_unit_test(a_span_is_labelled_where_there_is_room_and_always_listed),
		cmocka_unit_test(numbers_that_are_no_readings_draw_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
