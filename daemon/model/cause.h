/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a card was latched, in words. */
#pragma once

#include "model/event.h"

/* Sets the kind, effect, signature and meaning of the event that tells it. */
void event_set_cause(struct event *event, enum aw_cause cause);
