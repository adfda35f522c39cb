// SPDX-License-Identifier: GPL-2.0-only
/* Offsets and codes are those of the IPMI 2.0 specification, sections 42 and 43. */
#include "host/bmc/bmc.h"

enum sdr_offset {
	SDR_TYPE = 3,
	SDR_LENGTH = 4, /* of what follows the header */
	SDR_HEADER = 5,
	SDR_OWNER = 5,
	SDR_ENTITY = 8,
	SDR_INSTANCE = 9,
	SDR_SENSOR_TYPE = 12,
	SDR_READING_TYPE = 13,
	SDR_STATES = 18,
	SDR_UNIT_FLAGS = 20,
	SDR_UNIT = 21,
	SDR_COMPACT_NAME = 31,
	SDR_FULL_NAME = 47,
};

enum {
	SDR_FULL = 1,
	SDR_COMPACT = 2
};
enum {
	TYPE_TEMPERATURE = 0x01,
	TYPE_FAN = 0x04,
	TYPE_SUPPLY = 0x08
};
enum {
	READING_THRESHOLD = 0x01,
	READING_SPECIFIC = 0x6f
};
enum {
	IN_CELSIUS = 1,
	IN_WATTS = 6,
	IN_RPM = 18
};
enum {
	FLAG_PERCENT = 0x01
};
enum {
	ENTITY_BOARD = 0x07,
	ENTITY_SUPPLY = 0x0a,
	ENTITY_FRONT_PANEL = 0x0c,
	ENTITY_POWER_UNIT = 0x13,
	ENTITY_POWER_BOARD = 0x15,
	ENTITY_CHASSIS = 0x17,
	ENTITY_OUTSIDE = 0x27,
	ENTITY_INLET = 0x37,
	ENTITY_DCMI_INLET = 0x40,
};

static enum sensor_role role_of_temperature(int entity)
{
	if (entity == ENTITY_INLET || entity == ENTITY_DCMI_INLET || entity == ENTITY_OUTSIDE)
		return SENSOR_INLET;
	return entity == ENTITY_FRONT_PANEL ? SENSOR_FRONT_PANEL : SENSOR_OTHER;
}

static enum sensor_role role_of_power(int entity)
{
	if (entity == ENTITY_BOARD || entity == ENTITY_POWER_UNIT || entity == ENTITY_POWER_BOARD ||
	    entity == ENTITY_CHASSIS)
		return SENSOR_HOST_POWER;
	return entity == ENTITY_SUPPLY ? SENSOR_SUPPLY_POWER : SENSOR_OTHER;
}

static enum sensor_role role_of(const uint8_t *record)
{
	int type = record[SDR_SENSOR_TYPE], entity = record[SDR_ENTITY], unit = record[SDR_UNIT];
	bool percent = record[SDR_UNIT_FLAGS] & FLAG_PERCENT;

	/* Another controller's is reached over a slow bus, and may never answer. */
	if (record[SDR_OWNER] != IPMI_BMC_SLAVE_ADDR)
		return SENSOR_OTHER;
	if (type == TYPE_SUPPLY && record[SDR_READING_TYPE] == READING_SPECIFIC)
		return SENSOR_SUPPLY;
	if (record[SDR_TYPE] != SDR_FULL)
		return SENSOR_OTHER;
	/* A supply's own fan follows its load, and cools no card. */
	if (type == TYPE_FAN && (percent || unit == IN_RPM))
		return entity == ENTITY_SUPPLY ? SENSOR_OTHER : SENSOR_FAN;
	if (percent || record[SDR_READING_TYPE] != READING_THRESHOLD)
		return SENSOR_OTHER;
	if (type == TYPE_TEMPERATURE && unit == IN_CELSIUS)
		return role_of_temperature(entity);
	return unit == IN_WATTS ? role_of_power(entity) : SENSOR_OTHER;
}

static struct bmc_sensor sensor_of(const uint8_t *record, size_t size)
{
	size_t name = record[SDR_TYPE] == SDR_FULL ? SDR_FULL_NAME : SDR_COMPACT_NAME;
	struct bmc_sensor sensor = { SENSOR_OTHER };

	if ((record[SDR_TYPE] != SDR_FULL && record[SDR_TYPE] != SDR_COMPACT) || size <= name)
		return sensor;
	sensor.role = role_of(record);
	sensor.instance = record[SDR_INSTANCE] & 0x7f;
	sensor.percent = record[SDR_UNIT_FLAGS] & FLAG_PERCENT;
	sensor.tells_presence = record[SDR_STATES] & 1;
	memcpy(sensor.name, record + name + 1, MIN(record[name] & 0x1fU, size - name - 1));
	return sensor;
}

size_t bmc_sensors_choose(uint8_t *records, size_t size, struct bmc_sensors *ret)
{
	/* Each is a request at every reading. They add up to BMC_SENSORS_MAX. */
	int room[SENSOR_ROLE_COUNT] = { [SENSOR_FAN] = BMC_FANS_MAX,
					[SENSOR_INLET] = 3,
					[SENSOR_FRONT_PANEL] = 1,
					[SENSOR_HOST_POWER] = 4,
					[SENSOR_SUPPLY_POWER] = 2 * BMC_SUPPLIES_MAX,
					[SENSOR_SUPPLY] = BMC_SUPPLIES_MAX };
	size_t kept = 0;

	ret->count = 0;
	for (size_t at = 0, length; size - at >= SDR_HEADER; at += length) {
		struct bmc_sensor sensor;

		length = SDR_HEADER + (size_t)records[at + SDR_LENGTH];
		if (length > size - at)
			break;
		sensor = sensor_of(records + at, length);
		if (room[sensor.role] == 0)
			continue;
		room[sensor.role]--;
		ret->at[ret->count++] = sensor;
		memmove(records + kept, records + at, length);
		kept += length;
	}
	return kept;
}
