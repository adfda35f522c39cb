/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of something the product can see or do. */
#pragma once

#include "base/macro.h"

enum coverage_state {
	COVERAGE_NONE,
	COVERAGE_PARTIAL,
	COVERAGE_FULL,
};

struct coverage {
	enum coverage_state state;
	char reason[256];
};
