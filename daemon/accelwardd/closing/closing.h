/* SPDX-License-Identifier: GPL-2.0-only */
/* What closes incidents: the return of their cards, time, and an operator's ack. */
#pragma once

#include "accelwardd/state/state.h"

extern const struct part review_part, ack_part;
