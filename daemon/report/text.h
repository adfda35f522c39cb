/* SPDX-License-Identifier: GPL-2.0-only */
/* An incident for people to read, from its JSON. */
#pragma once
#include <jansson.h>
#include <stdio.h>

void incident_print(FILE *out, const json_t *incident);
