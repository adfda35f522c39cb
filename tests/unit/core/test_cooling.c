// SPDX-License-Identifier: GPL-2.0-only
/* Whether the fans follow a card, and what the BMC adds to a verdict. The limit is 95 °C. */
#include "../asserts.h"
#include "world.h"

#define CARD (world.core->cards[0])
#define SENSORS (world.sensors[0])

static struct bmc_readings bmc;
static bool bmc_answers;

static struct fans two_fans(int first, int second, int speed_max, bool percent)
{
	return (struct fans){ 2,
			      { { "FAN1", percent, false, first, speed_max },
				{ "FAN2", percent, false, second, speed_max } } };
}

static void set_fans(int rpm)
{
	bmc.fans = two_fans(rpm, rpm, 15000, false);
}

static void run(int seconds)
{
	for (; seconds > 0; seconds -= 5) {
		world_run(5);
		if (bmc_answers)
			core_bmc(world.core, &bmc);
	}
}

static void warm_to(int celsius)
{
	SENSORS.celsius = celsius;
	run(60);
}

static int set_up(UNUSED void **state)
{
	bmc = (struct bmc_readings){ 24, 240, .supply_count = 2,
				     .supplies = { { "PS1", SUPPLY_OK }, { "PS2", SUPPLY_OK } } };
	bmc_answers = true;
	set_fans(4000);
	world_start("");
	world_card(AW_VENDOR_ASCEND, 1, false);
	warm_to(45);
	return 0;
}

static int tear_down(UNUSED void **state)
{
	world_end();
	return 0;
}

#define COMPARE(before, after) \
	fans_compare((const struct fans[]){ before }, (const struct fans[]){ after })
#define RPM(first, second) two_fans(first, second, 0, false)
#define DUTY(first, second) two_fans(first, second, 0, true)

static void two_readings_are_compared(UNUSED void **state)
{
	struct fans none = { 0 }, second = { 1, { { "FAN2", .speed = 6000 } } };

	assert_int_equal(COMPARE(RPM(4000, 4000), RPM(4300, 3900)), FANS_UNCHANGED);
	assert_int_equal(COMPARE(RPM(4000, 4000), RPM(4000, 4800)), FANS_SPED_UP);
	assert_int_equal(COMPARE(RPM(1000, 1000), RPM(1200, 1200)), FANS_UNCHANGED);
	assert_int_equal(COMPARE(RPM(9000, 9000), RPM(9000, 9000)), FANS_UNKNOWN);
	assert_int_equal(COMPARE(RPM(9000, 9000), RPM(12000, 9000)), FANS_SPED_UP);
	assert_int_equal(COMPARE(RPM(4000, BMC_UNKNOWN), RPM(4000, 4000)), FANS_UNKNOWN);
	assert_int_equal(COMPARE(RPM(4000, 4000), RPM(BMC_UNKNOWN, BMC_UNKNOWN)), FANS_UNKNOWN);
	assert_int_equal(COMPARE(RPM(4000, 6000), second), FANS_UNCHANGED);
	assert_int_equal(COMPARE(DUTY(30, 30), DUTY(32, 30)), FANS_UNCHANGED);
	assert_int_equal(COMPARE(DUTY(30, 30), DUTY(30, 40)), FANS_SPED_UP);
	assert_int_equal(COMPARE(DUTY(80, 80), DUTY(80, 80)), FANS_UNKNOWN);
	assert_int_equal(COMPARE(none, none), FANS_UNKNOWN);
	assert_true(fans_are_fast((struct fans[]){ two_fans(2000, 2000, 2200, false) }));
}

static void only_a_fan_that_has_turned_can_fail(UNUSED void **state)
{
	struct fans fans = RPM(4000, 0);
	uint32_t turned = 0;

	fans_drop_absent(&fans, &turned);
	fans = RPM(0, 0);
	fans.at[0].failed = fans.at[1].failed = true;
	fans_drop_absent(&fans, &turned);
	assert_says(failed_fans_phrase(&fans).text, "fan \"FAN1\" has failed");
	assert_int_equal(fans.at[1].speed, BMC_UNKNOWN);
}

static void fans_that_ignore_a_card_are_warned_of_until_they_speed_up(UNUSED void **state)
{
	warm_to(82);
	assert_int_equal(world.alerts, 1);
	assert_int_equal(world_latest()->kind, EVENT_FANS_UNCHANGED);
	assert_int_equal(world_latest()->priority, PRIORITY_WARNING);
	assert_has(world_latest()->summary, "the card rose from 45 to 82 °C and no fan sped up");
	assert_has(world_latest()->notes, "Set its fan mode");
	assert_has(world_latest()->notes, "BMC firmware that supports the card");
	assert_int_equal(CARD->state, AW_STATE_OK);
	bmc_answers = false;
	run(900);
	assert_false(world_latest()->over);
	bmc_answers = true;
	set_fans(7000);
	run(30);
	assert_true(world_latest()->over);
	assert_int_equal(world.alerts, 2);
}

static void the_warning_outlives_a_restart_and_ends_when_the_card_cools(UNUSED void **state)
{
	warm_to(82);
	world_restart(false);
	run(60);
	assert_false(world_latest()->over);
	warm_to(70);
	assert_true(world_latest()->over);
	assert_int_equal(world.incident_count, 1);
}

static void fans_that_follow_a_little_late_are_no_alarm(UNUSED void **state)
{
	SENSORS.celsius = 82;
	run(10);
	set_fans(6000);
	run(120);
	assert_int_equal(world.alerts, 0);
}

static void fans_that_are_set_high_are_no_alarm(UNUSED void **state)
{
	set_fans(12000);
	warm_to(44);
	warm_to(82);
	assert_int_equal(world.alerts, 0);
}

static void fans_that_were_faster_at_the_boot_are_no_alarm(UNUSED void **state)
{
	set_fans(8000);
	warm_to(30);
	set_fans(4000);
	warm_to(50);
	set_fans(7000);
	warm_to(82);
	assert_int_equal(world.alerts, 0);
}

static void a_cold_card_may_warm_to_a_harmless_temperature(UNUSED void **state)
{
	warm_to(20);
	warm_to(70);
	run(900);
	warm_to(82);
	assert_int_equal(world.alerts, 0);
}

static void stale_readings_are_no_alarm(UNUSED void **state)
{
	SENSORS.celsius = 82;
	run(5);
	bmc_answers = false;
	run(600);
	world_dropout(CARD);
	run(5);
	assert_int_equal(world.incident_count, 1);
	assert_null(message_find(world_latest()->notes, "The BMC read"));
}

static void a_host_without_fans_is_no_alarm(UNUSED void **state)
{
	bmc.fans.count = 0;
	warm_to(44);
	warm_to(82);
	assert_int_equal(world.alerts, 0);
}

static void a_hot_cards_verdict_says_what_the_fans_did(UNUSED void **state)
{
	set_fans(8000);
	warm_to(85);
	warm_to(90);
	assert_int_equal(world_latest()->kind, EVENT_OVERHEAT);
	assert_has(world_latest()->notes, "The BMC read: inlet 24 °C, fans at 8000 rpm");
	assert_has(world_latest()->notes, "and the fans sped up from 4000 rpm to 8000 rpm");
	assert_null(message_find(world_latest()->notes, "fan mode"));
}

static void a_dropout_after_the_warning_makes_heat_the_suspect(UNUSED void **state)
{
	warm_to(82);
	world_dropout(CARD);
	run(5);
	assert_int_equal(world_latest()->blame, BLAME_THERMAL);
	assert_true(world_latest()->suspected);
	assert_has(world_latest()->notes, "Cooling: the card rose from 45 to 82");
}

static void a_supply_that_is_found_failed_just_afterwards_is_the_suspect(UNUSED void **state)
{
	world_aer(CARD->place.device, SEVERITY_FATAL, 18);
	run(5);
	assert_int_equal(world_latest()->blame, BLAME_CARD);
	bmc.supplies[1].state = SUPPLY_FAILED;
	run(15);
	assert_int_equal(world_latest()->blame, BLAME_POWER);
	assert_true(world_latest()->suspected);
	assert_has(world_latest()->notes, "Power: the BMC says that supply \"PS2\" has failed.");
}

static void a_supply_that_has_long_been_unplugged_outweighs_nothing(UNUSED void **state)
{
	bmc.supplies[1].state = SUPPLY_INPUT_LOST;
	run(120);
	assert_int_equal(world.alerts, 0);
	world_aer(CARD->place.device, SEVERITY_FATAL, 18);
	run(15);
	assert_int_equal(world_latest()->blame, BLAME_CARD);
	assert_has(world_latest()->notes, "supply \"PS2\" has lost its input");
}

static void an_empty_bay_is_no_evidence(UNUSED void **state)
{
	bmc.supplies[1].state = SUPPLY_ABSENT;
	run(5);
	world_dropout(CARD);
	run(15);
	assert_int_not_equal(world_latest()->blame, BLAME_POWER);
	assert_has(world_latest()->notes, "1 supply ok");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(two_readings_are_compared),
		TEST(only_a_fan_that_has_turned_can_fail),
		TEST(fans_that_ignore_a_card_are_warned_of_until_they_speed_up),
		TEST(the_warning_outlives_a_restart_and_ends_when_the_card_cools),
		TEST(fans_that_follow_a_little_late_are_no_alarm),
		TEST(fans_that_are_set_high_are_no_alarm),
		TEST(fans_that_were_faster_at_the_boot_are_no_alarm),
		TEST(a_cold_card_may_warm_to_a_harmless_temperature),
		TEST(stale_readings_are_no_alarm),
		TEST(a_host_without_fans_is_no_alarm),
		TEST(a_hot_cards_verdict_says_what_the_fans_did),
		TEST(a_dropout_after_the_warning_makes_heat_the_suspect),
		TEST(a_supply_that_is_found_failed_just_afterwards_is_the_suspect),
		TEST(a_supply_that_has_long_been_unplugged_outweighs_nothing),
		TEST(an_empty_bay_is_no_evidence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
