/* SPDX-License-Identifier: GPL-2.0-only */
/* Correlates events into incidents. Needs no inventory, so it serves saved logs too. */
#pragma once

#include "model/incident.h"

#define OPEN_INCIDENTS_MAX 64

/* Starts zeroed, but for gap_ms. */
struct correlator {
	int64_t gap_ms; /* an incident takes related events until it has been quiet for this long */
	int64_t latest_ms; /* an event with no time gets that of the one before */
	int count;
	struct incident *open[OPEN_INCIDENTS_MAX];
};

/*
 * Adds the event to the open incident that it belongs to, or to a new one, and keeps the first
 * cause first. cards are those that the event concerns, where an inventory knows them. Returns NULL
 * for a note that belongs nowhere, and when all places are taken: call correlator_close() first.
 */
struct incident *correlate_event(struct correlator *correlator, const struct event *event,
				 const bdf_t *cards, int card_count);

/* Puts back an incident that was open before. False if it would take the last place. */
bool correlator_reopen(struct correlator *correlator, struct incident *incident);

/*
 * Takes out an incident that has been quiet for the gap, or the stalest if all places are taken.
 * With INT64_MAX it takes any, oldest first. The caller frees it. NULL when there is none.
 */
struct incident *correlator_close(struct correlator *correlator, int64_t now_ms);
