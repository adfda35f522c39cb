/* SPDX-License-Identifier: GPL-2.0-only */
/* What an Ascend fault code does to its card: by the operator's level, Huawei's, or the health. */
#pragma once

#include "base/macro.h"
#include "model/event.h"

/* table.c: huawei's level for each of Ascend's fault codes. */
enum fault_level {
	LEVEL_NOT_HANDLE,
	LEVEL_SUB_HEALTH,
	LEVEL_RESTART_REQUEST,
	LEVEL_RESTART_BUSINESS,
	LEVEL_FREE_RESTART_NPU,
	LEVEL_RESTART_NPU,
	LEVEL_PRE_SEPARATE_NPU,
	LEVEL_SEPARATE_NPU,
};

/* False for a code that Huawei does not list. */
bool fault_table_find(uint32_t code, enum fault_level *ret);

/* meaning.c: what one of Ascend's fault codes says: the block of the chip, and the kind of fault.
 */
#define FAULT_HEARTBEAT_LOST 0x40F84E00U

/* Sets the event's kind, points_at and meaning, for a code that Huawei lists. */
void fault_meaning_set(uint32_t code, struct event *event);

/* Whether such a code is an ECC error that was not corrected. */
bool fault_meaning_is_uncorrected(uint32_t code);

/* As DCMI and the driver number it. A chip's health is that of its worst fault. */
enum chip_health {
	CHECK_OK,
	HEALTH_MINOR,
	HEALTH_MAJOR,
	HEALTH_CRITICAL,
};

/*
 * Checks "CODE=LEVEL[, ...]", such as "80E21007=SubHealth". Returns 0, or -EINVAL with the reason.
 * Below, overrides is a text that passed this check, or "".
 */
int fault_levels_check(const char *text, char *reason, size_t size);

/* Takes over those of the new entries whose level does not fail a card. */
void fault_levels_restrain(const char *news, char *overrides, size_t size);
/* Whether Huawei lists it. */
bool fault_code_is_known(uint32_t code);
/* Whether Huawei or the operator gives it a level. */
bool fault_code_has_level(uint32_t code, const char *overrides);
/* Whether it has a level and may be why health is critical, which then is proof against no other
 * code. */
bool fault_code_explains_health(uint32_t code, const char *overrides);

/*
 * Sets the kind, effect, points_at, vendor, signature and meaning of the event that a raised code
 * is. The health counts only for a code that has no level.
 */
void fault_code_judge(uint32_t code, enum chip_health health, const char *overrides,
		      struct event *event);
/* The same where the health is not known: a code that has no level degrades the card. */
void fault_code_describe(uint32_t code, const char *overrides, struct event *event);
