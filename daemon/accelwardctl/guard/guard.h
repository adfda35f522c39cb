/* SPDX-License-Identifier: GPL-2.0-only */
/* Which chips a container is given, and whether it may start. docs/reference/guard.md has the
 * rules. */
#pragma once

#include "base/json.h"
#include "model/usable.h"

#define EXIT_REFUSED 1

/* Go writes an unlimited rlimit as 2^64 - 1, which jansson refuses as an integer. */
#define OCI_JSON_FLAGS JSON_DECODE_INT_AS_REAL

struct guard_verdict {
	/* By place in the list. A chip that the container only sees is not given. */
	bool given[USABLE_CHIPS_MAX];
	bool refused;
	bool returning;		/* refused, and only for chips that are coming back by themselves */
	char message[4096];	/* why, and what to use instead; or empty */
	enum language language; /* that guard_check() worded it in */
};

/* Pure. The config is a bundle's config.json, and may be any JSON at all. */
void guard_judge(const json_t *config, const struct usable_list *list, struct guard_verdict *ret);

/* Reads the config.json of a bundle. A slow disk blocks it. */
int guard_load_config(const char *bundle, json_t **ret);

/*
 * Judges a bundle against the host's list, in a child process that has 2 s. With NULL, the bundle
 * is that of the OCI state on standard input. The message comes back worded, for guard_refuse().
 * After an error, nothing is given and nothing is refused.
 */
int guard_check(const char *bundle, struct guard_verdict *ret);

/* Prints the message on standard error, and returns EXIT_REFUSED. */
int guard_refuse(const struct guard_verdict *verdict);
