/* SPDX-License-Identifier: GPL-2.0-only */
/* An operator's requests: fence, clear, reset and maintenance. */
#pragma once

#include "accelwardd/input/input.h"
#include "store/store.h"

/* How often, and for how long, an answer waits: for the readers to end; for the health checks. */
#define MAINTENANCE_POLL_MS 50
#define MAINTENANCE_CLOSE_MS (12 * SECOND_MS)
#define MAINTENANCE_RECHECK_MS (5 * SECOND_MS)

extern const struct part operator_part, maintenance_part, maintenance_status_part,
	card_maintenance_part;

void operator_answer(const struct card *card, enum request_kind request, bool ok, const char *text);
bool maintenance_is_stored(void);
/* Has its file removed. */
void maintenance_expired(const struct maintenance *expired);
