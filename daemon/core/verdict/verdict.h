/* SPDX-License-Identifier: GPL-2.0-only */
/* Says what an incident was: its summary, blame, evidence, what is ruled out, and next steps. */
#pragma once

#include "model/incident.h"

struct recent_faults;

/* Writes the verdict afresh. recent_faults are the host's earlier faults, or NULL. */
void verdict_make(struct incident *incident, const struct recent_faults *recent_faults);
