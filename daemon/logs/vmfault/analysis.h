/* SPDX-License-Identifier: GPL-2.0-only */
/* Says what a fault's lines prove, rule out and suggest, and what to try next. */
#pragma once
#include "logs/vmfault/fault.h"

/* The event borrows the notes. */
struct event fault_analyse(const struct fault *fault, struct notes *notes);
