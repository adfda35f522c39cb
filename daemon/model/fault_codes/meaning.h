/* SPDX-License-Identifier: GPL-2.0-only */
/* What one of Ascend's fault codes says: the block of the chip, and the kind of fault. */
#pragma once

#include "model/event.h"

#define FAULT_HEARTBEAT_LOST 0x40F84E00U

/* Sets the event's kind, points_at and meaning, for a code that Huawei lists. */
void fault_meaning_set(uint32_t code, struct event *event);

/* Whether such a code is an ECC error that was not corrected. */
bool fault_meaning_is_uncorrected(uint32_t code);
