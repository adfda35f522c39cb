/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes what model/quotes.h lists out of an incident's JSON, of this release or an earlier one. */
#pragma once
#include <jansson.h>

#include "base/macro.h"

/* With either, what was decoded from the lines stays. */
void incident_drop_quotes(json_t *incident);
void incident_drop_job_quotes(json_t *incident);
