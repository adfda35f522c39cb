/* SPDX-License-Identifier: GPL-2.0-only */
/* A command of accelwardctl. commands/commands.c lists them. */
#pragma once

#include <jansson.h>

#include "base/macro.h"

#define EXIT_ERROR 2
#define JSON_FOR_PEOPLE (JSON_INDENT(2) | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(10))

struct command {
	const char *name;
	const char *arguments; /* "[--json] [ID]" */
	const char *summary;   /* one line */
	const char *help;      /* options and examples */
	/* argv[0] is the name. main() has dealt with --help and --root. Returns the exit status. */
	int (*run)(int argc, char **argv);
	int error_status; /* for errors that main() finds, where EXIT_ERROR means something else */
};

/* An option: a switch, or one that takes a value. */
struct flag {
	const char *name; /* without the dashes */
	char letter;	  /* or 0 */
	bool *set;
	const char **value;
};

/*
 * Reads the options, up to a flag with no name, and allows so many operands. Returns the index in
 * argv of the first operand, or -1 when it has printed an error.
 */
int command_parse(int argc, char **argv, const struct flag *flags, int most_operands);

/* Prints "accelwardctl: ..." on standard error, and returns EXIT_ERROR. */
int command_fail(const char *format, ...) PRINTF(1, 2);

/* Prints the answer to --json. Returns the exit status. */
int command_print_json(const json_t *answer);
/* Prints the daemon's answer to a request. Returns the exit status. */
int command_print_answer(const json_t *answer, bool json);
