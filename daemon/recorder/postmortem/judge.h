/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges the end of a recording. Pure: the daemon and accelwardctl come to the same answer. */
#pragma once

#include "model/incident.h"
#include "recorder/postmortem/postmortem.h"

void postmortem_judge(const struct recording *recording, struct postmortem *ret);

/* The panic that a witness holds, or NULL. */
const struct event *postmortem_panic(const struct recording *recording);

/* The judgement in words, as an incident. The caller frees it. NULL when out of memory. */
struct incident *postmortem_incident(const struct recording *recording,
				     const struct postmortem *postmortem);

/* Whether it is worth an alert: anything but a clean end after which every card came back. */
bool postmortem_is_news(const struct recording *recording, const struct postmortem *postmortem);

/* Calls back with each card of the recording that is not among those present now. */
void postmortem_find_missing(const struct recording *recording, struct card *const *cards,
			     int count, void (*each)(void *data, const struct card *card),
			     void *data);
struct record postmortem_missing_record(const struct recording *recording, const struct card *card);
/* What to do about a card that is missing. */
void advise_on_missing_card(struct notes *notes, bdf_t device);

/* factors.c: whether device memory, host memory, heat, power or the link was involved in an end. */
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
