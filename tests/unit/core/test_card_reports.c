// SPDX-License-Identifier: GPL-2.0-only
/* What a card says of itself, as evidence in the verdict on its failure. */
#include <setjmp.h>
#include <stdarg.h>

#include "model/fault_codes/mcu.h"
#include "world.h"

#include "../asserts.h"

#define CARD (world.core->cards[0])
#define SENSORS world.sensors[0]
#define STORY(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

enum {
	DLP = 4
};

static int set_up(UNUSED void **state)
{
	world_start("");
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

static void read_out(enum metric metric, int64_t value)
{
	core_reading(world.core, CARD, 0, metric, value);
}

static void hold(enum metric metric, int64_t value, int seconds)
{
	for (; seconds > 0; seconds -= 2) {
		read_out(metric, value);
		world_run(2);
	}
}

static void lose_chip(void)
{
	struct event event = world_event(EVENT_CARD_LOST, EFFECT_CHIP_LOST, CARD->place.device);

	event.points_at = BLAME_CARD;
	core_event(world.core, &event);
	world_run(5);
}

static void assert_verdict(enum blame blame, bool suspected, const char *note)
{
	assert_int_equal(world_latest()->blame, blame);
	assert_int_equal(world_latest()->suspected, suspected);
	assert_has(world_latest()->notes, note);
}

static void tell_mcu_code(uint32_t code, bool ended)
{
	struct event event = mcu_code_event(code);

	event.origin = ORIGIN_VENDOR;
	event.device = CARD->place.device;
	event.time_ms = world.core->now_ms;
	event.effect = ended ? EFFECT_ALL_CLEAR : event.effect;
	read_out(METRIC_MCU_CODE, ended ? 0 : code);
	core_event(world.core, &event);
	world_run(3);
}

static void an_mcu_code_warns_while_it_stands_and_causes_no_action(UNUSED void **state)
{
	tell_mcu_code(7593, false);
	assert_verdict(BLAME_POWER, true, "whether the host's supplies are rated");
	assert_has(world.last_alert, "12 V input is too low");
	hold(METRIC_MCU_CODE, 7593, 2 * (int)(world.core->config.quiet_ms / SECOND_MS));
	assert_int_equal(CARD->state, AW_STATE_DEGRADED);
	assert_int_equal(world.alerts, 1);
	tell_mcu_code(7593, true);
	assert_int_equal(CARD->state, AW_STATE_OK);
	assert_true(world_latest()->over);
	assert_int_equal(world.fences + world.signals + world.resets, 0);
}

static void a_code_that_has_stood_for_long_is_evidence_in_a_failure(UNUSED void **state)
{
	tell_mcu_code(7593, false);
	hold(METRIC_MCU_CODE, 7593, 900);
	lose_chip();
	assert_int_equal(world.incident_count, 2);
	assert_verdict(BLAME_POWER, true, "the card says that its 12 V input is too low");
	assert_null(message_find(world_latest()->notes, "Power draw: no sign"));
}

static void a_code_that_has_ended_is_not(UNUSED void **state)
{
	tell_mcu_code(7593, false);
	tell_mcu_code(7593, true);
	hold(METRIC_MCU_CODE, 0, 300);
	lose_chip();
	assert_verdict(BLAME_CARD, false, "Power draw: no sign");
}

static void a_code_after_the_failure_proves_nothing(UNUSED void **state)
{
	lose_chip();
	tell_mcu_code(7551, false);
	assert_verdict(BLAME_POWER, true, "MCU code 7551");
}

static void fail_at(double celsius, double busy, int64_t mhz)
{
	SENSORS.celsius = celsius;
	SENSORS.busy = busy;
	read_out(METRIC_TEMPERATURE_LIMIT, 100000);
	read_out(METRIC_FREQUENCY_MAX, 1080);
	hold(METRIC_FREQUENCY, mhz, 120);
	lose_chip();
}

/* With no margin the warning level is the limit, so only the clock can speak of heat. */
static int set_up_without_margin(void **state)
{
	struct config config;

	set_up(state);
	config = world.core->config;
	config.temperature_margin = 0;
	core_configure(world.core, &config);
	core_resume(world.core);
	return 0;
}

#define CLOCK_STORY(function) \
	cmocka_unit_test_setup_teardown(function, set_up_without_margin, tear_down)

static void a_busy_hot_chip_with_a_low_clock_points_at_heat(UNUSED void **state)
{
	fail_at(93, 100, 600);
	assert_verdict(BLAME_THERMAL, true, "busy at 93 °C, and slowed to 600 of 1080 MHz");
	assert_null(message_find(world_latest()->notes, "Heat: no sign"));
}

static void an_idle_chip_with_a_low_clock_does_not(UNUSED void **state)
{
	fail_at(93, 0, 300);
	assert_verdict(BLAME_CARD, false, "Heat: no sign");
}

static void nor_does_a_cool_one(UNUSED void **state)
{
	fail_at(70, 100, 600);
	assert_verdict(BLAME_CARD, false, "Heat: no sign");
}

static void nor_one_at_its_full_clock(UNUSED void **state)
{
	fail_at(93, 100, 1080);
	assert_verdict(BLAME_CARD, false, "Heat: no sign");
}

static void the_vendors_word_on_throttling_comes_before_the_clock(UNUSED void **state)
{
	SENSORS.celsius = 93;
	SENSORS.busy = 100;
	world_run(2);
	read_out(METRIC_FREQUENCY_MAX, 1500);
	read_out(METRIC_FREQUENCY, 1200);
	read_out(METRIC_THROTTLED, 0);
	assert_false(chip_is_slowed_by_heat(&CARD->chips[0]));
	read_out(METRIC_FREQUENCY, 1500);
	read_out(METRIC_THROTTLED, 1);
	assert_true(chip_is_slowed_by_heat(&CARD->chips[0]));
	world_run(30);
	assert_false(chip_is_slowed_by_heat(&CARD->chips[0]));
}

static void drop_out(void)
{
	world_dropout(CARD);
	world_run(5);
}

static void link_errors_that_rise_point_at_the_link(UNUSED void **state)
{
	hold(METRIC_LINK_ERRORS, 9000, 20);
	hold(METRIC_LINK_ERRORS, 9030, 20);
	hold(METRIC_LINK_ERRORS, 9042, 4);
	drop_out();
	assert_verdict(BLAME_LINK, true, "counted 42 new errors");
}

static void an_old_count_or_one_set_back_does_not(UNUSED void **state)
{
	hold(METRIC_LINK_ERRORS, 9000, 20);
	hold(METRIC_LINK_ERRORS, 9100, 400);
	hold(METRIC_LINK_ERRORS, 0, 20);
	hold(METRIC_LINK_ERRORS, 2, 20);
	drop_out();
	assert_verdict(BLAME_UNKNOWN, false, "in the last five minutes: 2.");
}

/* As the daemon tells it, a minute after the failure. */
static void read_black_box(const char *signature, enum blame points_at, int64_t wall_ms)
{
	struct event event;

	world_run(60);
	event = world_event(EVENT_DEVICE_ERROR, EFFECT_NONE, CARD->place.device);
	event.origin = ORIGIN_SAVED_LOG;
	event.points_at = points_at;
	event.wall_ms = wall_ms;
	event_sign(&event, signature);
	STR_SET(event.meaning, "the reason");
	STR_SET(event.text, "the line");
	core_event(world.core, &event);
	world_run(3);
}

static void assert_black_box_gives(const char *signature, enum blame blame)
{
	int64_t died_ms = world.core->wall_ms;
	int alerts;

	drop_out();
	alerts = world_latest()->alerts;
	read_black_box(signature, blame, died_ms);
	assert_int_equal(world.incident_count, 1);
	assert_verdict(blame, false, "has a line on it: the line");
	assert_int_equal(world_latest()->alerts, alerts + 1);
	assert_has(world.last_alert, "Its black box says that the reason.");
}

static void a_black_box_says_heat(UNUSED void **state)
{
	assert_black_box_gives("black-box-heat", BLAME_THERMAL);
}

static void a_black_box_says_power_of_a_hot_card(UNUSED void **state)
{
	SENSORS.celsius = 99;
	world_run(1);
	assert_black_box_gives("black-box-power", BLAME_POWER);
}

static void a_black_box_says_its_own_os(UNUSED void **state)
{
	assert_black_box_gives("black-box-panic", BLAME_CARD);
}

static void a_panic_on_a_hot_card_is_not_proven_to_be_its_own(UNUSED void **state)
{
	SENSORS.celsius = 99;
	world_run(1);
	drop_out();
	read_black_box("black-box-panic", BLAME_CARD, world.core->wall_ms - 10 * SECOND_MS);
	assert_verdict(BLAME_CARD, true, "Heat: it reached 99");
}

static void a_panic_after_the_link_broke_is_not_the_cause(UNUSED void **state)
{
	world_aer(CARD->place.device, SEVERITY_FATAL, DLP);
	world_run(20);
	read_black_box("black-box-panic", BLAME_CARD, world.core->wall_ms);
	assert_verdict(BLAME_LINK, false, "has a line on it");
}

static void a_reason_for_a_card_that_is_back_is_told_and_does_nothing(UNUSED void **state)
{
	int64_t died_ms = world.core->wall_ms;
	int fences;

	drop_out();
	world_revive(CARD);
	world_clear(CARD);
	world_run(10);
	fences = world.fences;
	read_black_box("black-box-panic", BLAME_CARD, died_ms);
	assert_verdict(BLAME_CARD, false, "has a line on it");
	assert_has(world.last_alert, "the reason");
	assert_int_equal(CARD->state, AW_STATE_OK);
	assert_int_equal(world.fences, fences);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(an_mcu_code_warns_while_it_stands_and_causes_no_action),
		STORY(a_code_that_has_stood_for_long_is_evidence_in_a_failure),
		STORY(a_code_that_has_ended_is_not),
		STORY(a_code_after_the_failure_proves_nothing),
		CLOCK_STORY(a_busy_hot_chip_with_a_low_clock_points_at_heat),
		CLOCK_STORY(an_idle_chip_with_a_low_clock_does_not),
		CLOCK_STORY(nor_does_a_cool_one),
		CLOCK_STORY(nor_one_at_its_full_clock),
		STORY(the_vendors_word_on_throttling_comes_before_the_clock),
		STORY(link_errors_that_rise_point_at_the_link),
		STORY(an_old_count_or_one_set_back_does_not),
		STORY(a_black_box_says_heat),
		STORY(a_black_box_says_power_of_a_hot_card),
		STORY(a_black_box_says_its_own_os),
		STORY(a_panic_on_a_hot_card_is_not_proven_to_be_its_own),
		STORY(a_panic_after_the_link_broke_is_not_the_cause),
		STORY(a_reason_for_a_card_that_is_back_is_told_and_does_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
