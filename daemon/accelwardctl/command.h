/* SPDX-License-Identifier: GPL-2.0-only */
/* A command of accelwardctl. commands/commands.c lists them. */
#pragma once

#include <jansson.h>

#include "base/macro.h"

#define EXIT_ERROR 2
#define JSON_FOR_PEOPLE (JSON_INDENT(2) | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(10))

#define FLAGS_MAX 10

/* An option: a switch, or one that takes a value. */
struct flag {
	const char *name; /* without the dashes */
	char letter;	  /* or 0 */
	bool *set;
	const char **value;
	void (*take)(const char *value); /* for one that may be repeated */
};

struct command {
	const char *name;
	const char *arguments;	      /* "[--json] [ID]" */
	const char *summary;	      /* one line */
	const char *help;	      /* options and examples */
	struct flag flags[FLAGS_MAX]; /* besides --json, --help and --root, which all have */
	int most_operands;
	/* The operands end with NULL. Returns the exit status. */
	int (*run)(char **operands, bool json);
	int error_status; /* for errors that main() finds, where EXIT_ERROR means something else */
	bool fails_open;  /* such errors exit with 0 */
	const char *misuse; /* a line for standard output when the arguments are bad; or NULL */
};

/* The exit status for bad arguments, and for output that cannot be written. */
int command_error_status(const struct command *command);

/* Reads the options, and runs the command, whose name is argv[0]. Returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

/* Prints "accelwardctl: ..." on standard error, and returns EXIT_ERROR. */
int command_fail(const char *format, ...) PRINTF(1, 2);

/* Prints the answer to --json. Returns the exit status. */
int command_print_json(const json_t *answer);
/* Prints the daemon's answer to a request. Returns the exit status. */
int command_print_answer(const json_t *answer, bool json);
