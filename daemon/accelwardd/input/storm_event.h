/* SPDX-License-Identifier: GPL-2.0-only */
/* How a storm of correctable errors is told, whether the module or the daemon found it. */
#pragma once

#include "model/event.h"

#define STORM_POLLED_TEXT "found by poll while reporting is masked"

/* These leave the event's device and time alone. */
void storm_describe(struct event *event, enum aw_storm_result result, int64_t hold_ms, bool polled);
void storm_describe_failure(struct event *event, int error);
void storm_describe_end(struct event *event);
