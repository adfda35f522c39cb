/* SPDX-License-Identifier: GPL-2.0-only */
/* The mask on a function's correctable errors, through sysfs. It can block: call it in a helper. */
#pragma once

#include "model/bdf.h"

struct mask_change {
	uint32_t collect; /* of these, the status bits that are masked are read and cleared */
	uint32_t set, clear;
};

struct mask_state {
	uint32_t before;    /* the mask */
	uint32_t collected; /* status bits */
};

/* -ENXIO: it does not answer. -ENOTSUP: it has no AER. -EPERM: lockdown. */
int mask_apply(bdf_t device, const struct mask_change *change, struct mask_state *ret);
