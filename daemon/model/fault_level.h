/* SPDX-License-Identifier: GPL-2.0-only */
/* Ascend's fault codes: what each means, and Huawei's level for it, which an operator can override.
 */
#pragma once

#include "model/event.h"

#define FAULT_HEARTBEAT_LOST 0x40F84E00U

/*
 * Checks "CODE=LEVEL[, ...]", such as "80E21007=SubHealth". Returns 0, or -EINVAL with the reason.
 */
int fault_levels_check(const char *text, char *reason, size_t size);

bool fault_code_is_known(uint32_t code);

/*
 * Sets the kind, effect, points_at, vendor, signature and meaning of the event that a raised code
 * is. overrides is a text that passed fault_levels_check(), or "". An unknown code degrades the
 * card.
 */
void fault_code_describe(uint32_t code, const char *overrides, struct event *event);
