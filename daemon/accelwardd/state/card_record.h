/* SPDX-License-Identifier: GPL-2.0-only */
/* What others add to the record of a card. */
#pragma once

#include "model/bdf.h"

struct card_soak {
	bdf_t device;
	char serial[48]; /* or empty */
	int64_t wall_ms;
	bool quick;
	const char *result; /* "pass", "fail" or "incomplete" */
	const char *cause;  /* or NULL */
	uint64_t incident;
};

/* A soak with the same device and time is recorded once. Its card may be one of the last boot. */
void card_record_soak(const struct card_soak *soak);
