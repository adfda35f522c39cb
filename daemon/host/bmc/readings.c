// SPDX-License-Identifier: GPL-2.0-only
/*
 * ipmitool prints a line for each record, in order, among remarks of its own:
 *
 *	FAN1 Speed,9000,RPM,ok,30.1,Cooling Unit,Fan,,,15000.000,,,,,900.000,,0.000,25500.000
 *	FAN5 Speed,,,ns,30.5,Cooling Unit,Fan,,,15000.000,,,,,900.000,,0.000,25500.000
 *	PS2 Status,0Bh,ok,10.2,Presence detected, Power Supply AC lost
 */
#include "host/bmc/bmc.h"

#define FIELDS_MAX 24
/* After the name. The last eleven are the record's own values, and are counted from the end. */
#define THRESHOLD_FIELDS 17
#define NORMAL_MAX_FROM_END 9
/* A scale that ends this low ends near the fan's full speed. A longer one tells nothing. */
#define TELLING_SCALE_RPM 10000
#define RPM_MOST 50000
#define WATTS_MOST 30000
#define INLET_LEAST (-40)
#define INLET_MOST 100
#define INSTANCES 128

/* What the readings add up to. */
struct tally {
	int lowest[SENSOR_ROLE_COUNT];
	int host_power, supply_power[INSTANCES];
};

/* Some BMCs report a failed read as a number: 0x7fff or 0x8000, or all ones. */
static int number_of(const char *text, int least, int most)
{
	char *end;
	double value = strtod(text, &end);
	int whole;

	if (end == text || *end || !(value >= least && value <= most))
		return BMC_UNKNOWN;
	whole = (int)(value + (value < 0 ? -0.5 : 0.5));
	return whole == 0x7fff || whole == 0x8000 ? BMC_UNKNOWN : whole;
}

static void copy_name(char to[BMC_NAME_SIZE], const struct bmc_sensor *sensor)
{
	struct bmc_sensor copy = *sensor;

	str_copy(to, BMC_NAME_SIZE, str_trim(copy.name));
	str_clean(to);
}

static struct fan fan_of(const struct bmc_sensor *sensor, char *const *fields, int count)
{
	struct fan fan = { .percent = sensor->percent, .speed = BMC_UNKNOWN };

	copy_name(fan.name, sensor);
	if (count < 3)
		return fan;
	fan.speed = number_of(fields[0], 0, fan.percent ? 100 : RPM_MOST);
	fan.failed = fan.speed != BMC_UNKNOWN && (str_equal(fields[2], "Lower Critical") ||
						  str_equal(fields[2], "Lower Non-Recoverable"));
	if (fan.percent || count < THRESHOLD_FIELDS)
		return fan;
	fan.speed_max = number_of(fields[count - NORMAL_MAX_FROM_END], 1, RPM_MOST);
	/* Many a record leaves its normal maximum at the end of the scale. */
	if (fan.speed_max == BMC_UNKNOWN ||
	    str_equal(fields[count - NORMAL_MAX_FROM_END], fields[count - 1]))
		fan.speed_max = MAX(number_of(fields[count - 1], 1, TELLING_SCALE_RPM), 0);
	return fan;
}

static enum supply_state supply_state_of(const struct bmc_sensor *sensor, const char *line)
{
	if (!strstr(line, ",ok,"))
		return SUPPLY_UNKNOWN;
	/* A supply with no input often calls itself failed too. */
	if (strstr(line, "AC lost"))
		return SUPPLY_INPUT_LOST;
	if (strstr(line, "Failure detected"))
		return SUPPLY_FAILED;
	if (strstr(line, "Predictive failure") || strstr(line, "AC out-of-range"))
		return SUPPLY_WARNING;
	return sensor->tells_presence && !strstr(line, "Presence detected") ? SUPPLY_ABSENT
									    : SUPPLY_OK;
}

/* line is what follows the name, or empty. */
static void take_sensor(const struct bmc_sensor *sensor, char *line, struct tally *tally,
			struct bmc_readings *readings)
{
	char *fields[FIELDS_MAX] = { line };
	int count = 0, value;

	if (sensor->role == SENSOR_SUPPLY) {
		struct supply *supply = &readings->supplies[readings->supply_count++];

		copy_name(supply->name, sensor);
		supply->state = supply_state_of(sensor, line);
		return;
	}
	while (line && count < FIELDS_MAX)
		fields[count++] = strsep(&line, ",");
	if (sensor->role == SENSOR_FAN) {
		readings->fans.at[readings->fans.count++] = fan_of(sensor, fields, count);
	} else if (sensor->role == SENSOR_HOST_POWER || sensor->role == SENSOR_SUPPLY_POWER) {
		int *most = sensor->role == SENSOR_HOST_POWER
				    ? &tally->host_power
				    : &tally->supply_power[sensor->instance];

		value = number_of(fields[0], 0, WATTS_MOST);
		*most = MAX(*most, value);
	} else {
		int *lowest = &tally->lowest[sensor->role];

		value = number_of(fields[0], INLET_LEAST, INLET_MOST);
		if (value != BMC_UNKNOWN && (*lowest == BMC_UNKNOWN || value < *lowest))
			*lowest = value;
	}
}

/* What follows the name on the sensor's line, which is cut off; or NULL. Moves past that line. */
static char *next_line_of(const struct bmc_sensor *sensor, char **rest)
{
	for (char *line = *rest, *end; (end = strchr(line, '\n')); line = end + 1) {
		/* Older releases of the tool cut a name at 16 bytes, as the specification does. */
		size_t length = strlen(sensor->name);

		if (strncmp(line, sensor->name, length) != 0 && length >= BMC_NAME_SIZE)
			length = BMC_NAME_SIZE - 1;
		if (strncmp(line, sensor->name, length) == 0 && line + length < end &&
		    line[length] == ',') {
			*end = '\0';
			*rest = end + 1;
			return line + length + 1;
		}
	}
	return NULL;
}

bool bmc_readings_parse(const struct bmc_sensors *sensors, char *output, struct bmc_readings *ret)
{
	struct tally tally = {
		.lowest = { [SENSOR_INLET] = BMC_UNKNOWN, [SENSOR_FRONT_PANEL] = BMC_UNKNOWN }
	};
	bool any_supply = false;
	char nothing[1] = "";
	int sum = 0;

	memset(ret, 0, sizeof(*ret));
	for (int i = 0; i < sensors->count; i++)
		take_sensor(&sensors->at[i], next_line_of(&sensors->at[i], &output) ?: nothing,
			    &tally, ret);
	/* The air is coolest where it comes in. */
	ret->inlet = tally.lowest[SENSOR_INLET] != BMC_UNKNOWN ? tally.lowest[SENSOR_INLET]
							       : tally.lowest[SENSOR_FRONT_PANEL];
	/* Of one supply, the input is the highest. A board's sensor may cover only a part of it. */
	for (int i = 0; i < INSTANCES; i++)
		sum += tally.supply_power[i];
	ret->power = MAX(sum, tally.host_power) ?: BMC_UNKNOWN;
	for (int i = 0; i < ret->supply_count; i++)
		any_supply |= ret->supplies[i].state != SUPPLY_UNKNOWN;
	return any_supply || ret->inlet != BMC_UNKNOWN || ret->power != BMC_UNKNOWN ||
	       fans_mean(&ret->fans).speed != BMC_UNKNOWN;
}
