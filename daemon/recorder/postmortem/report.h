/* SPDX-License-Identifier: GPL-2.0-only */
/* A post-mortem as JSON, and that JSON for people. docs/hangs.md lists the fields. */
#pragma once
#include <jansson.h>

#include "model/incident.h"
#include "recorder/postmortem/postmortem.h"

json_t *postmortem_json(const struct recording *recording, const struct postmortem *postmortem,
			const struct incident *incident);
json_t *record_json(const struct record *record);

void postmortem_print(FILE *out, const json_t *postmortem);
