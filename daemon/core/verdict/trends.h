/* SPDX-License-Identifier: GPL-2.0-only */
/* What the card's memory, heat, power and link were doing before an incident. */
#pragma once

#include "model/incident.h"

/*
 * Adds a note on each to the verdict: ruled out, suspected, or not known. Returns the one most
 * suspected, or BLAME_UNKNOWN. The incident must have its card.
 */
enum blame trend_notes(struct incident *incident);
