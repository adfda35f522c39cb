/* SPDX-License-Identifier: GPL-2.0-only */
/* What other parts need to know of the signs of a stall. */
#pragma once
#include <stdint.h>

/* How late the daemon's loop was in the last second. */
int64_t stall_lag_ms(void);
