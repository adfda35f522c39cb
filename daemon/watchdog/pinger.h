/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pingers: two small processes that hold the watchdog open and ping it. They need nothing from
 * the daemon, and are built so that only a host that runs no ordinary task, or has long failed its
 * test of life, is ever reset:
 *
 *   they are killed    Every ping is the magic "V", so the kernel stops the timer at the close.
 *   one is stopped     A timer of its own sends it SIGCONT.
 *   a CPU sticks       The two run on separate halves of the CPUs, and share no address space.
 *   the daemon freezes Under systemd they run in accelward-watchdog.service.
 *   the host sleeps    They are told first, and stop the timer.
 *   memory runs out    They are locked in memory, exempt from the OOM killer, and allocate nothing.
 *
 * Each holds a lock on one byte of a file under /run, which is how any later daemon finds them, and
 * SIGTERM asks them to disarm and go. That much, and the file's layout, must hold across versions.
 * Their testers hold the next two bytes.
 */
#pragma once
#include "base/file.h"
#include "watchdog/device.h"
#include "watchdog/life.h"

#define PINGER_COUNT 2
/* Outside /run/accelward, which an uninstall removes while the pingers may live. */
#define PINGER_PAGE_PATH "/run/accelward-watchdog"
#define PINGER_PAGE_VERSION 1
/* The daemon's order to new pingers. They remove it once the page tells how arming went. */
#define PINGER_ORDER_PATH RUN_FOLDER "/watchdog-order"

struct pinger_order {
	struct watchdog_device device;
	int timeout_s, pretimeout_s;
};

struct pingers {
	struct pinger_order order;
	int error;		     /* why they could not arm */
	bool armed;		     /* and not disarmed since */
	bool unstoppable;	     /* nowayout: they stay until the host goes down */
	bool alarm_only;	     /* the device does not reset the host */
	int timeout_s, pretimeout_s; /* as granted; 0 when not known, or none */
	int reach_s;	 /* of the hardware alone, where the kernel stretches it to the timeout */
	int boot_status; /* WDIOF_ bits, or -1 */
	int64_t ping_ms; /* of the last ping that worked */
	int alive;
};

struct pinger_page {
	uint32_t version;
	uint32_t leaving; /* one pinger has stopped the timer: the other follows */
	struct pingers pingers;
	/* Release 0.1.0 has none of the rest. */
	uint32_t sleep_asked, paused; /* by systemd's unit; the timer is stopped for that */
	struct life life;
};

/* The pid that holds the lock on a byte of the page, or 0. */
pid_t page_lock_holder(int fd, int byte);

/* What the pingers of this boot last said, whether or not they live. Does not block. */
struct pingers pingers_find(void);

/* From one ping to the next, of each pinger. */
int64_t pingers_period_ms(const struct pingers *pingers);

/* False unless a pinger and both testers live. Does not block. */
bool pingers_life(struct life *ret);
void pingers_set_policy(const struct life_policy *policy);

/* Has them stop the timer, and waits for that. -EBUSY: it cannot be stopped. */
int pingers_before_sleep(void);
void pingers_after_sleep(void);

/* Asks them to disarm and go, and calls off a start. Does not block. Unstoppable ones stay. */
void pingers_dismiss(void);
/* The same, and waits until they have gone. */
int pingers_stop(void);
/* Replaces any pingers, and waits until the new ones have armed or failed. -EBUSY: not ours. */
int pingers_start(const struct pinger_order *order);

/* Forks the pingers. With no order, and no unstoppable timer to serve, they end at once. */
int pingers_fork(void);

/*
 * The longest timeout, up to the one wanted, that the SBSA watchdog really keeps. Its register has
 * 32 bits of clock ticks, and drivers from before 2023 let it wrap: at 100 MHz, 86 s is 0.1 s.
 */
int sbsa_safe_timeout_s(int wanted_s, uint64_t clock_hz);
