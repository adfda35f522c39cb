// SPDX-License-Identifier: GPL-2.0-only
/* What the core makes of an operator's clear and fence. */
#include "pair.h"

#define MALFORMED 18

static void begin_failed(void)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	assert_contained();
}

static bool clear(struct card *card, bool force)
{
	int answers = world.answers;

	core_clear_ask(world.core, card, force);
	world_run(3);
	assert_int_equal(world.answers, answers + 1);
	return world.answer_ok;
}

static void fence(const char *reason)
{
	core_fence_ask(world.core, CARD, reason);
	world_run(3);
	assert_true(world.answer_ok && PATIENT->fenced);
}

static void never_unfence(UNUSED const struct card *card)
{
	fail_msg("the fence was lifted");
}

static void a_card_that_passes_its_check_is_cleared(UNUSED void **state)
{
	begin_failed();
	assert_true(clear(CARD, false));
	assert_has(world.answer, "It passed its health check: it is well.");
	assert_state(CARD, "ok");
	assert_false(CARD->fenced || PATIENT->fenced);
}

static void one_that_does_not_is_unchanged_unless_forced(UNUSED void **state)
{
	begin_failed();
	world.watcher.unfence = never_unfence;
	PATIENT->incurable = true;
	assert_false(clear(CARD, false));
	assert_has(world.answer, "is unchanged: its chip is dead.");
	assert_contained();
	assert_true(clear(CARD, true));
	assert_has(world.answer, "Its health was not checked");
	assert_state(CARD, "ok");
}

static void a_dead_chip_that_cannot_be_asked_stays_dead_until_a_probe(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	PATIENT->not_asked = true;
	world_raise(EVENT_CARD_LOST, EFFECT_CHIP_LOST, CARD);
	assert_false(clear(CARD, false));
	assert_has(world.answer, "called a chip dead");
	assert_contained();
	world_set_driver(CARD, "");
	world_set_driver(CARD, "driver");
	assert_true(clear(CARD, false));
}

static void the_check_is_not_the_first_to_touch_a_card(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world.cards_not_polled = true;
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	assert_false(clear(CARD, false));
	assert_int_equal(world.checks, 0);
	assert_true(clear(CARD, true));
}

static void a_silent_card_keeps_its_fence_for_when_it_answers(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world.watcher.unfence = never_unfence;
	world_dropout(CARD);
	assert_contained();
	assert_false(clear(CARD, false));
	world_revive(CARD);
	assert_contained();
}

static void a_fence_that_was_lifted_for_the_check_comes_back(UNUSED void **state)
{
	begin_failed();
	PATIENT->needs_dma = PATIENT->incurable = true;
	assert_false(clear(CARD, false));
	assert_int_equal(world.checks, 2);
	assert_true(PATIENT->fenced);
	core_clear_ask(world.core, CARD, false);
	world_run(0.5);
	assert_false(PATIENT->fenced);
	world_restart(false);
	assert_contained();
	PATIENT->incurable = false;
	assert_true(clear(CARD, false));
}

static void a_failure_during_the_check_calls_the_clear_off(UNUSED void **state)
{
	begin_failed();
	core_clear_ask(world.core, CARD, false);
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	assert_contained();
	assert_false(world.answer_ok);
	assert_has(world.answer, "failed again");
}

static void clearing_one_card_spares_its_holders_and_no_others(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world.scans_hang = true;
	JOB->ignores_term = OTHER_JOB->ignores_term = true;
	world_aer(CARD->place.path[1], SEVERITY_FATAL, MALFORMED);
	world_run(1.5);
	assert_true(clear(OTHER, false));
	world.scans_hang = false;
	world_run(30);
	assert_contained();
}

static void a_fence_is_an_incident_and_signals_nobody(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "[policy]\nmode = observe");
	fence("RMA 4711");
	assert_int_equal(world.alerts, 1);
	assert_has(world.last_alert, "RMA 4711");
	assert_string_equal(world_latest()->actions, "fence:done ");
	world_restart(false);
	world_set_mode(AW_MODE_CONTAIN);
	world_run(60);
	assert_true(PATIENT->fenced);
	assert_int_equal(world.alerts, 1);
	assert_int_equal(world.signals, 0);
}

static void it_outlives_a_reboot_and_follows_the_serial_number(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	fence("RMA 4711");
	STR_SET(CARD->versions.serial, "S1");
	STR_SET(OTHER->versions.serial, "S0");
	world_restart(true);
	world_run(60);
	assert_true(OTHER->fenced && !CARD->fenced);
	assert_int_equal(world.alerts, 2);
	assert_has(world.last_alert, "RMA 4711");
	assert_true(clear(OTHER, false));
	world_restart(true);
	world_run(60);
	assert_false(OTHER->fenced || CARD->fenced);
}

static void a_fence_that_is_not_on_disk_says_so(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world.disk_fails = true;
	fence("");
	assert_has(world.answer, "a reboot would end it: the disk is full");
}

static void a_clear_that_is_not_on_disk_lasts_for_the_boot(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	fence("");
	world.disk_fails = true;
	assert_true(clear(CARD, false));
	world_restart(false);
	world_restart(false);
	world_run(60);
	assert_false(PATIENT->fenced);
}

static void no_reset_by_policy_undoes_a_fence(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "[recovery]\nreset = on");
	world_aer(CARD->place.device, SEVERITY_FATAL, MALFORMED);
	while (CARD->repair.step != STEP_SURVEY)
		world_run(0.1);
	fence("leave it");
	world_run(600);
	assert_int_equal(world.resets, 0);
	assert_contained();
}

static void set_width(int width)
{
	for (int i = 0; i < 60; i++, world_run(1))
		core_card_link(world.core, CARD,
			       (struct link){ CARD->place.path[0], width, 16, 160, 160 });
}

static void a_link_that_was_always_narrow_is_accepted_for_good(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	set_width(8);
	assert_state(CARD, "degraded");
	assert_true(clear(CARD, false));
	assert_has(world.answer, "accepted as it is, at x8");
	world_restart(true);
	set_width(8);
	assert_state(CARD, "ok");
	set_width(4);
	assert_state(CARD, "degraded");
}

static void one_that_has_lost_lanes_is_accepted_only_by_force(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	set_width(16);
	set_width(8);
	assert_true(clear(CARD, false));
	assert_has(world.answer, "has been better");
	set_width(8);
	assert_state(CARD, "degraded");
	assert_true(clear(CARD, true));
	set_width(8);
	assert_state(CARD, "ok");
}

static void each_hop_is_measured_against_itself(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	core_card_link(world.core, CARD, (struct link){ CARD->place.path[1], 8, 16, 160, 160 });
	core_card_link(world.core, CARD, (struct link){ CARD->place.path[0], 4, .speed = 160 });
	world_run(60);
	assert_state(CARD, "ok");
	core_card_link(world.core, CARD, (struct link){ CARD->place.path[0], 2, .speed = 160 });
	world_run(60);
	assert_state(CARD, "degraded");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_card_that_passes_its_check_is_cleared),
		TEST(one_that_does_not_is_unchanged_unless_forced),
		TEST(a_dead_chip_that_cannot_be_asked_stays_dead_until_a_probe),
		TEST(the_check_is_not_the_first_to_touch_a_card),
		TEST(a_silent_card_keeps_its_fence_for_when_it_answers),
		TEST(a_fence_that_was_lifted_for_the_check_comes_back),
		TEST(a_failure_during_the_check_calls_the_clear_off),
		TEST(clearing_one_card_spares_its_holders_and_no_others),
		TEST(a_fence_is_an_incident_and_signals_nobody),
		TEST(it_outlives_a_reboot_and_follows_the_serial_number),
		TEST(a_fence_that_is_not_on_disk_says_so),
		TEST(a_clear_that_is_not_on_disk_lasts_for_the_boot),
		TEST(no_reset_by_policy_undoes_a_fence),
		TEST(a_link_that_was_always_narrow_is_accepted_for_good),
		TEST(one_that_has_lost_lanes_is_accepted_only_by_force),
		TEST(each_hop_is_measured_against_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
