/* SPDX-License-Identifier: GPL-2.0-only */
/* Arms the host's hardware watchdog, and keeps it pinged. */
#pragma once
#include "config/config.h"
#include "model/coverage.h"
#include "watchdog/crash_image.h"
#include "watchdog/forced_reset.h"
#include "watchdog/pinger.h"

/* What stands in the way of pingers of ours. */
struct watchdog_plan {
	bool arm;
	bool foreign; /* another program keeps a watchdog */
	struct pinger_order order;
	struct coverage coverage; /* when we do not arm */
};

/* Why the settings rule out pingers, or NULL. */
const char *watchdog_ruled_out(const struct config *config);

/* The timeout to ask for, which is longer while a crash kernel is loaded. Does not block. */
int watchdog_wanted_s(const struct config *config);

/* Looks at the host and touches nothing. ours is the pingers as they are now. It can block. */
struct watchdog_plan watchdog_plan(const struct config *config, const struct pingers *ours);

/* Adopts, replaces, starts or dismisses the pingers, as the plan says. It can block. */
struct watchdog_plan watchdog_settle(const struct config *config);

/* Of pingers that live. */
struct coverage pingers_coverage(const struct pingers *pingers, int64_t now_ms);

extern const struct part watchdog_part;

/* The timeout that our pingers armed, 0 for none, or -1 when another program keeps one. */
int watchdog_armed_s(void);
/* Whether our pingers keep the BMC's watchdog, and whether a ping of that is overdue. */
bool watchdog_is_bmcs(void);
bool watchdog_bmc_ping_is_late(void);
/* Whether the settings, the mode and maintenance allow one. */
bool watchdog_is_wanted(void);
/* Why none is armed, or NULL while that is being tried. */
const char *watchdog_why_not(void);
/* For how long the host fails its test of life before that is alerted. */
int64_t life_alert_ms(const struct config *config);

/* reboot_watch.c: for accelward-reboot.service. It returns only if there is nothing to do. */
void reboot_watch(const struct config *config);
