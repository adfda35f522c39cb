/* SPDX-License-Identifier: GPL-2.0-only */
/* Correlates the events of logs into incidents with the daemon's own core. */
#pragma once
#include <jansson.h>

#include "accelwardctl/diagnose/repeats.h"

/* Adds "events", "incidents" and "notes". The episodes must be in the order of the timeline. */
void answer_fill(json_t *answer, struct repeats *repeats);
