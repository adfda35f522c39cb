/* SPDX-License-Identifier: GPL-2.0-only */
/* A command of accelwardctl. Each is one file, which ends in REGISTER(commands, its_command). */
#pragma once

#include "base/registry.h"

#define EXIT_ERROR 2

struct command {
	const char *name;
	int order;	       /* in the list of commands */
	const char *arguments; /* "[--json] [ID]" */
	const char *summary;   /* one line */
	const char *help;      /* options and examples */
	/* argv[0] is the name. main() has dealt with --help and --root. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* Prints "accelwardctl: ..." on standard error, and returns EXIT_ERROR. */
int command_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
