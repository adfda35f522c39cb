/* SPDX-License-Identifier: GPL-2.0-only */
/* Signals a process, and never another that has its pid. */
#pragma once

#include <sys/types.h>

/* pin is from pin_open(). 0, or -ESRCH if it has ended, or another error. */
int signal_pinned(int pin, pid_t pid, int signal);
