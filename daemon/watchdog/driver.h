/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the kernel's modules would give this host a watchdog, and their loading. */
#pragma once
#include "base/macro.h"

#define IPMI_DRIVER "ipmi_watchdog"

/* Names of modules, in the order of preference. */
struct drivers {
	char names[8][40];
	int count;
};

void drivers_add(struct drivers *drivers, const char *name);
bool driver_is_loaded(const char *name);

/* Those that the host's devices call for: the platform's, and then the BMC's. It can block. */
struct drivers drivers_for_host(void);

/* The loaded driver of the platform that has a device and no entry in the class; or NULL. */
const char *driver_outside_class(void);

/* Does nothing if it is loaded, or if this daemon has failed at it a few times. It can block. */
void driver_load(const char *name);

/* Whether a systemd unit is enabled. It can block. */
bool unit_is_enabled(const char *unit);
