/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds a launch's pointers against their allocations, and the fault address against both. */
#pragma once
#include "logs/vmfault/launch.h"

/* True if the dump itself shows a bad access, so that no other cause need be looked for. */
bool bounds_check(const struct fault *fault, const struct launch *launch, struct notes *notes);
