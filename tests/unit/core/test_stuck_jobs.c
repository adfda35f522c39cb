// SPDX-License-Identifier: GPL-2.0-only
/* A live job prints a timeout: is it the card, the server, or not known? */
#include <setjmp.h>
#include <stdarg.h>

#include "world.h"

#include <cmocka.h>

#define CARD (world.core->cards[0])
#define OTHER (world.core->cards[1])
#define JOB (&world.jobs[0])

static int set_up(UNUSED void **state)
{
	world_start("");
	world_card(AW_VENDOR_ASCEND, 1, false);
	world_card(AW_VENDOR_ASCEND, 1, false);
	world_job(CARD, 50, "vllm");
	world_run(10);
	return 0;
}

static int tear_down(UNUSED void **state)
{
	world_end();
	return 0;
}

static void print_timeout(enum blame points_at)
{
	struct event event = world_event(EVENT_DEVICE_HANG, EFFECT_NONE, BDF_NONE);

	event.origin = ORIGIN_JOB;
	event.pid = JOB->pid;
	event.points_at = points_at;
	core_event(world.core, &event);
	world_run(5);
}

static void block_in_driver(void)
{
	struct event event = world_event(EVENT_HOST_LOCKUP, EFFECT_NONE, CARD->place.device);

	event.origin = ORIGIN_DAEMON;
	event.lockup = LOCKUP_HUNG_TASK;
	event.in_driver = true;
	event.pid = JOB->pid;
	core_event(world.core, &event);
	world_run(5);
}

static void count_job(void *count, UNUSED pid_t pid, UNUSED const struct incident *incident)
{
	++*(int *)count;
}

static int stuck_jobs(void)
{
	int count = 0;

	core_each_stuck_job(world.core, count_job, &count);
	return count;
}

static void assert_verdict(enum blame blame, const char *note)
{
	const struct told *told = world.told;

	while (told < world.told + TOLD_MAX - 1 && told->kind != EVENT_DEVICE_HANG)
		told++;
	assert_int_equal(told->blame, blame);
	assert_int_equal(told->suspected, blame != BLAME_UNKNOWN);
	if (!message_find(told->notes, note))
		fail_msg("\"%s\" is not in: %s", note, told->notes);
	assert_int_equal(JOB->terms + JOB->kills, 0);
	assert_false(CARD->fenced);
}

static void a_servers_own_line_on_a_card_that_answers_is_the_server(UNUSED void **state)
{
	print_timeout(BLAME_JOB);
	assert_verdict(BLAME_JOB, "has answered");
}

static void a_task_timeout_on_a_card_that_answers_is_not_known(UNUSED void **state)
{
	print_timeout(BLAME_UNKNOWN);
	assert_verdict(BLAME_UNKNOWN, "accelwardctl fail 0000:01:00.0");
}

static void a_holder_that_blocks_later_makes_it_the_card(UNUSED void **state)
{
	print_timeout(BLAME_JOB);
	world_run(120);
	block_in_driver();
	assert_verdict(BLAME_CARD, "blocked inside its driver");
	assert_int_equal(world.incident_count, 1);
	assert_int_equal(world.alerts, 2);
}

static void vendor_calls_that_hang_make_it_the_card(UNUSED void **state)
{
	struct event gap = world_event(EVENT_COVERAGE_LOST, EFFECT_DEGRADED, CARD->place.device);

	gap.origin = ORIGIN_DAEMON;
	event_sign(&gap, "vendor");
	core_event(world.core, &gap);
	world_run(600);
	print_timeout(BLAME_JOB);
	assert_verdict(BLAME_CARD, "hang or fail");
}

static void a_rank_on_a_failed_card_makes_it_that_card(UNUSED void **state)
{
	struct job *peer = world_job(OTHER, 50, "vllm");

	STR_SET(peer->identity.container, "3f2a9c1b");
	STR_SET(JOB->identity.container, "3f2a9c1b");
	core_process_identified(world.core, core_process(world.core, JOB->pid), &JOB->identity);
	world_run(5);
	world_dropout(OTHER);
	world_run(300);
	print_timeout(BLAME_JOB);
	assert_verdict(BLAME_CARD, "lost a rank");
}

static void a_timeout_each_five_minutes_is_one_incident_until_it_stops(UNUSED void **state)
{
	for (int i = 0; i < 6; i++) {
		print_timeout(BLAME_JOB);
		world_run(300);
		assert_int_equal(stuck_jobs(), 1);
	}
	assert_int_equal(world.incident_count, 1);
	assert_int_equal(world.alerts, 1);
	world_run(300);
	assert_int_equal(stuck_jobs(), 0);
}

static void a_job_that_has_ended_is_not_stuck(UNUSED void **state)
{
	print_timeout(BLAME_JOB);
	world_exit(JOB);
	world_run(1);
	assert_int_equal(stuck_jobs(), 0);
}

static void probe_says(const char *signature, const struct job *job, enum effect effect)
{
	struct event event = world_event(EVENT_DEVICE_HANG, effect, BDF_NONE);

	event.origin = ORIGIN_JOB;
	event.vendor = AW_VENDOR_UNKNOWN;
	event.pid = job ? job->pid : 0;
	event.points_at = job ? BLAME_JOB : BLAME_UNKNOWN;
	event_sign(&event, signature);
	core_event(world.core, &event);
}

static void a_stuck_server_alerts_once_for_all_its_cards_and_then_clears(UNUSED void **state)
{
	const struct job *rank = world_job(OTHER, 50, "vllm");
	int asks;

	world_run(5);
	asks = world.asks;
	probe_says("server-probe-1", JOB, EFFECT_NONE);
	probe_says("server-probe-1", rank, EFFECT_NONE);
	world_run(1);
	assert_int_equal(world.asks, asks + 2);
	world_run(3600);
	assert_verdict(BLAME_JOB, "has answered");
	assert_int_equal(CARD->state, AW_STATE_OK);
	assert_int_equal(world.alerts, 1);
	assert_int_equal(stuck_jobs(), 0);
	world_restart(false);
	world_run(60);
	assert_int_equal(core_server_incident(world.core, "server-probe-1"), 1);
	probe_says("server-probe-1", NULL, EFFECT_ALL_CLEAR);
	world_run(5);
	assert_true(world_latest()->over);
	assert_int_equal(world.alerts, 2);
	assert_int_equal(world.incident_count, 1);
	assert_int_equal(core_server_incident(world.core, "server-probe-1"), 0);
}

static void a_stuck_server_whose_holder_blocks_is_the_card(UNUSED void **state)
{
	probe_says("server-probe-1", JOB, EFFECT_NONE);
	world_run(1200);
	block_in_driver();
	assert_verdict(BLAME_CARD, "blocked inside its driver");
	assert_int_equal(world.incident_count, 1);
}

static void the_probe_joins_the_servers_own_timeout(UNUSED void **state)
{
	print_timeout(BLAME_JOB);
	world_run(200);
	probe_says("server-probe-1", JOB, EFFECT_NONE);
	world_run(3600);
	probe_says("server-probe-1", NULL, EFFECT_ALL_CLEAR);
	world_run(5);
	assert_int_equal(world.incident_count, 1);
	assert_int_equal(world.alerts, 2);
	assert_true(world_latest()->over);
}

static void a_server_on_unknown_cards_has_all_asked_and_blames_none(UNUSED void **state)
{
	int asks = world.asks;

	probe_says("server-probe-1", NULL, EFFECT_NONE);
	probe_says("server-probe-2", NULL, EFFECT_NONE);
	world_run(5);
	assert_int_equal(world.asks, asks + 2);
	assert_int_equal(world_latest()->blame, BLAME_UNKNOWN);
	world_raise(EVENT_DEVICE_HANG, EFFECT_NONE, OTHER);
	probe_says("server-probe-1", NULL, EFFECT_ALL_CLEAR);
	world_run(5);
	assert_int_equal(world.incident_count, 3);
	assert_true(world.told[0].over && !world.told[1].over);
}

static void a_servers_all_clear_does_not_clear_its_card(UNUSED void **state)
{
	probe_says("server-probe-1", JOB, EFFECT_NONE);
	world_run(5);
	world_raise(EVENT_DEVICE_ERROR, EFFECT_DEGRADED, CARD);
	world_run(5);
	probe_says("server-probe-1", NULL, EFFECT_ALL_CLEAR);
	world_run(60);
	assert_int_equal(world.incident_count, 1);
	assert_int_equal(CARD->state, AW_STATE_DEGRADED);
}

static void a_stuck_server_is_more_evidence_on_a_card_that_hangs(UNUSED void **state)
{
	world_set_mode(AW_MODE_OBSERVE);
	world_raise(EVENT_DEVICE_HANG, EFFECT_FAILED, CARD);
	world_run(200);
	probe_says("server-probe-1", JOB, EFFECT_NONE);
	world_run(5);
	assert_int_equal(core_server_incident(world.core, "server-probe-1"), 1);
	probe_says("server-probe-1", NULL, EFFECT_ALL_CLEAR);
	world_run(5);
	assert_int_equal(world.incident_count, 1);
	assert_false(world_latest()->over);
}

static void an_operator_fails_a_card_and_only_its_holders_end(UNUSED void **state)
{
	const struct job *bystander = world_job(OTHER, 50, "mindie");

	world_run(5);
	core_fail_ask(world.core, CARD, "it hangs");
	assert_true(world.answer_ok);
	world_run(10);
	assert_int_equal(CARD->state, AW_STATE_FAILED);
	assert_true(CARD->fenced && JOB->gone && !bystander->terms);
	assert_non_null(message_find(world.last_alert, "an operator calls it failed: it hangs"));
	assert_true(world_latest()->suspected);
}

static void an_operator_fails_no_card_in_observe_mode(UNUSED void **state)
{
	world_set_mode(AW_MODE_OBSERVE);
	core_fail_ask(world.core, CARD, "");
	world_run(10);
	assert_false(world.answer_ok);
	assert_non_null(message_find(world.answer, "observe mode"));
	assert_int_equal(CARD->state, AW_STATE_OK);
}

static void a_reset_of_the_host_counts_once(UNUSED void **state)
{
	int64_t reset_ms = world.core->wall_ms - HOUR_MS;

	core_host_was_reset(world.core, reset_ms);
	core_host_was_reset(world.core, reset_ms);
	assert_int_equal(world.core->budgets.reboots.count, 1);
	assert_int_equal(core_reboots_left(world.core), 0);
	world_run(1);
	world_restart(true);
	assert_int_equal(core_reboots_left(world.core), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_servers_own_line_on_a_card_that_answers_is_the_server),
		TEST(a_task_timeout_on_a_card_that_answers_is_not_known),
		TEST(a_holder_that_blocks_later_makes_it_the_card),
		TEST(vendor_calls_that_hang_make_it_the_card),
		TEST(a_rank_on_a_failed_card_makes_it_that_card),
		TEST(a_timeout_each_five_minutes_is_one_incident_until_it_stops),
		TEST(a_job_that_has_ended_is_not_stuck),
		TEST(a_stuck_server_alerts_once_for_all_its_cards_and_then_clears),
		TEST(a_stuck_server_whose_holder_blocks_is_the_card),
		TEST(the_probe_joins_the_servers_own_timeout),
		TEST(a_server_on_unknown_cards_has_all_asked_and_blames_none),
		TEST(a_servers_all_clear_does_not_clear_its_card),
		TEST(a_stuck_server_is_more_evidence_on_a_card_that_hangs),
		TEST(an_operator_fails_a_card_and_only_its_holders_end),
		TEST(an_operator_fails_no_card_in_observe_mode),
		TEST(a_reset_of_the_host_counts_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
