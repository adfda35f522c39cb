/* SPDX-License-Identifier: GPL-2.0-only */
/* Huawei's level for each of Ascend's fault codes. */
#pragma once

#include "base/macro.h"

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
