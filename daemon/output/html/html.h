/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A report as one page, which has no script and loads nothing. Every text may hold messages, and
 * is worded in the terminal's language, cleaned and escaped here.
 *
 *	FILE *out = html_begin(_("Soak"));
 *
 *	html_verdict(out, STYLE_BAD, _("The card overheats"));
 *	paragraph_print(out, "", STYLE_PLAIN, "%s", summary);
 *	sentences_print(out, advice, _("What to do"), true);
 *	heading_print(out, _("Readings"));
 *	html_charts_flush(charts, out);
 *	table_flush(&table, out, 2);
 *	page = html_end(out);
 */
#pragma once

#include "output/text/text.h"

/* page.c */
/* What every page starts with. */
#define HTML_START "<!DOCTYPE html>\n<!-- accelward -->\n"

/*
 * On this stream, the headings, paragraphs, lists and tables of output/text/ become those of the
 * page, and anything else a line of plain text. One page at a time. NULL when out of memory.
 */
FILE *html_begin(const char *title);
/*
 * A box, which holds what is printed up to the next heading. STYLE_GOOD, STYLE_WARNING and
 * STYLE_BAD colour it, and STYLE_PLAIN is for a result that is unknown.
 */
void html_verdict(FILE *out, enum style tone, const char *headline);
/* Closes the stream. The caller frees the page, which is NULL when out of memory. */
char *html_end(FILE *out);

/* charts.c: charts above each other, on one axis of wall-clock time. */
struct html_charts;

/* The axis is in local time, unless utc. After NULL, for want of memory, the rest do nothing. */
struct html_charts *html_charts_new(int64_t from_ms, int64_t to_ms, bool utc);
/* Starts a chart. The unit is such as "GiB", "%" or "". A chart with no point is left out. */
void html_chart(struct html_charts *charts, const char *title, const char *unit);
/* Starts a line of that chart. It breaks between points that are more than gap_ms apart. */
void html_series(struct html_charts *charts, const char *name, int64_t gap_ms);
/* Adds to that line, oldest first. NAN is a gap. Many points are thinned, but for their peaks. */
void html_point(struct html_charts *charts, int64_t time_ms, double value);
/* A level line on that chart. It is left out unless it is above 0, and differs from the others. */
void html_limit(struct html_charts *charts, const char *name, double value);
/* A band, and a numbered line, across all the charts. Both are listed under them, as is a
 * mark that is off the axis. */
void html_span(struct html_charts *charts, int64_t from_ms, int64_t to_ms, enum style style,
	       const char *label);
void html_mark(struct html_charts *charts, int64_t time_ms, enum style style, const char *label);
/* Prints and frees them. With no point in any, it says that there are no readings. */
void html_charts_flush(struct html_charts *charts, FILE *out);
