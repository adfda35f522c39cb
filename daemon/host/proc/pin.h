/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process held by its /proc folder. The descriptor stays with that process, whoever gets its pid
 * next.
 *
 * A read of its stat or status takes a reference to its memory. If the process lets go of its own
 * meanwhile, the reader is left to tear that down, in a driver that may hang. Only what is marked
 * "in a helper" reads them while it has any.
 */
#pragma once

#include <sys/types.h>

#include "host/proc/stat.h"

/* A descriptor, or -ESRCH when there is no such process, or another error. */
int pin_open(pid_t pid);

/* Cheap, and blind to a zombie. */
bool pin_is_reaped(int pin);
/* A zombie has exited, unless other threads of it still run. */
bool pin_has_exited(int pin);
int pin_read_name(int pin, char *to, size_t size);

/* In a helper. */
bool pin_is_dumping_core(int pin);
int pin_read_stat(int pin, struct proc_stat *ret);
