/* SPDX-License-Identifier: GPL-2.0-only */
/* The clocks, in milliseconds. Decisions use only the monotonic one. */
#pragma once

#include "base/str.h"

int64_t clock_monotonic_ms(void);
int64_t clock_wall_ms(void);

/* "2025-03-01T08:15:42.120Z" */
struct strbuf format_rfc3339(int64_t wall_ms);
int rfc3339_parse(const char *text, int64_t *ret_wall_ms);
/* The time that a date of the local zone stands for, when that was counted as if in UTC. */
int64_t clock_local_to_utc(int64_t local_ms);
