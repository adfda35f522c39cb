/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process held by its /proc folder. The descriptor stays with that process, whoever gets its pid
 * next. Nothing here takes a lock that a stuck process could hold.
 */
#pragma once

#include <sys/types.h>

#include "parse/proc_stat.h"

/* A descriptor, or -ESRCH when there is no such process, or another error. */
int pin_open(pid_t pid);

/* Cheap, and blind to a zombie. */
bool pin_is_reaped(int pin);
/* A zombie has exited, unless other threads of it still run. */
bool pin_has_exited(int pin);
bool pin_is_dumping_core(int pin);
int pin_read_name(int pin, char *to, size_t size);
int pin_read_stat(int pin, struct proc_stat *ret);
