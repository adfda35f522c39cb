/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of something the product can see or do. */
#pragma once

#include "base/message.h"

enum coverage_state {
	COVERAGE_NONE,
	COVERAGE_PARTIAL,
	COVERAGE_FULL,
};

struct coverage {
	enum coverage_state state;
	char reason[320];
	const char *fix; /* a constant, with which the reason ends after "; "; or NULL */
};

/* Where a host can have lost the coverage that it should have. */
enum gap_area {
	GAP_MODULE,
	GAP_WATCHDOG,
	GAP_VENDOR,
	GAP_STATE,
	GAP_CARDS,
	GAP_CONFIG,
	GAP_LIBRARY,
	GAP_SERVER,
	GAP_AREA_COUNT,
};

static inline const char *gap_area_name(enum gap_area area)
{
	static const char *const names[GAP_AREA_COUNT] = { N_("module"),  N_("watchdog"),
							   N_("vendor"),  N_("state"),
							   N_("cards"),	  N_("config"),
							   N_("library"), N_("server") };

	return names[area];
}
