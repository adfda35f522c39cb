// SPDX-License-Identifier: GPL-2.0-only
#include "model/fault_level.h"

#include <errno.h>
#include <strings.h>

enum level {
	NOT_HANDLE,
	SUB_HEALTH,
	RESTART_REQUEST,
	RESTART_BUSINESS,
	FREE_RESTART_NPU,
	RESTART_NPU,
	SEPARATE_NPU,
};

static const struct {
	const char *name;
	enum effect effect;
} levels[] = {
	[NOT_HANDLE] = { "NotHandle", EFFECT_NONE },
	[SUB_HEALTH] = { "SubHealth", EFFECT_DEGRADED },
	[RESTART_REQUEST] = { "RestartRequest", EFFECT_NONE },
	[RESTART_BUSINESS] = { "RestartBusiness", EFFECT_DEGRADED },
	[FREE_RESTART_NPU] = { "FreeRestartNPU", EFFECT_DEGRADED },
	[RESTART_NPU] = { "RestartNPU", EFFECT_FAILED },
	[SEPARATE_NPU] = { "SeparateNPU", EFFECT_FAILED },
};

static const struct fault_code {
	uint32_t code;
	enum level level;
	enum event_kind kind;
	enum blame points_at;
	const char *meaning;
} codes[] = {
	{ FAULT_HEARTBEAT_LOST, RESTART_NPU, EVENT_CARD_LOST, BLAME_CARD,
	  "the chip's heartbeat was lost" },
	{ 0x80FA4E00, RESTART_NPU, EVENT_DEVICE_HANG, BLAME_CARD,
	  "the task scheduler stopped responding" },
	{ 0x80E24E00, RESTART_NPU, EVENT_DEVICE_HANG, BLAME_CARD,
	  "the power manager stopped responding" },
	{ 0x80B98000, RESTART_NPU, EVENT_DEVICE_ERROR, BLAME_LINK,
	  "the chip's PCIe block has link errors" },
	{ 0x80B98008, RESTART_NPU, EVENT_DEVICE_ERROR, BLAME_CARD,
	  "multi-bit ECC error in the PCIe block" },
	{ 0x80F78C04, RESTART_NPU, EVENT_DEVICE_HANG, BLAME_CARD, "a DMA channel hung" },
	{ 0x80DE1801, RESTART_NPU, EVENT_ECC, BLAME_CARD, "multi-bit ECC error in device memory" },
	{ 0x80DF8008, RESTART_NPU, EVENT_ECC, BLAME_CARD, "multi-bit ECC error in device memory" },
	{ 0x80F18008, RESTART_NPU, EVENT_ECC, BLAME_CARD, "multi-bit ECC error in device memory" },
	{ 0x80DF8402, SEPARATE_NPU, EVENT_ECC, BLAME_CARD,
	  "64 device memory addresses have been retired" },
	{ 0x80E3A201, SEPARATE_NPU, EVENT_DEVICE_ERROR, BLAME_CARD, "voltage regulation failed" },
	{ 0x80E21008, RESTART_NPU, EVENT_DEVICE_ERROR, BLAME_POWER, "over-current control failed" },
	{ 0x80E21007, NOT_HANDLE, EVENT_DEVICE_ERROR, BLAME_POWER, "over-current warning" },
	{ 0x80E20207, SUB_HEALTH, EVENT_OVERHEAT, BLAME_THERMAL, "the chip is too hot" },
	{ 0x80DE0207, SUB_HEALTH, EVENT_OVERHEAT, BLAME_THERMAL, "device memory is too hot" },
	{ 0x80C98002, RESTART_REQUEST, EVENT_DEVICE_ERROR, BLAME_JOB,
	  "an AI core was given bad input" },
	{ 0x80C98009, RESTART_REQUEST, EVENT_VM_FAULT, BLAME_JOB,
	  "an AI core used a bad bus address" },
	{ 0x80C9800A, RESTART_REQUEST, EVENT_DEVICE_HANG, BLAME_JOB, "an AI core task timed out" },
	{ 0x80C98008, RESTART_REQUEST, EVENT_ECC, BLAME_CARD, "multi-bit ECC error in an AI core" },
	{ 0x8C204E00, RESTART_BUSINESS, EVENT_DEVICE_HANG, BLAME_CARD,
	  "the on-card job daemon stopped responding" },
	{ 0x8C0A4E00, FREE_RESTART_NPU, EVENT_DEVICE_HANG, BLAME_CARD,
	  "the on-card management daemon stopped responding" },
	{ 0x8C2FA001, SUB_HEALTH, EVENT_DEVICE_OOM, BLAME_MEMORY,
	  "the card's own OS has under 64 MB free" },
	{ 0x8C2FA009, NOT_HANDLE, EVENT_DEVICE_RESET, BLAME_UNKNOWN, "the chip finished booting" },
};

static const struct fault_code unknown_code = { 0, SUB_HEALTH, EVENT_DEVICE_ERROR, BLAME_UNKNOWN,
						"the chip reports a fault" };

struct override {
	char text[64];
	uint32_t code;
	enum level level;
};

/* NULL, or what is wrong with the entry. */
static const char *parse_override(struct override *entry)
{
	char code[sizeof(entry->text)];
	const char *name;
	uint64_t value;
	size_t cut;

	STR_SET(code, entry->text);
	cut = strcspn(code, "=:");
	if (!code[cut])
		return "is not CODE=LEVEL, such as 80E21007=SubHealth";
	code[cut] = '\0';
	if (str_to_u64(str_trim(code), 16, &value) || value > UINT32_MAX || value < 0x10000000)
		return "does not start with a fault code of eight hexadecimal digits";
	entry->code = (uint32_t)value;
	name = str_trim(code + cut + 1);
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		entry->level = (enum level)i;
		if (strcasecmp(name, levels[i].name) == 0)
			return NULL;
	}
	return "has a level that is not one of NotHandle, SubHealth, RestartRequest, "
	       "RestartBusiness, FreeRestartNPU, RestartNPU, SeparateNPU";
}

/* Takes the next entry's text off the list. */
static bool next_entry(const char **list, struct override *ret)
{
	size_t length;

	*list += strspn(*list, ", \t");
	length = strcspn(*list, ",");
	str_copy(ret->text, MIN(length + 1, sizeof(ret->text)), *list);
	*list += length;
	return length > 0;
}

static bool find_override(const char *list, uint32_t code, enum level *ret)
{
	struct override entry;

	while (next_entry(&list, &entry)) {
		if (!parse_override(&entry) && entry.code == code) {
			*ret = entry.level;
			return true;
		}
	}
	return false;
}

int fault_levels_check(const char *text, char *reason, size_t size)
{
	struct override entry;
	enum level other;

	reason[0] = '\0';
	while (next_entry(&text, &entry)) {
		const char *problem = parse_override(&entry);

		if (!problem && find_override(text, entry.code, &other))
			problem = "names a code that is given twice";
		if (problem) {
			str_append(reason, size, "\"%s\" %s", str_clean(str_trim(entry.text)),
				   problem);
			return -EINVAL;
		}
	}
	return 0;
}

static const struct fault_code *find_code(uint32_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (codes[i].code == code)
			return &codes[i];
	return &unknown_code;
}

bool fault_code_is_known(uint32_t code)
{
	return find_code(code) != &unknown_code;
}

void fault_code_describe(uint32_t code, const char *overrides, struct event *event)
{
	const struct fault_code *row = find_code(code);
	enum level level = row->level;
	bool overridden = find_override(overrides, code, &level);

	event->kind = level == NOT_HANDLE ? EVENT_NOTE : row->kind;
	event->effect = levels[level].effect;
	if (event->effect == EFFECT_FAILED && row->kind == EVENT_CARD_LOST)
		event->effect = EFFECT_CHIP_LOST;
	event->beyond_reset = level == SEPARATE_NPU;
	event->points_at = row->points_at;
	event->vendor = AW_VENDOR_ASCEND;
	event->signature[0] = event->meaning[0] = '\0';
	STR_ADD(event->signature, "ascend-%08X", code);
	STR_ADD(event->meaning, "%s (code %08X", row->meaning, code);
	if (overridden || row != &unknown_code)
		STR_ADD(event->meaning, ", level %s%s", levels[level].name,
			overridden ? " by fault_levels" : "");
	STR_ADD(event->meaning, ")");
}
