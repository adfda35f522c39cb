/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One lock in the kernel can hold up every fork of the host for good, and with it a daemon that
 * starts a helper just then. So a helper that is there already tries a fork first.
 */
#pragma once

#include "base/macro.h"

/* Until this is called, forks are taken to work. */
void fork_check_start(void);
/* It waits for the answer, and for 3 s at most. From then on it says no at once, until that comes.
 */
bool forks_work(void);
bool forks_are_blocked(void);
