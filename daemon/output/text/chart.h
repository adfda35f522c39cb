/* SPDX-License-Identifier: GPL-2.0-only */
/* Small charts for a terminal, in block characters, or in ASCII when the locale is not UTF-8. */
#pragma once
#include "base/str.h"

#define CHART_WIDTH_MAX 60

enum unit {
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_CELSIUS,
	UNIT_WATTS,
	UNIT_PERCENT,
};

struct chart {
	const char *title;
	enum unit unit;
	const double *values; /* oldest first; NAN where there was no reading */
	int count;
	int64_t step_ms;
	double limit;	 /* the top of the scale, such as all of a card's memory; or 0 */
	const char *end; /* what the right edge is: "now", "the fault" */
};

/* "17.9 GiB", "61 C", or "unknown" for NAN. */
struct strbuf format_unit(enum unit unit, double value);

/* A chart of one line, returned by value. Its text lives to the end of the full expression. */
struct spark {
	char text[CHART_WIDTH_MAX * 3 + 1];
};

/* At most so many columns wide, each showing the highest of its values. Empty with no value. */
struct spark chart_spark(const struct chart *chart, int width);

/* A title, a scale and a time axis; one line if the value never changed; nothing with no value. */
void chart_print(FILE *out, const struct chart *chart);
