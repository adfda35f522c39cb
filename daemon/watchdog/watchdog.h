/* SPDX-License-Identifier: GPL-2.0-only */
/* Arms the host's hardware watchdog, and keeps it pinged. */
#pragma once

#include "watchdog/plan.h"

extern const struct part watchdog_part;

/* The timeout that our pingers armed, 0 for none, or -1 when another program keeps one. */
int watchdog_armed_s(void);
/* Whether the settings, the mode and maintenance allow one. */
bool watchdog_is_wanted(void);
/* Why none is armed, or NULL while that is being tried. */
const char *watchdog_why_not(void);
