/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether device memory, host memory, heat, power or the link was involved in an end. */
#pragma once
#include "recorder/postmortem/postmortem.h"

/* ret starts zeroed. */
void factors_judge(const struct recording *recording, struct involvement ret[FACTOR_COUNT]);
/* Adds what the witnesses say, which holds even where the record does not reach. */
void factors_hear_witnesses(const struct recording *recording,
			    struct involvement ret[FACTOR_COUNT]);

/* Whether an event is a fault that was still going on this long before the end, or later. */
bool fault_is_within(const struct recording *recording, const struct recording_event *listed,
		     int64_t span_ms);
/* An uncorrectable PCIe error other than an Unsupported Request, or a dropout. */
bool fault_is_severe(const struct event *event);

/* "37 correctable PCIe errors (BadTLP) on 0000:01:00.0, 30 of them in the last minute", or empty.
 */
void correctable_phrase(const struct recording *recording, const struct recording_card *card,
			char *to, size_t size);
