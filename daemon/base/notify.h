/* SPDX-License-Identifier: GPL-2.0-only */
/* The service manager's notification socket. sd_notify() blocks when PID 1 does not read it. */
#pragma once

#include <stdbool.h>

/* "READY=1" and the like. False if there is a manager, and it has no room for the message. */
bool notify_manager(const char *state);
