/* SPDX-License-Identifier: GPL-2.0-only */
/* Brings a saved log to a parser, whatever it is compressed with or encoded in. */
#pragma once
#include "logs/logs.h"

/* "-" is standard input. Returns 0, or EXIT_ERROR when it has said why the log was not read whole.
 */
int input_read(const char *path, struct parser *parser);

/* The path, or "standard input". */
const char *input_name(const char *path);
