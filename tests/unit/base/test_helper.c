// SPDX-License-Identifier: GPL-2.0-only
/* Helper processes that answer, crash, hang or fail, and the write queue on top of them. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>

#include "base/helper.h"
#include "base/loop.h"
#include "base/str.h"
#include "base/write_queue.h"

#include <cmocka.h>

#define NO_RESULT 1

static int result;
static size_t received;

static int serve(const void *request, size_t size)
{
	helper_mark(42);
	if (str_equal(request, "crash"))
		(void)raise(SIGKILL);
	while (str_equal(request, "hang"))
		pause();
	helper_send(request, size);
	return -ENOTTY;
}

static void take_message(UNUSED void *data, UNUSED const void *message, size_t size)
{
	received = size;
}

static void done(UNUSED void *data, int outcome)
{
	result = outcome;
}

static struct helper tester = { "test", serve, take_message, done };

static int call(struct helper *helper, const void *request, size_t size, int64_t deadline_ms)
{
	while (!helper_is_idle(helper))
		loop_step(10);
	result = NO_RESULT;
	assert_int_equal(helper_call(helper, request, size, deadline_ms), 0);
	assert_int_equal(helper_call(helper, request, size, deadline_ms), -EBUSY);
	while (result == NO_RESULT)
		loop_step(100);
	return result;
}

static void a_large_message_goes_there_and_back(UNUSED void **state)
{
	static char request[2 * MIB];

	assert_int_equal(call(&tester, request, 2 * MIB, 0), -ENOTTY);
	assert_int_equal(received, 2 * MIB);
}

static void a_crash_or_a_hang_costs_one_call(UNUSED void **state)
{
	struct helper *helper = &tester;

	assert_int_equal(call(helper, "crash", 6, 0), -ECHILD);
	assert_int_equal(helper_last_mark(helper), 42);
	assert_int_equal(call(helper, "hang", 5, 50), -ETIMEDOUT);
	assert_int_equal(call(helper, "well", 5, 0), -ENOTTY);
	assert_false(helper_is_stuck(helper));
}

/* Fails once, and from then on takes only letters in rising order. */
static int deliver(const void *message, UNUSED size_t size)
{
	static char last;
	char before = last;

	last = (char)(before ? *(const char *)message : 1);
	return before && before < last ? 0 : -EIO;
}

static char tried[16];

static void note_try(const void *message, int error)
{
	STR_ADD(tried, "%c%s", *(const char *)message, error < 0 ? "!" : "");
}

static void a_write_queue_retries_keeps_order_and_drops_the_oldest(UNUSED void **state)
{
	static struct writer writer = { "test" };
	static struct write_queue queue = { deliver, 4, note_try };

	tried[0] = '\0';
	writer_add(&writer, &queue);
	writer_start(&writer);
	for (const char *letter = "abcdefg"; *letter; letter++)
		assert_int_equal(write_queue_post(&queue, letter, 1), 0);
	assert_int_equal(queue.dropped, 3);
	writer_flush(&writer, MINUTE_MS);
	assert_string_equal(tried, "a!aefg");
	assert_int_equal(write_queue_error(&queue), 0);
}

static int refuse_x(const void *message, UNUSED size_t size)
{
	return *(const char *)message == 'x' ? -EIO : 0;
}

static void a_file_that_fails_holds_up_no_other_and_gives_way_to_a_newer(UNUSED void **state)
{
	static struct writer writer = { "test", 1 };
	static struct write_queue first = { refuse_x, 0, note_try },
				  second = { refuse_x, 0, note_try };

	tried[0] = '\0';
	writer_add(&writer, &first);
	writer_add(&writer, &second);
	writer_start(&writer);
	write_queue_post(&second, "a", 1);
	write_queue_post(&second, "b", 1);
	write_queue_post(&first, "x", 1);
	writer_flush(&writer, MINUTE_MS);
	assert_string_equal(tried, "x!b");
	assert_int_equal(write_queue_error(&first), -EIO);
	write_queue_post(&first, "y", 1);
	writer_flush(&writer, MINUTE_MS);
	assert_string_equal(tried, "x!by");
	assert_int_equal(write_queue_error(&first), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_large_message_goes_there_and_back),
		cmocka_unit_test(a_crash_or_a_hang_costs_one_call),
		cmocka_unit_test(a_write_queue_retries_keeps_order_and_drops_the_oldest),
		cmocka_unit_test(a_file_that_fails_holds_up_no_other_and_gives_way_to_a_newer),
	};

	return loop_init() < 0 ? EXIT_FAILURE : cmocka_run_group_tests(tests, NULL, NULL);
}
