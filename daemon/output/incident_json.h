/* SPDX-License-Identifier: GPL-2.0-only */
/* Events and incidents as JSON. docs/reference.md lists the fields. */
#pragma once

#include <jansson.h>

#include "model/coverage.h"
#include "model/incident.h"

static inline void json_decref_pointer(json_t **value)
{
	json_decref(*value);
}

#define AUTO_JSON __attribute__((cleanup(json_decref_pointer)))

json_t *event_json(const struct event *event);
/* With no command lines. */
json_t *incident_json(const struct incident *incident);
json_t *coverage_json(const struct coverage *coverage);

/* Sets a cleaned string. Leaves out one that is NULL or empty. */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_number(json_t *object, const char *key, int64_t number);
/* A member's string, or "". */
const char *json_text(const json_t *object, const char *key);
