// SPDX-License-Identifier: GPL-2.0-only
/* The times that --since takes, on a host in China at 10:00 on 5 March 2025. */
#include "config/config.h"

#include <time.h>

#include "base/clock.h"

#include "../asserts.h"

#define NOW_MS 1741140000000LL

static void times_as_people_type_them(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "2h", "2025-03-05T00:00:00.000Z" },
		{ " 90 min ago", "2025-03-05T00:30:00.000Z" },
		{ "-1.5H", "2025-03-05T00:30:00.000Z" },
		{ "7d", "2025-02-26T02:00:00.000Z" },
		{ "1 week", "2025-02-26T02:00:00.000Z" },
		{ "today", "2025-03-04T16:00:00.000Z" },
		{ "Yesterday 14:30", "2025-03-04T06:30:00.000Z" },
		{ "昨天", "2025-03-03T16:00:00.000Z" },
		{ "9:15", "2025-03-05T01:15:00.000Z" },
		{ "23:00", "2025-03-04T15:00:00.000Z" },
		{ "2025-03-01", "2025-02-28T16:00:00.000Z" },
		{ "20250301", "2025-02-28T16:00:00.000Z" },
		{ "2025/3/1 8:05", "2025-03-01T00:05:00.000Z" },
		{ "2025年3月1日 14：30", "2025-03-01T06:30:00.000Z" },
		{ "2025-03-01 16:15:42 CST", "2025-03-01T08:15:42.000Z" },
		{ "2025-03-01T08:15:42.120Z", "2025-03-01T08:15:42.120Z" },
		{ "2025-03-01T08:15:42-05:30", "2025-03-01T13:45:42.000Z" },
		{ "2025-03-01 08:15 +0100", "2025-03-01T07:15:00.000Z" },
	};
	int64_t wall_ms;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (since_read(cases[i][0], NOW_MS, &wall_ms) < 0)
			fail_msg("%s is refused", cases[i][0]);
		assert_string_equal(format_rfc3339(wall_ms).text, cases[i][1]);
	}
}

static void what_could_be_misread_is_refused(UNUSED void **state)
{
	static const char *const cases[] = {
		"",
		"7",
		"2025",
		"2025-03",
		"01/03/2025",
		"25-03-01",
		"2025-02-30",
		"2025-13-01",
		"2025-03-01 25:00",
		"24:00",
		"14:30 pm",
		"2:30 EST",
		"2 months",
		"2h x",
		"todays",
		"2025-03-01T",
		"99999999d",
	};
	int64_t wall_ms;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (since_read(cases[i], NOW_MS, &wall_ms) == 0)
			fail_msg("%s is read as %s", cases[i], format_rfc3339(wall_ms).text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_as_people_type_them),
		cmocka_unit_test(what_could_be_misread_is_refused),
	};

	setenv("TZ", "CST-8", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
