// SPDX-License-Identifier: GPL-2.0-only
/* A restart policy puts a job back on a card that has failed, and the card is reset all the same.
 */
#include "../asserts.h"
#include "world.h"

#define MALFORMED 18
#define RESETS "[recovery]\nreset = on\n"
#define CARD (world.core->cards[0])
#define OTHER (world.core->cards[1])

static struct job *late;

static void fail_and_restart_job(const char *config)
{
	world_start(config);
	world_card(AW_VENDOR_ASCEND, 1, false);
	world_card(AW_VENDOR_ASCEND, 1, false);
	world_job(CARD, 90, "mindie");
	world_run(10);
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	world_run(1);
	late = world_job(CARD, 10, "mindie");
}

static int tear_down(UNUSED void **state)
{
	world_end();
	return 0;
}

static void run_until_gone(const struct job *job)
{
	for (int i = 0; i < 200 && !job->gone; i++)
		world_run(0.1);
	assert_true(job->gone);
}

static void assert_held_up(const char *why)
{
	const struct told *found = world.told;
	int count = 0;

	for (int i = 0; i < world.incident_count; i++)
		if (world.told[i].kind == EVENT_REPAIR) {
			found = &world.told[i];
			count++;
		}
	assert_int_equal(count, 1);
	assert_has(found->summary, "not reset");
	assert_has(found->summary, why);
	assert_true(found->priority <=
		    PRIORITY_CRITICAL + (unsigned int)world.core->config.hooks_severity);
	assert_int_equal(world.resets, 0);
}

static void it_is_ended_just_before_the_reset(UNUSED void **state)
{
	const struct job *bystander;

	fail_and_restart_job(RESETS);
	bystander = world_job(OTHER, 10, "mindie");
	world.disk_hangs = true;
	world_run(5);
	assert_int_equal(CARD->repair.step, STEP_BUDGET);
	assert_int_equal(late->terms, 0);
	assert_has(world_latest()->summary, "Only an automatic reset of the card ends it, once");
	world.disk_hangs = false;
	run_until_gone(late);
	world_run(0.5);
	assert_int_equal(world.resets, 1);
	world_run(10);
	assert_int_equal(CARD->repair.step, STEP_PROBATION);
	assert_int_equal(late->terms + late->kills, 1);
	assert_int_equal(bystander->terms, 0);
	assert_has(world.told[0].notes, "came to the card after it had failed");
}

static void one_that_beats_the_reset_is_not_ended_again(UNUSED void **state)
{
	struct job *again;

	fail_and_restart_job(RESETS);
	run_until_gone(late);
	again = world_job(CARD, 10, "mindie");
	world_run(300);
	world_restart(false);
	world_run(300);
	assert_int_equal(again->terms + again->kills, 0);
	assert_held_up("has memory on it");
	assert_int_equal(CARD->repair.resets, 0);
	world_exit(again);
	world_run(70);
	assert_int_equal(world.resets, 1);
}

static void the_reset_does_not_wait_for_the_slowest(UNUSED void **state)
{
	struct job *deaf;

	fail_and_restart_job(RESETS "[policy]\nkill_grace = 30s\n");
	deaf = world_job(CARD, 10, "vllm");
	deaf->ignores_term = true;
	run_until_gone(late);
	world_run(1);
	assert_int_equal(deaf->kills, 1);
	assert_int_equal(world.resets, 1);
}

static void without_the_policy_it_is_left_alone(UNUSED void **state)
{
	fail_and_restart_job("");
	world_run(60);
	core_reset_ask(world.core, CARD, true);
	world_run(60);
	assert_has(world.answer, "has memory on it");
	assert_int_equal(late->terms + world.resets, 0);
}

static void nor_is_it_ended_for_a_reset_that_cannot_be_made(UNUSED void **state)
{
	fail_and_restart_job(RESETS);
	world.has_agent = true;
	world_run(300);
	assert_int_equal(late->terms, 0);
	assert_held_up("");
	assert_int_equal(CARD->repair.need, NEED_VENDOR);
}

static void nor_if_the_attempt_cannot_be_stored(UNUSED void **state)
{
	fail_and_restart_job(RESETS);
	world.disk_fails = true;
	world_run(300);
	assert_int_equal(late->terms, 0);
	assert_held_up("cannot be stored");
}

static void a_protected_job_saves_the_others_too(UNUSED void **state)
{
	const struct job *protected;

	fail_and_restart_job(RESETS "[policy]\nprotect = trainer\n");
	protected = world_job(CARD, 10, "trainer");
	world_run(300);
	assert_int_equal(late->terms + protected->terms, 0);
	assert_held_up("rainer");
}

static void so_does_a_job_on_the_live_chip_of_a_duo(UNUSED void **state)
{
	struct event event;
	struct job *live;

	world_start(RESETS);
	live = world_job(world_card(AW_VENDOR_ASCEND, 2, false), 40, "embedder");
	live->chip = 1;
	world_run(10);
	event = world_event(EVENT_CARD_LOST, EFFECT_CHIP_LOST, CARD->place.device);
	event.chip = 0;
	core_event(world.core, &event);
	world_run(1);
	late = world_job(CARD, 10, "mindie");
	world_run(300);
	assert_int_equal(late->terms + live->terms, 0);
	assert_held_up("a reset takes both chips down");
	world_exit(live);
	world_run(10);
	assert_int_equal(late->terms, 1);
	assert_int_equal(world.resets, 1);
}

static void maintenance_calls_the_ending_off(UNUSED void **state)
{
	fail_and_restart_job(RESETS);
	world.disk_hangs = true;
	world_run(5);
	world_maintenance(true);
	world.disk_hangs = false;
	world_run(300);
	assert_int_equal(late->terms + world.resets, 0);
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(it_is_ended_just_before_the_reset),
		TEST(one_that_beats_the_reset_is_not_ended_again),
		TEST(the_reset_does_not_wait_for_the_slowest),
		TEST(without_the_policy_it_is_left_alone),
		TEST(nor_is_it_ended_for_a_reset_that_cannot_be_made),
		TEST(nor_if_the_attempt_cannot_be_stored),
		TEST(a_protected_job_saves_the_others_too),
		TEST(so_does_a_job_on_the_live_chip_of_a_duo),
		TEST(maintenance_calls_the_ending_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
