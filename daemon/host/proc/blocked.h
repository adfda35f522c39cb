/* SPDX-License-Identifier: GPL-2.0-only */
/* Threads in uninterruptible sleep, and whether a card's driver holds them there. It can block. */
#pragma once
#include <sys/types.h>

#include "model/bdf.h"

enum wait_place {
	WAIT_ELSEWHERE, /* or not known */
	WAIT_FROZEN,	/* paused on purpose: the old freezer shows as D */
	WAIT_DRIVER_LOCK,
	WAIT_DRIVER,
};

struct sleeper {
	pid_t pid, tid;
	uint64_t switches; /* the same in two looks: it has not run between them */
};

/*
 * Lists a process's threads that are in D state. Returns how many. One that a cgroup freezer has
 * paused is left out, so the time that it sleeps counts only from the thaw.
 */
int blocked_threads(pid_t pid, struct sleeper *ret, int most);

/*
 * Where a kernel stack, as /proc prints it, waits. module is that of the card's PCI driver.
 * frame gets the driver's innermost function, else the innermost of all.
 */
enum wait_place stack_wait_place(char *stack, enum aw_vendor vendor, const char *module,
				 char *frame, size_t size);

/* The same, for a thread and a card. */
enum wait_place blocked_place(const struct sleeper *sleeper, enum aw_vendor vendor, bdf_t device,
			      char *frame, size_t size);
