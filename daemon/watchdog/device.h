/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the host's watchdog without opening it: opening one starts it. */
#pragma once
#include "base/str.h"

enum nowayout {
	NOWAYOUT_NO,
	NOWAYOUT_YES,
	NOWAYOUT_UNKNOWN,
};

struct watchdog_device {
	char node[128];
	char identity[40];
	bool software; /* softdog */
	bool active;   /* somebody has started it */
	enum nowayout nowayout;
	int boot_status; /* WDIOF_ bits, or -1 */
};

#define WATCHDOG_DEVICES_MAX 8

/* In the kernel's order. Returns how many. */
int watchdog_list(struct watchdog_device ret[WATCHDOG_DEVICES_MAX]);

/*
 * The device to use: the one named, else one that is running, else hardware before software.
 * -ENODEV: there is none. -ENOTTY: the name is not that of a watchdog.
 */
int watchdog_choose(const char *name, struct watchdog_device *ret);

/* The module that drives it; empty if that is not known. */
struct strbuf watchdog_driver(const struct watchdog_device *device);

/* The pid that has it open, or 0. Reads every process's descriptors, so it can block. */
int watchdog_holder(const struct watchdog_device *device);
