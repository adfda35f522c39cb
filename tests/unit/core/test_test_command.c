// SPDX-License-Identifier: GPL-2.0-only
/* The operator's test between a card's reset and its probation. */
#include "../asserts.h"
#include "world.h"

#define MALFORMED 18
#define COMPLETION_TIMEOUT 14
#define TESTED "[recovery]\ntest_command = /opt/test $ACCELWARD_CARD\n"
#define CARD (world.core->cards[0])
#define PATIENT (world.patients[0])

static void fail_the_card(const char *config)
{
	world_start(config);
	world_card(AW_VENDOR_ASCEND, 1, false);
	world_run(10);
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	world_run(1);
}

static void reset_and_begin_a_long_test(void)
{
	fail_the_card(TESTED);
	PATIENT.test_goes_on = true;
	core_reset_ask(world.core, CARD, false);
	world_run(300);
	assert_int_equal(CARD->repair.step, STEP_TEST);
	assert_int_equal(PATIENT.tests, 1);
}

static void end_the_test(enum action_result result)
{
	core_step_result(world.core, CARD,
			 &(struct step_result){ STEP_TEST, PATIENT.attempt, result });
}

static int tear_down(UNUSED void **state)
{
	world_end();
	return 0;
}

static void the_card_is_not_ok_nor_said_to_be_back_until_it_passes(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	assert_int_equal(CARD->state, AW_STATE_DEGRADED);
	assert_says(CARD->reason, "it is being tested after a reset");
	assert_int_equal(world.answers, 0);
	assert_int_equal(world.alerts, 1);
	end_the_test(RESULT_DONE);
	world_run(5);
	assert_true(world.answer_ok);
	assert_has(world_latest()->summary, "passed its health check and its test");
	assert_string_equal(world_latest()->actions, "reset:done check:done test:done ");
	world_run(60);
	assert_int_equal(CARD->state, AW_STATE_OK);
	assert_int_equal(world.resets, 1);
}

static void a_card_that_fails_it_is_fenced_and_not_reset_again(UNUSED void **state)
{
	fail_the_card(TESTED "reset = on\n");
	PATIENT.fails_test = true;
	world_run(3600);
	assert_int_equal(CARD->state, AW_STATE_FAILED);
	assert_true(CARD->fenced);
	assert_has(CARD->repair.why, "did not pass test_command");
	assert_int_equal(world.resets, 1);
}

static void one_error_in_the_test_fails_the_card_and_answers_the_operator(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	world_aer(CARD->place.device, SEVERITY_NONFATAL, COMPLETION_TIMEOUT);
	end_the_test(RESULT_DONE);
	world_run(600);
	assert_int_equal(CARD->state, AW_STATE_FAILED);
	assert_int_equal(world.answers, 1);
	assert_false(world.answer_ok);
	assert_int_equal(world.resets, 1);
}

static void assert_left_open_and_tested_again(void)
{
	world_run(3600);
	assert_int_equal(CARD->state, AW_STATE_DEGRADED);
	assert_false(CARD->fenced || world.answer_ok);
	assert_int_equal(world.answers, 1);
	assert_int_equal(world.signals, 0);
	assert_int_equal(PATIENT.tests, 1);
	assert_has(world.last_alert, "reset, but not shown to work");
	PATIENT.test_goes_on = false;
	core_reset_ask(world.core, CARD, false);
	world_run(120);
	assert_int_equal(CARD->state, AW_STATE_OK);
	assert_int_equal(world.resets, 1);
}

static void a_test_that_gives_no_result_convicts_no_card(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	core_step_result(
		world.core, CARD,
		&(struct step_result){ STEP_TEST, PATIENT.attempt, RESULT_FAILED, NEED_OPERATOR });
	assert_left_open_and_tested_again();
}

static void a_test_that_fails_beside_a_job_ends_no_job(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	world_job(CARD, 90, "vllm");
	world_run(10);
	end_the_test(RESULT_FAILED);
	assert_left_open_and_tested_again();
}

static void the_next_daemon_runs_it_again(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	world_restart(false);
	world_run(300);
	assert_int_equal(CARD->state, AW_STATE_DEGRADED);
	assert_int_equal(PATIENT.tests, 2);
}

static void maintenance_puts_it_off_and_fails_no_card(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	world_maintenance(true);
	end_the_test(RESULT_FAILED);
	world_run(60);
	assert_int_equal(PATIENT.tests, 1);
	PATIENT.test_goes_on = false;
	world_maintenance(false);
	world_run(120);
	assert_int_equal(PATIENT.tests, 2);
	assert_int_equal(CARD->state, AW_STATE_OK);
}

static void only_a_forced_clear_cuts_it_short(UNUSED void **state)
{
	reset_and_begin_a_long_test();
	core_clear_ask(world.core, CARD, false);
	world_run(10);
	assert_has(world.answer, "is being tested");
	assert_int_equal(CARD->state, AW_STATE_DEGRADED);
	core_clear_ask(world.core, CARD, true);
	world_run(10);
	end_the_test(RESULT_FAILED);
	world_run(60);
	assert_int_equal(CARD->state, AW_STATE_OK);
	assert_int_equal(world.resets, 1);
}

int main(void)
{
#define STORY(name) cmocka_unit_test_teardown(name, tear_down)
	const struct CMUnitTest tests[] = {
		STORY(the_card_is_not_ok_nor_said_to_be_back_until_it_passes),
		STORY(a_card_that_fails_it_is_fenced_and_not_reset_again),
		STORY(one_error_in_the_test_fails_the_card_and_answers_the_operator),
		STORY(a_test_that_gives_no_result_convicts_no_card),
		STORY(a_test_that_fails_beside_a_job_ends_no_job),
		STORY(the_next_daemon_runs_it_again),
		STORY(maintenance_puts_it_off_and_fails_no_card),
		STORY(only_a_forced_clear_cuts_it_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
