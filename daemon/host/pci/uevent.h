/* SPDX-License-Identifier: GPL-2.0-only */
/* PCI functions that come, go, or change their driver. From the kernel, so udevd need not run. */
#pragma once

#include "model/bdf.h"

/* The descriptor to watch, or a negative errno value. */
int uevent_open(void);

/* 1, or 0 when there is none yet. -ENOBUFS: some were lost. Bound: a driver's probe has ended. */
int uevent_read(bdf_t *ret_device, bool *ret_bound);
