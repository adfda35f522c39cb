// SPDX-License-Identifier: GPL-2.0-only
/* When a server counts as stuck, with the default times; its counters; and who listens. */
#include <arpa/inet.h>

#include "../asserts.h"
#include "host/proc/proc.h"
#include "server_probe/private.h"

static struct config config;
static struct server_history history;
static struct visit_report report;
static int64_t now_ms;
static bool loaded;

static int set_up(UNUSED void **state)
{
	config_defaults(&config);
	now_ms = 100 * HOUR_MS;
	history = (struct server_history){ 0 };
	report = (struct visit_report){ .count = 1, .pid = 7, .age_ms = HOUR_MS };
	loaded = false;
	return 0;
}

/* Visits that all end like this, for at least so long. */
static enum server_state visits(enum visit_outcome outcome, int64_t for_ms)
{
	int64_t until_ms = now_ms + for_ms;

	report.outcome = outcome;
	do {
		int64_t asked_ms = now_ms += config.server_interval_ms;

		now_ms += outcome == VISIT_NO_TOKEN ? config.server_timeout_ms : 0;
		if (loaded)
			history.loaded_ms = now_ms;
		server_judge(&history, &report, &config, asked_ms, now_ms);
	} while (now_ms < until_ms);
	return history.state;
}

static void no_token_on_idle_cards_is_stuck_until_it_works_or_ends(UNUSED void **state)
{
	assert_int_equal(visits(VISIT_NO_TOKEN, 0), SERVER_STATE_STUCK);
	assert_int_equal(visits(VISIT_NOT_READY, 0), SERVER_STATE_STUCK);
	assert_int_equal(visits(VISIT_PAUSED, 0), SERVER_STATE_STUCK);
	assert_int_equal(visits(VISIT_WORKS, 0), SERVER_STATE_WORKING);
	assert_int_equal(visits(VISIT_NO_TOKEN, 0), SERVER_STATE_STUCK);
	assert_int_equal(visits(VISIT_CLOSED, HOUR_MS), SERVER_STATE_STOPPED);
}

static void a_long_prefill_is_no_hang_but_an_endless_one_is(UNUSED void **state)
{
	loaded = true;
	assert_int_equal(visits(VISIT_NO_TOKEN, 7 * MINUTE_MS), SERVER_STATE_WAITING);
	assert_int_equal(visits(VISIT_WORKS, 0), SERVER_STATE_WORKING);
	assert_int_equal(visits(VISIT_NO_TOKEN, 7 * MINUTE_MS), SERVER_STATE_WAITING);
	assert_int_equal(visits(VISIT_NO_TOKEN, 0), SERVER_STATE_STUCK);
}

static void without_counters_busy_cards_never_make_a_hang(UNUSED void **state)
{
	loaded = true;
	report.count = COUNT_UNKNOWN;
	assert_int_equal(visits(VISIT_NO_TOKEN, 24 * HOUR_MS), SERVER_STATE_UNKNOWN);
	loaded = false;
	assert_int_equal(visits(VISIT_NO_TOKEN, 0), SERVER_STATE_STUCK);
}

static void errors_must_last(UNUSED void **state)
{
	loaded = true;
	assert_int_equal(visits(VISIT_ERROR, 2 * MINUTE_MS), SERVER_STATE_WAITING);
	assert_int_equal(visits(VISIT_ERROR, 2 * MINUTE_MS), SERVER_STATE_STUCK);
}

static void a_new_process_gets_time_to_start(UNUSED void **state)
{
	visits(VISIT_WORKS, 0);
	visits(VISIT_NO_TOKEN, 0);
	report.pid++;
	report.age_ms = MINUTE_MS;
	assert_int_equal(visits(VISIT_NOT_READY, 10 * MINUTE_MS), SERVER_STATE_STARTING);
	assert_int_equal(visits(VISIT_NO_TOKEN, 14 * MINUTE_MS), SERVER_STATE_STARTING);
	assert_int_equal(visits(VISIT_NO_TOKEN, 7 * MINUTE_MS), SERVER_STATE_STUCK);
}

static void a_server_that_is_never_ready_is_unknown(UNUSED void **state)
{
	assert_int_equal(visits(VISIT_NOT_READY, HOUR_MS), SERVER_STATE_UNKNOWN);
}

static void the_time_of_a_pause_does_not_count(UNUSED void **state)
{
	history.excused_ms = now_ms + 2 * MINUTE_MS;
	assert_int_equal(visits(VISIT_NO_TOKEN, 0), SERVER_STATE_WAITING);
	assert_int_equal(visits(VISIT_NO_TOKEN, 0), SERVER_STATE_STUCK);
}

static void only_counters_of_work_are_added_up(UNUSED void **state)
{
	assert_true(server_count_work("# HELP vllm:generation_tokens_total 5\n"
				      "vllm:generation_tokens_total{model_name=\"a} 7\"} 1e3 99\n"
				      "vllm:generation_tokens_created 8\n"
				      "prompt_tokens_total{model_name=\"a\"} 50\n"
				      "time_per_output_token_seconds_count{model_name=\"a\"} 20\n"
				      "sglang:realtime_tokens_total NaN\n"
				      "llamacpp:n_decode_total 3") == 1023);
	assert_true(server_count_work("<html>\nn_decode_total\n5\n") == COUNT_UNKNOWN);
}

/* These only compare addresses. Nothing is sent to any. */
static void only_this_hosts_addresses_pass(UNUSED void **state)
{
	struct server_address address;

	assert_true(address_is_this_hosts("127.0.0.2") && address_is_this_hosts("::1"));
	assert_false(address_is_this_hosts("192.0.2.1") || address_is_this_hosts("2001:db8::1"));
	assert_null(server_target_address("localhost:8000/v1", &address));
	assert_string_equal(address.origin, "http://127.0.0.1:8000");
	assert_has(server_target_address("127.0.0.1.invalid", &address), "not a name");
}

static void the_kernel_names_the_listener(UNUSED void **state)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM, 0);
	uint64_t inode;

	assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
	assert_int_equal(listener_socket("127.0.0.1", ntohs(address.sin_port)), 0);
	assert_int_equal(listen(fd, 1), 0);
	inode = listener_socket("127.0.0.1", ntohs(address.sin_port));
	assert_int_equal(listener_owner(inode, getpid()), getpid());
	assert_int_equal(listener_socket("127.0.0.2", ntohs(address.sin_port)), 0);
}

#define TEST(name) cmocka_unit_test_setup(name, set_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_token_on_idle_cards_is_stuck_until_it_works_or_ends),
		TEST(a_long_prefill_is_no_hang_but_an_endless_one_is),
		TEST(without_counters_busy_cards_never_make_a_hang),
		TEST(errors_must_last),
		TEST(a_new_process_gets_time_to_start),
		TEST(a_server_that_is_never_ready_is_unknown),
		TEST(the_time_of_a_pause_does_not_count),
		TEST(only_counters_of_work_are_added_up),
		TEST(only_this_hosts_addresses_pass),
		TEST(the_kernel_names_the_listener),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
