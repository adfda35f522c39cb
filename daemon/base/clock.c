// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"

#include <time.h>

static int64_t read_clock(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_monotonic_ms(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
	return read_clock(CLOCK_REALTIME);
}

struct strbuf format_rfc3339(int64_t wall_ms)
{
	struct strbuf word = { "" };
	time_t seconds = MAX(wall_ms, 0) / SECOND_MS;
	struct tm parts;

	if (gmtime_r(&seconds, &parts) && strftime(word.text, sizeof(word.text), "%FT%T", &parts))
		STR_ADD(word.text, ".%03dZ", (int)(MAX(wall_ms, 0) % SECOND_MS));
	return word;
}

int rfc3339_parse(const char *text, int64_t *ret_wall_ms)
{
	struct tm parts = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
	int ms = 0;

	if (!rest)
		return -EINVAL;
	if (*rest == '.')
		for (int scale = 100; *++rest >= '0' && *rest <= '9'; scale /= 10)
			ms += (*rest - '0') * scale;
	if (!str_equal(rest, "Z"))
		return -EINVAL;
	*ret_wall_ms = timegm(&parts) * SECOND_MS + ms;
	return 0;
}

/* mktime() looks at the zone's file each time, and the lines of merged logs jump between hours. */
int64_t clock_local_to_utc(int64_t local_ms)
{
	static struct offset {
		bool is_known;
		int64_t hour, ms;
	} offsets[509];
	int64_t hour = local_ms / HOUR_MS;
	struct offset *offset = &offsets[(uint64_t)hour % ARRAY_SIZE(offsets)];

	if (!offset->is_known || offset->hour != hour) {
		time_t seconds = (time_t)(local_ms / SECOND_MS);
		struct tm parts;

		gmtime_r(&seconds, &parts);
		parts.tm_isdst = -1;
		*offset = (struct offset){ true, hour,
					   (int64_t)(seconds - mktime(&parts)) * SECOND_MS };
	}
	return local_ms - offset->ms;
}
