/* SPDX-License-Identifier: GPL-2.0-only */
/* The next steps for an incident's vendor and cause. */
#pragma once

#include "model/incident.h"

/* The verdict's blame must be set. */
void advice_notes(struct incident *incident);
