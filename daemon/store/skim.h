/* SPDX-License-Identifier: GPL-2.0-only */
/* A few members of a line of JSON, without the cost of building all of it. */
#pragma once

#include <jansson.h>

/*
 * An object with at least those members whose keys are in the list, such as "\"id\":\"time\":".
 * NULL for just those lines that json_loadb() refuses. The line must be terminated.
 */
json_t *json_skim(const char *line, size_t size, const char *keys);
