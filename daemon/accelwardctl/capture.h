/* SPDX-License-Identifier: GPL-2.0-only */
/* What a function prints, when it can block in the kernel. Call loop_init() first. */
#pragma once
#include "base/macro.h"

struct bytes {
	char *data; /* terminated; the caller frees it */
	size_t size;
};

/* In a helper, which has a copy of the caller's memory. Returns 0 or a negative errno value. */
typedef int printer(FILE *out, const void *data);

/* Gives what was printed, even after an error. -ETIMEDOUT: it missed the deadline. */
int capture(printer *print, const void *data, int64_t deadline_ms, struct bytes *ret);
