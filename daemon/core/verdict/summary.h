/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of an alert: what failed, whose job it was, what was done, and what to do next. */
#pragma once

#include "model/incident.h"

/* The verdict's blame must be set. */
void summary_make(struct incident *incident);

/* Ends the summary with where to read more. Needs the id. */
void summary_add_next(struct incident *incident);

/* What the event means, as a phrase that can follow "CARD: ". */
void event_phrase(const struct event *event, char *to, size_t size);
