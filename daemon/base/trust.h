/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether root may run a file: nobody else can change it, or what its path leads to. */
#pragma once

#include "base/macro.h"

/*
 * Checks the file, each folder and link on the way to it, and the same for the interpreter on its
 * #! line. Our own user counts as root. If not, reason names the first obstacle.
 */
bool program_is_trusted(const char *path, char *reason, size_t size);
