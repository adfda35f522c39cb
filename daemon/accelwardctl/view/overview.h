/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the screen that status and top share. */
#pragma once
#include <jansson.h>

#include "base/macro.h"

/* How the cards are in one line, or that the daemon is not running. */
void maintenance_print(FILE *out, const json_t *window);
void headline_print(FILE *out, const json_t *status);
/* With trends, the table has the last minutes of memory and temperature. */
void cards_print(FILE *out, const json_t *status, bool trends);
/* Why a card is not ok, its error counts, and readers that do not answer. */
void attention_print(FILE *out, const json_t *status);
/* view is a set of enum holders_view. */
void users_print(FILE *out, const json_t *status, unsigned int view);
void recent_print(FILE *out, const json_t *incidents);
