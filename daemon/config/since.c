// SPDX-License-Identifier: GPL-2.0-only
/* A moment in the past, as people type it on a command line. */
#include "config/config.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "base/str.h"

static int read_duration(char *text, int64_t *ret_ms)
{
	size_t length = strlen(text), digits;
	char why[200];
	uint64_t weeks;

	if (length > 4 && strcasecmp(text + length - 4, " ago") == 0)
		text[length - 4] = '\0';
	text = str_trim(text + (text[0] == '-'));
	digits = strspn(text, "0123456789");
	if (digits == 0 || digits > 4 || !text[digits] ||
	    !str_list_has("w, week, weeks", str_trim(text + digits)))
		return duration_read(text, "1ms", "100000d", ret_ms, why, sizeof(why));
	weeks = strtoull(text, NULL, 10);
	*ret_ms = (int64_t)weeks * 7 * 24 * HOUR_MS;
	return 0;
}

/* What follows the first format that fits, or NULL. */
static const char *scan(const char *text, const char *const *formats, struct tm *parts)
{
	for (; *formats; formats++) {
		struct tm read = *parts;
		const char *rest = strptime(text, *formats, &read);

		if (rest) {
			*parts = read;
			return rest;
		}
	}
	return NULL;
}

/* The day comes after the month: 01/03/2025 is one day in Europe and another in America. */
static const char *scan_day(const char *text, struct tm *parts)
{
	static const char *const dates[] = { "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日",
					     NULL };
	static const char *const packed[] = { "%Y%m%d", NULL };
	static const char *const days[] = { "today", "今天", "yesterday", "昨天" };
	size_t digits = strspn(text, "0123456789");
	const char *rest;
	struct tm real;

	for (size_t i = 0; i < ARRAY_SIZE(days); i++) {
		if (strncasecmp(text, days[i], strlen(days[i])) == 0) {
			parts->tm_mday -= (int)i / 2;
			return text + strlen(days[i]);
		}
	}
	rest = digits == 4 || digits == 8 ? scan(text, digits == 4 ? dates : packed, parts) : NULL;
	real = *parts;
	(void)timegm(&real);
	return real.tm_mday == parts->tm_mday ? rest : NULL;
}

static const char *scan_clock(const char *text, struct tm *parts, int64_t *ret_ms)
{
	static const char *const clocks[] = { "%H:%M:%S", "%H:%M", "%H：%M：%S", "%H：%M", NULL };
	const char *rest = scan(text, clocks, parts);

	if (rest && *rest == '.')
		for (int64_t scale = 100; isdigit((unsigned char)*++rest); scale /= 10)
			*ret_ms += (*rest - '0') * scale;
	return rest;
}

/* The whole text: "Z", "UTC", "+08:00", "+0800" or "+08". */
static int read_zone(const char *text, int64_t *ret_seconds)
{
	static const char *const offsets[] = { "%H:%M", "%H%M", "%H", NULL };
	struct tm parts = { 0 };
	const char *rest = *text == '+' || *text == '-' ? scan(text + 1, offsets, &parts) : NULL;

	*ret_seconds = (*text == '-' ? -60LL : 60LL) * (parts.tm_hour * 60 + parts.tm_min);
	return (rest && !*rest) || !strcasecmp(text, "Z") || !strcasecmp(text, "UTC") ? 0 : -EINVAL;
}

static int64_t moment_of(struct tm parts, const char *zone, int64_t zone_seconds)
{
	parts.tm_isdst = -1;
	return (zone ? timegm(&parts) - zone_seconds : mktime(&parts)) * SECOND_MS;
}

static int read_moment(const char *text, int64_t now_ms, int64_t *ret_wall_ms)
{
	time_t now = now_ms / SECOND_MS;
	int64_t ms = 0, zone_seconds = 0;
	const char *day, *rest, *zone;
	char local_zone[16] = "";
	struct tm today, parts;

	localtime_r(&now, &today);
	today.tm_hour = today.tm_min = today.tm_sec = 0;
	parts = today;
	if (!(day = scan_day(text, &parts)))
		parts = today;
	rest = day && !*day ? day : scan_clock(day ? day + (*day == 'T') : text, &parts, &ms);
	if (!rest)
		return -EINVAL;
	rest += strspn(rest, " ");
	/* explain gives a time with the name of the local zone. */
	(void)strftime(local_zone, sizeof(local_zone), "%Z", &today);
	zone = *rest && !str_equal(rest, local_zone) ? rest : NULL;
	if (zone && read_zone(zone, &zone_seconds) < 0)
		return -EINVAL;
	/* At one in the morning, 23:00 is last night's. */
	if (!day && moment_of(parts, zone, zone_seconds) > now_ms)
		parts.tm_mday--;
	*ret_wall_ms = moment_of(parts, zone, zone_seconds) + ms;
	return 0;
}

int since_read(const char *text, int64_t now_ms, int64_t *ret_wall_ms)
{
	char copy[80];
	int64_t ms;

	if (strlen(text) >= sizeof(copy))
		return -EINVAL;
	STR_SET(copy, text);
	if (read_moment(str_trim(copy), now_ms, ret_wall_ms) == 0)
		return 0;
	if (read_duration(str_trim(copy), &ms) < 0)
		return -EINVAL;
	*ret_wall_ms = now_ms - ms;
	return 0;
}
