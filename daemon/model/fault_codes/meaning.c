// SPDX-License-Identifier: GPL-2.0-only
#include "model/fault_codes/level.h"

/*
 * A code that starts with 4 or 8 packs the block that has the fault, the type of sensor that saw
 * it, and that sensor's number for it. The rest are the black box's, and name only a module.
 */
#define IS_SENSORS(code) ((code) >> 28 == 4 || (code) >> 28 == 8)
#define BLOCK_OF(code) ((code) >> 17 & 0x7ff)
#define FAULT_OF(code) ((code)&0x1ffff)
#define MODULE_OF(code) ((code) >> 17 & 0xff)
#define FAULT(sensor, number) ((sensor) << 9 | (number))

#define SENSOR_MEMORY 0x0c
#define SENSOR_HEARTBEAT 0x27
#define SENSOR_RAS 0xc0
#define SENSOR_MEMORY_RECORD 0xc2

struct meaning {
	uint32_t key;
	enum event_kind kind;
	enum blame points_at;
	const char *words;
};

/* Where the block and the kind of fault would say too little, or blame the wrong thing. */
static const struct meaning codes[] = {
	{ FAULT_HEARTBEAT_LOST, EVENT_CARD_LOST, BLAME_CARD, "the chip's heartbeat was lost" },
	{ 0x80B98000, EVENT_DEVICE_ERROR, BLAME_LINK, "the chip's PCIe block has link errors" },
	{ 0x80C98002, EVENT_DEVICE_ERROR, BLAME_JOB, "an AI core was given bad input" },
	{ 0x80C98009, EVENT_VM_FAULT, BLAME_JOB, "an AI core used a bad bus address" },
	{ 0x80C9800A, EVENT_DEVICE_HANG, BLAME_JOB, "an AI core task timed out" },
	{ 0x80CB8002, EVENT_DEVICE_ERROR, BLAME_JOB, "a vector core was given bad input" },
	{ 0x80CB8009, EVENT_VM_FAULT, BLAME_JOB, "a vector core used a bad bus address" },
	{ 0x80CB800A, EVENT_DEVICE_HANG, BLAME_JOB, "a vector core task timed out" },
	{ 0x80DE0207, EVENT_OVERHEAT, BLAME_THERMAL, "device memory is too hot" },
	{ 0x80DF8402, EVENT_ECC, BLAME_CARD, "64 device memory addresses have been retired" },
	{ 0x80E00209, EVENT_OVERHEAT, BLAME_THERMAL, "device memory is too hot" },
	{ 0x80E0020B, EVENT_OVERHEAT, BLAME_THERMAL, "device memory is too hot to work" },
	{ 0x80E20207, EVENT_OVERHEAT, BLAME_THERMAL, "the chip is too hot" },
	{ 0x80E21007, EVENT_DEVICE_ERROR, BLAME_POWER, "over-current warning" },
	{ 0x80E21008, EVENT_DEVICE_ERROR, BLAME_POWER, "over-current control failed" },
	{ 0x80E2120D, EVENT_DEVICE_ERROR, BLAME_POWER, "a voltage regulator raised an alert" },
	{ 0x80E39200, EVENT_DEVICE_ERROR, BLAME_CARD, "a temperature sensor failed" },
	{ 0x80E3A201, EVENT_DEVICE_ERROR, BLAME_CARD, "voltage regulation failed" },
	{ 0x80E3A202, EVENT_DEVICE_ERROR, BLAME_CARD, "the chip cannot set its clock" },
	{ 0x80E3A203, EVENT_DEVICE_ERROR, BLAME_CARD, "the chip cannot measure its current" },
	{ 0x80F78C02, EVENT_DEVICE_HANG, BLAME_CARD, "a queue of the task scheduler hung" },
	{ 0x80F78C03, EVENT_DEVICE_HANG, BLAME_CARD, "a queue of the task scheduler hung" },
	{ 0x80F78C04, EVENT_DEVICE_HANG, BLAME_CARD, "a DMA channel hung" },
	{ 0x81078603, EVENT_DEVICE_ERROR, BLAME_UNKNOWN, "a network port's link went down" },
	{ 0x8C2FA001, EVENT_DEVICE_OOM, BLAME_MEMORY, "the card's own OS has under 64 MB free" },
	{ 0x8C2FA009, EVENT_DEVICE_RESET, BLAME_UNKNOWN, "the chip finished booting" },
};

/* The block's name follows the words. */
static const struct meaning faults[] = {
	{ FAULT(SENSOR_MEMORY, 1), EVENT_ECC, BLAME_CARD, "multi-bit ECC error in" },
	{ FAULT(SENSOR_MEMORY, 3), EVENT_ECC, BLAME_CARD, "scrubbing found a bad bit in" },
	{ FAULT(SENSOR_MEMORY, 5), EVENT_ECC, BLAME_CARD, "many corrected ECC errors in" },
	{ FAULT(SENSOR_MEMORY, 9), EVENT_ECC, BLAME_CARD, "scrubbing found a multi-bit error in" },
	{ FAULT(SENSOR_HEARTBEAT, 0), EVENT_DEVICE_HANG, BLAME_CARD, "no heartbeat from" },
	{ FAULT(SENSOR_HEARTBEAT, 1), EVENT_DEVICE_HANG, BLAME_CARD, "no heartbeat from" },
	{ FAULT(SENSOR_RAS, 1), EVENT_DEVICE_ERROR, BLAME_CARD, "lasting fault in" },
	{ FAULT(SENSOR_RAS, 2), EVENT_DEVICE_ERROR, BLAME_CARD, "bad input to" },
	{ FAULT(SENSOR_RAS, 3), EVENT_DEVICE_ERROR, BLAME_CARD, "bad setting in" },
	{ FAULT(SENSOR_RAS, 4), EVENT_DEVICE_ERROR, BLAME_CARD, "bad setting in" },
	{ FAULT(SENSOR_RAS, 5), EVENT_DEVICE_ERROR, BLAME_CARD, "parity error in" },
	{ FAULT(SENSOR_RAS, 6), EVENT_ECC, BLAME_CARD, "many corrected ECC errors in" },
	{ FAULT(SENSOR_RAS, 7), EVENT_ECC, BLAME_CARD, "uncorrected single-bit error in" },
	{ FAULT(SENSOR_RAS, 8), EVENT_ECC, BLAME_CARD, "multi-bit ECC error in" },
	{ FAULT(SENSOR_RAS, 9), EVENT_DEVICE_ERROR, BLAME_CARD, "bus error in" },
	{ FAULT(SENSOR_RAS, 10), EVENT_DEVICE_HANG, BLAME_CARD, "timeout in" },
	{ FAULT(SENSOR_RAS, 13), EVENT_DEVICE_ERROR, BLAME_CARD, "link error in" },
	{ FAULT(SENSOR_RAS, 15), EVENT_DEVICE_ERROR, BLAME_CARD, "parity error in" },
	{ FAULT(SENSOR_RAS, 16), EVENT_DEVICE_ERROR, BLAME_CARD, "poisoned data in" },
	{ FAULT(SENSOR_MEMORY_RECORD, 0), EVENT_ECC, BLAME_CARD, "a new bad address in" },
	{ FAULT(SENSOR_MEMORY_RECORD, 1), EVENT_ECC, BLAME_CARD, "many bad addresses in" },
	{ FAULT(SENSOR_MEMORY_RECORD, 2), EVENT_ECC, BLAME_CARD, "too many bad addresses in" },
	{ FAULT(SENSOR_MEMORY_RECORD, 4), EVENT_ECC, BLAME_CARD, "a storm of ECC errors in" },
};

static const struct meaning other_fault = { 0, EVENT_DEVICE_ERROR, BLAME_CARD, "fault in" };

struct code_part {
	uint16_t first, last;
	const char *name;
};

/* The first that fits wins. */
static const struct code_part blocks[] = {
	{ 0x50, 0x50, "a CPU core" },
	{ 0x51, 0x52, "the L3 cache" },
	{ 0x56, 0x56, "the interrupt controller" },
	{ 0x58, 0x58, "the chip's internal bus" },
	{ 0x5a, 0x5b, "the link between dies" },
	{ 0x5c, 0x5c, "the PCIe block" },
	{ 0x5d, 0x5e, "the network block" },
	{ 0x63, 0x63, "the task scheduler" },
	{ 0x64, 0x64, "an AI core" },
	{ 0x65, 0x65, "a vector core" },
	{ 0x66, 0x66, "the L2 buffer" },
	{ 0x67, 0x67, "the DMA engine" },
	{ 0x69, 0x6a, "the JPEG codec" },
	{ 0x6c, 0x6d, "the video codec" },
	{ 0x6e, 0x6e, "the image processor" },
	{ 0x6f, 0x70, "device memory" },
	{ 0x71, 0x71, "the power manager" },
	{ 0x72, 0x73, "the security block" },
	{ 0x78, 0x79, "device memory" },
	{ 0x7b, 0x7b, "the task scheduler" },
	{ 0x7d, 0x7d, "the task scheduler" },
	{ 0x83, 0x83, "a network port" },
	{ 0x97, 0x97, "the task scheduler" },
	{ 0x99, 0xbe, "the chip's internal bus" },
	{ 0xc9, 0xcb, "the chip's internal bus" },
	{ 0xcd, 0xcd, "a link between chips" },
	{ 0xd1, 0xd1, "a link between chips" },
	{ 0xd2, 0xd2, "the management unit" },
	{ 0xd5, 0xd8, "a link between chips" },
	{ 0xda, 0xdb, "the chip's internal bus" },
	{ 0xe2, 0xe4, "the chip's internal bus" },
	{ 0x605, 0x605, "the on-card management daemon" },
	{ 0x610, 0x610, "the on-card job daemon" },
	{ 0x617, 0x617, "the card's own OS" },
	{ 0x625, 0x625, "the card's own OS" },
	{ 0x600, 0x626, "an on-card service" },
};

static const struct code_part modules[] = {
	{ 0x01, 0x01, "the on-card driver" }, { 0x03, 0x03, "the task scheduler" },
	{ 0x0a, 0x0a, "the media block" },    { 0x0c, 0x0c, "the power manager" },
	{ 0x17, 0x17, "the power manager" },  { 0x18, 0x18, "the network block" },
	{ 0x1b, 0x1b, "the security block" },
};

static const struct meaning *find_meaning(const struct meaning *rows, size_t count, uint32_t key)
{
	for (size_t i = 0; i < count; i++)
		if (rows[i].key == key)
			return &rows[i];
	return NULL;
}

static const char *part_name(const struct code_part *parts, size_t count, uint32_t id)
{
	for (size_t i = 0; i < count; i++)
		if (id >= parts[i].first && id <= parts[i].last)
			return parts[i].name;
	return "the chip";
}

void fault_meaning_set(uint32_t code, struct event *event)
{
	const struct meaning *row = find_meaning(codes, ARRAY_SIZE(codes), code);
	const char *part = NULL;

	if (!row && IS_SENSORS(code)) {
		row = find_meaning(faults, ARRAY_SIZE(faults), FAULT_OF(code)) ?: &other_fault;
		part = part_name(blocks, ARRAY_SIZE(blocks), BLOCK_OF(code));
	} else if (!row) {
		row = &other_fault;
		part = part_name(modules, ARRAY_SIZE(modules), MODULE_OF(code));
	}
	event->kind = row->kind;
	event->points_at = row->points_at;
	STR_SET(event->meaning, row->words);
	if (part)
		STR_ADD(event->meaning, " %s", part);
}

bool fault_meaning_is_uncorrected(uint32_t code)
{
	switch (IS_SENSORS(code) ? FAULT_OF(code) : 0) {
	case FAULT(SENSOR_MEMORY, 1):
	case FAULT(SENSOR_MEMORY, 3):
	case FAULT(SENSOR_MEMORY, 9):
	case FAULT(SENSOR_RAS, 7):
	case FAULT(SENSOR_RAS, 8):
	case FAULT(SENSOR_MEMORY_RECORD, 0):
		return true;
	default:
		return false;
	}
}
