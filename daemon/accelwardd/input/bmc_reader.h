/* SPDX-License-Identifier: GPL-2.0-only */
/* What aw-bmc does. All of it can block. */
#pragma once

#include "host/bmc/bmc.h"

struct bmc_request {
	bool list;	  /* fetch the sensors' records, and read none */
	bool check_timer; /* the BMC's watchdog is not ours, so only the BMC knows of its pings */
};

/*
 * A helper's serve(). It sends a struct bmc_readings, unless it lists.
 *
 *	-ENOENT     there is no ipmitool        -EPERM      others than root can change it
 *	-ETIMEDOUT  the BMC is silent           -EAGAIN     its watchdog is overdue for a ping
 *	-EALREADY   an earlier ipmitool lives   -ENODATA    it has no sensor that we can use
 *	-ESTALE     the records must be listed  -EIO        anything else
 */
int bmc_reader_serve(const void *request, size_t size);
