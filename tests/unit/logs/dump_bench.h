/* SPDX-License-Identifier: GPL-2.0-only */
/* Feeds the dump decoder, and keeps what it sends. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>

#include "logs/vmfault/dump.h"

#include <cmocka.h>

#define BENCH_EVENTS_MAX 8

/* Events past the first few are only counted. */
extern struct bench {
	struct dump_decoder *decoder;
	struct event where;
	size_t count;
	struct event events[BENCH_EVENTS_MAX];
	struct notes notes[BENCH_EVENTS_MAX];
} bench;

int bench_setup(void **state);
int bench_teardown(void **state);
#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, bench_setup, bench_teardown)

/* Feeds lines as the parser does. A line "NAME|text" is of that stream. */
void bench_feed(const char *format, ...) PRINTF(1, 2);
/* Flushes, and checks how many events there are. */
void bench_finish(size_t count);

bool bench_has_note(size_t event, enum note_kind kind, const char *part);
/* Fails, and prints the notes, unless one of that kind holds the part. */
void bench_expect(size_t event, enum note_kind kind, const char *part);
