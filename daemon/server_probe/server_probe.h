/* SPDX-License-Identifier: GPL-2.0-only */
/* The opt-in probe of local inference servers. docs/server-probe.md has its rules. */
#pragma once

#include "service/part.h"

extern const struct part server_probe_part;

/* targets.c: whether each URL of the settings could be probed. If not, reason says why. */
bool server_probe_check(const struct config *config, char *reason, size_t size);
