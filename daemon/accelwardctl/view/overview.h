/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the screen that status and top share. */
#pragma once
#include <jansson.h>

#include "base/macro.h"

void maintenance_print(FILE *out, const json_t *window);
/* A headline, the table of cards, and why any of them, or the host, needs a look. */
void overview_print(FILE *out, const json_t *status, bool trends);
/* With trends, the table has the last minutes of memory and temperature. */
void cards_print(FILE *out, const json_t *status, bool trends);
/* view is a set of enum holders_view. */
void users_print(FILE *out, const json_t *status, unsigned int view);
void recent_print(FILE *out, const json_t *incidents);
