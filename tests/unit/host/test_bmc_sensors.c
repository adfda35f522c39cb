// SPDX-License-Identifier: GPL-2.0-only
/* Which sensors are chosen, and what is made of ipmitool's lines about them. */
#include "../asserts.h"
#include "host/bmc/bmc.h"

enum {
	TEMPERATURE = 1,
	FAN = 4,
	SUPPLY = 8,
	OTHER = 11
};
enum {
	PERCENT = 0,
	CELSIUS = 1,
	WATTS = 6,
	RPM = 18,
	STATES = 255
};
enum {
	PROCESSOR = 3,
	BOARD = 7,
	POWER_SUPPLY = 10,
	PANEL = 12,
	COOLING = 30,
	INLET = 55
};

#define SCALE ",30.1,Cooling Unit,Fan,,,,,,,,,,0.000,25500.000"

static uint8_t records[16 * KIB];
static size_t size;
static char output[16 * KIB];
static struct bmc_sensors sensors;
static struct bmc_readings readings;

/* line is what ipmitool prints after the name, or NULL if that is not to be asked for. */
static uint8_t *add(const char *name, int type, int entity, int instance, int unit,
		    const char *line)
{
	uint8_t *record = records + size;
	size_t at = unit == STATES ? 31 : 47;

	memset(record, 0, at);
	record[3] = unit == STATES ? 2 : 1;
	record[4] = (uint8_t)(at + 1 + strlen(name) - 5);
	record[5] = 0x20;
	record[8] = (uint8_t)entity;
	record[9] = (uint8_t)instance;
	record[12] = (uint8_t)type;
	record[13] = unit == STATES ? 0x6f : 1;
	record[18] = 0x0f;
	record[20] = unit == PERCENT;
	record[21] = unit == STATES ? 0 : (uint8_t)unit;
	record[at] = (uint8_t)(0xc0 | strlen(name));
	memcpy(record + at + 1, name, strlen(name) + 1);
	size += at + 1 + strlen(name);
	if (line)
		STR_ADD(output, "%s,%s\n", name, line);
	return record;
}

static bool parse(void)
{
	size = bmc_sensors_choose(records, size, &sensors);
	return bmc_readings_parse(&sensors, output, &readings);
}

static int set_up(UNUSED void **state)
{
	size = 0;
	STR_SET(output, "Discovered IPMB address 0x0\n");
	return 0;
}

static void names_count_for_nothing(UNUSED void **state)
{
	size_t kept;

	add("Inlet Temp", TEMPERATURE, PROCESSOR, 1, CELSIUS, NULL);
	add("Temp", TEMPERATURE, INLET, 1, CELSIUS, "35,degrees C,ok");
	add("Temp", TEMPERATURE, INLET, 2, CELSIUS, "-2.500,degrees C,ok");
	add("Power", OTHER, PROCESSOR, 1, WATTS, NULL);
	add("FAN1", FAN, POWER_SUPPLY, 1, RPM, NULL);
	add("FAN2", FAN, COOLING, 2, RPM, NULL)[5] = 0x2c;
	add("a,b\x1b", FAN, COOLING, 1, RPM, "4200,RPM,ok" SCALE);
	assert_true(parse());
	assert_int_equal(sensors.count, 3);
	assert_int_equal(readings.inlet, -3);
	assert_int_equal(readings.power, BMC_UNKNOWN);
	assert_string_equal(readings.fans.at[0].name, "a,b?");
	assert_int_equal(readings.fans.at[0].speed, 4200);
	kept = size;
	assert_int_equal(bmc_sensors_choose(records, size, &sensors), kept);
	assert_int_equal(sensors.count, 3);
}

static void the_front_panel_stands_in_for_the_inlet(UNUSED void **state)
{
	add("Inlet", TEMPERATURE, INLET, 1, CELSIUS, ",,ns");
	add("Panel", TEMPERATURE, PANEL, 1, CELSIUS, "27,degrees C,ok");
	assert_true(parse());
	assert_int_equal(readings.inlet, 27);
}

static void a_supplys_input_and_output_count_once(UNUSED void **state)
{
	add("PS1 In", OTHER, POWER_SUPPLY, 1, WATTS, "300,Watts,ok");
	add("PS1 Out", OTHER, POWER_SUPPLY, 1, WATTS, "280,Watts,ok");
	add("PS2 In", SUPPLY, POWER_SUPPLY, 2, WATTS, "310,Watts,ok");
	add("Disks", OTHER, BOARD, 1, WATTS, "60,Watts,ok");
	assert_true(parse());
	assert_int_equal(readings.power, 610);
	assert_int_equal(readings.supply_count, 0);
}

static void failed_reads_are_unknown(UNUSED void **state)
{
	add("Inlet", TEMPERATURE, INLET, 1, CELSIUS, "32768,degrees C,ok");
	add("Inlet", TEMPERATURE, INLET, 2, CELSIUS, "255,degrees C,ok");
	add("Power", OTHER, BOARD, 1, WATTS, "32767,Watts,ok");
	add("FAN1", FAN, COOLING, 1, RPM, "32767,RPM,Lower Critical" SCALE);
	add("FAN2", FAN, COOLING, 2, RPM, "32768.000,RPM,ok" SCALE);
	add("FAN3", FAN, COOLING, 3, RPM, "nan,RPM,ok" SCALE);
	add("FAN4", FAN, COOLING, 4, PERCENT, "255,percent,ok" SCALE);
	add("FAN5", FAN, COOLING, 5, RPM, NULL);
	add("PS1", SUPPLY, POWER_SUPPLY, 1, STATES, "0Ah,ns,10.1,No Reading");
	assert_false(parse());
	assert_false(readings.fans.at[0].failed);
}

static void each_state_of_a_supply_is_told(UNUSED void **state)
{
	static const enum supply_state wanted[] = { SUPPLY_OK,	    SUPPLY_ABSENT,
						    SUPPLY_FAILED,  SUPPLY_INPUT_LOST,
						    SUPPLY_WARNING, SUPPLY_OK };

	add("AC lost", SUPPLY, POWER_SUPPLY, 1, STATES, "01h,ok,10.1,Presence detected");
	add("PS", SUPPLY, POWER_SUPPLY, 2, STATES, "02h,ok,10.2,");
	add("PS", SUPPLY, POWER_SUPPLY, 3, STATES,
	    "03h,ok,10.3,Presence detected, Failure detected");
	add("PS", SUPPLY, POWER_SUPPLY, 4, STATES, "04h,ok,10.4,AC lost or out-of-range");
	add("PS", SUPPLY, POWER_SUPPLY, 5, STATES, "05h,ok,10.5,Predictive failure");
	add("PS", SUPPLY, POWER_SUPPLY, 6, STATES, "06h,ok,10.6,")[18] = 0x0a;
	assert_true(parse());
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		assert_int_equal(readings.supplies[i].state, wanted[i]);
}

static void a_full_speed_is_taken_only_where_the_record_tells_one(UNUSED void **state)
{
	add("A", FAN, COOLING, 1, RPM, "900,RPM,ok,30.1,Fan,Fan,,,12000.000,,,,,,,0.000,25500.000");
	add("B", FAN, COOLING, 2, RPM, "900,RPM,ok,30.1,Fan,Fan,,,25500.000,,,,,,,0.000,25500.000");
	add("C", FAN, COOLING, 3, RPM, "900,RPM,ok,30.1,Fan,Fan,,,,,,,,,,0.000,5100.000");
	assert_true(parse());
	assert_int_equal(readings.fans.at[0].speed_max, 12000);
	assert_int_equal(readings.fans.at[1].speed_max, 0);
	assert_int_equal(readings.fans.at[2].speed_max, 5100);
}

static void too_many_fans_and_a_cut_record_leave_the_rest(UNUSED void **state)
{
	for (int i = 0; i < 100; i++)
		add("Fan", FAN, COOLING, i, RPM, "4000,RPM,ok");
	add("Temp", TEMPERATURE, INLET, 1, CELSIUS, "21,degrees C,ok");
	add("Power", OTHER, BOARD, 1, WATTS, "240,Watts,ok");
	size--;
	assert_true(parse());
	assert_int_equal(readings.fans.count, BMC_FANS_MAX);
	assert_int_equal(readings.inlet, 21);
	assert_int_equal(readings.power, BMC_UNKNOWN);
}

#define TEST(name) cmocka_unit_test_setup(name, set_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(names_count_for_nothing),
		TEST(the_front_panel_stands_in_for_the_inlet),
		TEST(a_supplys_input_and_output_count_once),
		TEST(failed_reads_are_unknown),
		TEST(each_state_of_a_supply_is_told),
		TEST(a_full_speed_is_taken_only_where_the_record_tells_one),
		TEST(too_many_fans_and_a_cut_record_leave_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
