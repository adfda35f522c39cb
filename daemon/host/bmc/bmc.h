/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's own BMC, through the kernel's IPMI device. Nothing here changes it. */
#pragma once

#include <linux/ipmi.h>

#include "base/file.h"
#include "model/bmc.h"

#define BMC_NODE "/dev/ipmi0"
#define BMC_TOOL "ipmitool"
/* What the tool printed at the daemon's last reading. */
#define BMC_OUTPUT_PATH RUN_FOLDER "/bmc-readings"

/* Why it is not read, for -ECANCELED (the setting), -ENODEV and tool_search()'s errors; or NULL. */
static inline const char *bmc_obstacle(int error)
{
	switch (error) {
	case -ECANCELED:
		return _("switched off by read_sensors under [bmc]");
	case -ENODEV:
		return _("there is no /dev/ipmi0, so fans, inlet temperature and supplies are "
			 "unknown");
	case -ENOENT:
		return _("ipmitool is not installed, so fans, inlet temperature and supplies are "
			 "unknown");
	case -EPERM:
		return _("ipmitool is not run, since others than root can change it or its "
			 "libraries");
	default:
		return NULL;
	}
}

/* ipmi.c: single requests. Each waits for a few seconds at most. */
/*
 * The answer starts with its completion code. -ETIMEDOUT: the BMC is silent or busy. -EIO: it
 * refused, or its answer is not of this size.
 */
int bmc_ask(int fd, struct ipmi_msg question, uint8_t *answer, size_t size);
/* Whether its watchdog runs and is overdue for a ping, whoever pings it; or bmc_ask()'s error. */
int bmc_timer_is_late(int fd);

/* sensors.c: chooses sensors from the file of "ipmitool sdr dump", by type, unit and entity. */
#define BMC_SENSORS_MAX 64
#define BMC_RECORDS_MAX (256 * KIB)

enum sensor_role {
	SENSOR_OTHER,
	SENSOR_FAN,
	SENSOR_INLET,
	SENSOR_FRONT_PANEL, /* stands for the inlet on a board that has no such sensor */
	SENSOR_HOST_POWER,
	SENSOR_SUPPLY_POWER,
	SENSOR_SUPPLY,
	SENSOR_ROLE_COUNT,
};

struct bmc_sensors {
	int count;
	struct bmc_sensor {
		enum sensor_role role;
		char name[32];	     /* as the record has it: not cleaned */
		int instance;	     /* of its entity */
		bool percent;	     /* a fan's unit */
		bool tells_presence; /* of a supply */
	} at[BMC_SENSORS_MAX];
};

/* Moves the chosen records to the start, which makes a file of the same kind. Returns its size. */
size_t bmc_sensors_choose(uint8_t *records, size_t size, struct bmc_sensors *ret);

/* readings.c: takes apart what "ipmitool -c -v sdr list" prints of them. False if none was read. */
bool bmc_readings_parse(const struct bmc_sensors *sensors, char *output, struct bmc_readings *ret);
