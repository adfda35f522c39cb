/* SPDX-License-Identifier: GPL-2.0-only */
/* What the recorder writes of a card, and whether it is worth writing. */
#pragma once
#include "core/core.h"
#include "recorder/record.h"

struct card_record card_record_of(const struct core *core, const struct card *card);

/* Whether something is running on it, or may be. */
bool card_record_is_busy(const struct card_record *card);

/* Whether two samples differ by more than noise. */
bool card_records_differ(const struct card_record *a, const struct card_record *b);
bool host_records_differ(const struct host_record *a, const struct host_record *b);
