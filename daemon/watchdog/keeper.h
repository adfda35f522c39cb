/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The keeper: two small processes that hold the watchdog open and ping it. It needs nothing from
 * the daemon, and is built so that only a host that runs no ordinary task is ever reset:
 *
 *   it is killed        Every ping is the magic "V", so the kernel stops the timer at the close.
 *   it is stopped       A timer of its own sends it SIGCONT.
 *   a CPU sticks        The two run on separate halves of the CPUs, and share no address space.
 *   its unit is frozen  It leaves the unit's control groups.
 *   memory runs out     It is locked in memory, exempt from the OOM killer, and allocates nothing.
 *
 * Each holds a lock on one byte of a file under /run, which is how any later daemon finds them,
 * and SIGTERM asks them to disarm and go. That much must hold across versions.
 */
#pragma once
#include <sys/types.h>

#include "watchdog/device.h"

#define KEEPER_PINGERS 2

struct keeper_order {
	struct watchdog_device device;
	int timeout_s, pretimeout_s;
};

struct keeper {
	struct keeper_order order;
	int error;		     /* why it could not arm */
	bool armed;		     /* and not disarmed since */
	bool unstoppable;	     /* nowayout: it stays until the host goes down */
	bool alarm_only;	     /* the device does not reset the host */
	int timeout_s, pretimeout_s; /* as granted; 0 when not known, or none */
	int reach_s;	 /* of the hardware alone, where the kernel stretches it to the timeout */
	int boot_status; /* WDIOF_ bits, or -1 */
	int64_t ping_ms; /* of the last ping that worked */
	int pingers;	 /* alive now */
};

/* What the keeper of this boot last said, whether or not it lives. Does not block. */
struct keeper keeper_find(void);

/* Asks it to disarm and go. Does not block. An unstoppable one stays. */
void keeper_dismiss(void);

/* Replaces any keeper, and waits until the new one has armed or failed. -EBUSY: not our device. */
int keeper_start(const struct keeper_order *order);
