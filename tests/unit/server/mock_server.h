/* SPDX-License-Identifier: GPL-2.0-only */
/* A web server on loopback that gives set answers, in a process of its own. */
#pragma once

#include <stddef.h>

struct mock_route {
	const char *request; /* "GET /v1/models" */
	int status;	     /* 0: it closes the connection without a word */
	const char *body;    /* sent in chunks of a few bytes; each '~' becomes a NUL */
	enum {
		MOCK_ENDS,
		MOCK_DIES,
		MOCK_HANGS,
		MOCK_REPEATS
	} then;
	const char *header;
};

/* The routes end with an empty one, and any other request gets 404. Returns "127.0.0.1:PORT". */
const char *mock_start(const struct mock_route *routes);
#define MOCK(...) mock_start((const struct mock_route[]){ __VA_ARGS__, { 0 } })
/* All the requests so far, with their headers and bodies. */
const char *mock_heard(void);
/* A teardown for cmocka. */
int mock_stop(void **state);
