/* SPDX-License-Identifier: GPL-2.0-only */
/* An operator's requests: fence, clear, reset and maintenance. */
#pragma once

#include "accelwardd/input/input.h"

extern const struct part operator_part, maintenance_part, maintenance_status_part;

void operator_answer(const struct card *card, enum request_kind request, bool ok, const char *text);
bool maintenance_is_stored(void);
