// SPDX-License-Identifier: GPL-2.0-only
/* Which chips a job may be given, and one card's maintenance while the others are watched. */
#include "../asserts.h"
#include "world.h"

#define MALFORMED 18
#define RESETS "[recovery]\nreset = on\n"
#define CARD (world.core->cards[0])
#define OTHER (world.core->cards[1])

static struct job *job, *other_job;

static void begin_with(const char *config, int chips)
{
	world_start(config);
	job = world_job(world_card(AW_VENDOR_ASCEND, chips, true), 40, "mindie");
	other_job = world_job(world_card(AW_VENDOR_ASCEND, 1, true), 40, "embedder");
	world_run(10);
}

static void begin(const char *config)
{
	begin_with(config, 1);
}

static int tear_down(UNUSED void **state)
{
	world_end();
	return 0;
}

static struct usable_chip row(const struct card *card, int chip)
{
	struct usable_chip found = { card->place.device, chip };

	core_chip_service(world.core, card, &found);
	return found;
}

#define assert_row(card, is, why)                           \
	do {                                                \
		assert_int_equal(row(card, 0).usable, is);  \
		assert_int_equal(row(card, 0).outage, why); \
	} while (0)

static void fail_card(const struct card *card, double seconds)
{
	world_aer(card->place.device, SEVERITY_FATAL, MALFORMED);
	world_run(seconds);
}

static void suspicion_takes_no_card_away(UNUSED void **state)
{
	begin("");
	world_aer(CARD->place.device, SEVERITY_NONFATAL, MALFORMED);
	world_run(1);
	assert_row(CARD, USABLE_YES, OUTAGE_NONE);
	assert_true(row(CARD, 0).degraded && !row(OTHER, 0).degraded);
	assert_int_equal(row(CARD, 0).jobs[0].pid, job->pid);
	world_raise(EVENT_DEVICE_RESET, EFFECT_RESET_BEGAN, CARD);
	assert_row(CARD, USABLE_UNKNOWN, OUTAGE_NONE);
	world_set_driver(OTHER, "");
	world_run(1);
	assert_row(OTHER, USABLE_UNKNOWN, OUTAGE_NONE);
}

static bool published_as_out;

static void note_publish(const struct card *card)
{
	published_as_out = published_as_out || row(card, 0).usable == USABLE_NO;
}

static void check_signal(UNUSED const struct process *process, UNUSED enum action_kind action)
{
	assert_true(published_as_out);
}

static void a_failed_card_is_out_before_its_job_is_ended(UNUSED void **state)
{
	begin("");
	world.watcher = (struct watcher){ .publish = note_publish, .signal = check_signal };
	fail_card(CARD, 10);
	assert_true(job->gone);
	assert_row(CARD, USABLE_NO, OUTAGE_FAILED);
	assert_false(row(CARD, 0).returning);
	assert_int_equal(row(CARD, 0).incident, 1);
	assert_int_equal(row(CARD, 0).job_count, 0);
	assert_row(OTHER, USABLE_YES, OUTAGE_NONE);
}

static void it_is_returning_until_it_has_passed_its_test(UNUSED void **state)
{
	begin(RESETS "test_command = /bin/true\n");
	world.patients[0].test_goes_on = true;
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	for (int i = 0; i < 200; i++) {
		assert_int_equal(row(CARD, 0).usable, USABLE_NO);
		assert_true(row(CARD, 0).returning);
		world_run(0.1);
	}
	assert_row(CARD, USABLE_NO, OUTAGE_TEST);
	world.patients[0].test_goes_on = false;
	world_restart(false);
	world_run(5);
	assert_row(CARD, USABLE_YES, OUTAGE_NONE);
	assert_true(row(CARD, 0).degraded);
}

static void one_that_needs_a_person_is_not_returning(UNUSED void **state)
{
	begin(RESETS "test_command = /bin/true\n");
	world_dropout(CARD);
	world.patients[1].test_goes_on = true;
	fail_card(OTHER, 20);
	assert_row(CARD, USABLE_NO, OUTAGE_LOST);
	assert_false(row(CARD, 0).returning);
	core_step_result(world.core, OTHER,
			 &(struct step_result){ STEP_TEST, world.patients[1].made, RESULT_FAILED,
						NEED_OPERATOR });
	assert_row(OTHER, USABLE_NO, OUTAGE_TEST);
	assert_false(row(OTHER, 0).returning);
}

static void the_live_chip_of_a_duo_stays_usable(UNUSED void **state)
{
	struct event event;

	begin_with("", 2);
	event = world_event(EVENT_CARD_LOST, EFFECT_CHIP_LOST, CARD->place.device);
	event.chip = 0;
	core_event(world.core, &event);
	assert_row(CARD, USABLE_NO, OUTAGE_LOST);
	assert_int_equal(row(CARD, 1).usable, USABLE_YES);
}

static void a_fence_by_hand_keeps_work_off_and_calls_no_job_dead(UNUSED void **state)
{
	begin("");
	core_fence_ask(world.core, CARD, "fan swap");
	world_run(1);
	assert_row(CARD, USABLE_NO, OUTAGE_FENCED);
	assert_has(row(CARD, 0).reason, "fan swap");
}

static void the_hosts_maintenance_decides_nothing_new(UNUSED void **state)
{
	begin("");
	fail_card(CARD, 10);
	world_maintenance(true);
	assert_row(OTHER, USABLE_UNKNOWN, OUTAGE_NONE);
	world_dropout(OTHER);
	world_run(10);
	assert_row(CARD, USABLE_NO, OUTAGE_FAILED);
	assert_row(OTHER, USABLE_UNKNOWN, OUTAGE_NONE);
	world_maintenance(false);
	world_run(10);
	assert_row(OTHER, USABLE_NO, OUTAGE_LOST);
}

static void one_card_is_serviced_while_the_other_is_contained(UNUSED void **state)
{
	begin(RESETS);
	world_card_maintenance(CARD, true);
	assert_row(CARD, USABLE_NO, OUTAGE_MAINTENANCE);
	assert_row(OTHER, USABLE_YES, OUTAGE_NONE);
	fail_card(CARD, 300);
	world_restart(false);
	world_run(300);
	assert_int_equal(world.fences + world.signals + world.resets, 0);
	assert_int_equal(world.told[0].priority, PRIORITY_NOTICE);
	assert_row(CARD, USABLE_NO, OUTAGE_MAINTENANCE);
	fail_card(OTHER, 2);
	assert_true(OTHER->fenced && other_job->gone && !job->gone);
	assert_int_equal(world_latest()->priority, PRIORITY_CRITICAL);
	world_card_maintenance(CARD, false);
	world_run(2);
	assert_true(CARD->fenced && job->gone);
	assert_int_equal(world.told[0].priority, PRIORITY_CRITICAL);
}

static void a_card_that_was_reseated_is_back_when_its_maintenance_ends(UNUSED void **state)
{
	begin("");
	world_exit(job);
	world_card_maintenance(CARD, true);
	world_dropout(CARD);
	world_run(60);
	world_revive(CARD);
	world_run(60);
	world_card_maintenance(CARD, false);
	assert_int_not_equal(row(CARD, 0).usable, USABLE_NO);
	world_run(10);
	assert_row(CARD, USABLE_YES, OUTAGE_NONE);
	assert_int_equal(world.fences, 0);
	for (int i = 0; i < world.incident_count; i++)
		assert_true(world.told[i].priority >= PRIORITY_NOTICE);
}

static void a_fault_of_the_shared_port_is_alerted_in_earnest(UNUSED void **state)
{
	begin("");
	world_card_maintenance(CARD, true);
	world_aer(CARD->place.path[1], SEVERITY_FATAL, MALFORMED);
	world_run(10);
	assert_true(other_job->gone && !job->gone);
	assert_int_equal(world.told[0].priority, PRIORITY_CRITICAL);
}

static void it_can_be_reset_by_hand(UNUSED void **state)
{
	begin("");
	world_exit(job);
	world_card_maintenance(CARD, true);
	core_reset_ask(world.core, CARD, false);
	world_run(10);
	assert_true(world.answer_ok);
	assert_int_equal(world.resets, 1);
	assert_row(CARD, USABLE_NO, OUTAGE_MAINTENANCE);
}

static void the_host_is_not_rebooted_under_a_firmware_update(UNUSED void **state)
{
	begin(RESETS "reboot = on\n");
	world_card_maintenance(CARD, true);
	other_job->unkillable = true;
	fail_card(OTHER, 900);
	assert_int_equal(world.reboots, 0);
	world_card_maintenance(CARD, false);
	world_run(900);
	assert_int_equal(world.reboots, 1);
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(suspicion_takes_no_card_away),
		TEST(a_failed_card_is_out_before_its_job_is_ended),
		TEST(it_is_returning_until_it_has_passed_its_test),
		TEST(one_that_needs_a_person_is_not_returning),
		TEST(the_live_chip_of_a_duo_stays_usable),
		TEST(a_fence_by_hand_keeps_work_off_and_calls_no_job_dead),
		TEST(the_hosts_maintenance_decides_nothing_new),
		TEST(one_card_is_serviced_while_the_other_is_contained),
		TEST(a_card_that_was_reseated_is_back_when_its_maintenance_ends),
		TEST(a_fault_of_the_shared_port_is_alerted_in_earnest),
		TEST(it_can_be_reset_by_hand),
		TEST(the_host_is_not_rebooted_under_a_firmware_update),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
