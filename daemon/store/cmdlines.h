/* SPDX-License-Identifier: GPL-2.0-only */
/* Command lines can hold secrets, so they are stored apart: an object that maps pids to them. */
#pragma once

#include <jansson.h>

#include "model/holder.h"

void cmdlines_add(json_t *commands, pid_t pid, const struct identity *identity);
/* Gives each object of the array that has a "pid" its "command". */
void cmdlines_merge(json_t *holders, const json_t *commands);
