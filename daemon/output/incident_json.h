/* SPDX-License-Identifier: GPL-2.0-only */
/* Events and incidents as JSON. docs/reference.md lists the fields. */
#pragma once

#include <jansson.h>

#include "base/json.h"
#include "model/coverage.h"
#include "model/incident.h"

json_t *event_json(const struct event *event);
/* With no command lines. */
json_t *incident_json(const struct incident *incident);
json_t *coverage_json(const struct coverage *coverage);
