// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "server_probe/private.h"

/*
 * Without their prefix, such as "vllm:". MindIE adds to generation_tokens_total only when a request
 * ends, so the histograms count too. prompt_tokens_total does not: MindIE adds to that when a
 * request arrives, even if its engine hangs.
 */
static bool counts_work(const char *name, size_t length)
{
	static const char *const names[] = {
		"generation_tokens_total",
		"time_to_first_token_seconds_count",
		"time_per_output_token_seconds_count",
		"realtime_tokens_total",
		"tokens_predicted_total",
		"n_decode_total",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t own = strlen(names[i]);

		if (length >= own && memcmp(name + length - own, names[i], own) == 0 &&
		    (length == own || strchr(":_", name[length - own - 1])))
			return true;
	}
	return false;
}

/* "NAME{LABELS} VALUE [TIME]", where a label may hold spaces and braces. */
static double value_of(const char *line, size_t length)
{
	size_t name = MIN(strcspn(line, "{ \t\n"), length);
	const char *brace = memrchr(line, '}', length), *start = brace ? brace + 1 : line + name;
	char text[64], *end;
	double value;

	if (!counts_work(line, name))
		return COUNT_UNKNOWN;
	str_copy(text, MIN(sizeof(text), (size_t)(line + length - start) + 1), start);
	value = strtod(text, &end);
	return end != text && isfinite(value) ? value : COUNT_UNKNOWN;
}

double server_count_work(const char *page)
{
	double sum = COUNT_UNKNOWN;

	for (size_t length; *page; page += length + (page[length] != '\0')) {
		double value;

		length = strcspn(page, "\n");
		value = value_of(page, length);
		if (value >= 0)
			sum = MAX(sum, 0) + value;
	}
	return sum;
}
