/* SPDX-License-Identifier: GPL-2.0-only */
/* The host that an incident happened on, as JSON. */
#pragma once

#include <jansson.h>

/* With its name as it is now: the network may set that long after the daemon's start. */
json_t *host_json(void);
