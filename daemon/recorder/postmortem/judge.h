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
