/* SPDX-License-Identifier: GPL-2.0-only */
/* A server's URL, as people type it. */
#pragma once

#include "base/macro.h"

enum server_api {
	SERVER_OPENAI,	    /* /v1/completions, or /v1/chat/completions where that is missing */
	SERVER_OPENAI_CHAT, /* only the latter */
	SERVER_MINDIE,	    /* /generate */
};

struct server_address {
	bool https;
	char host[200]; /* an IPv6 address has no brackets */
	int port;
	char origin[224];    /* "http://127.0.0.1:8000" */
	char path[200];	     /* all of it, with no slash at its end */
	char root[224];	     /* the origin, and the path before the API's own part */
	const char *version; /* "/v1" or "/v1-openai" */
	enum server_api api; /* that the path names, or else SERVER_OPENAI */
};

/* NULL, or a message that says what is wrong. It never quotes the URL, which may hold a secret. */
const char *server_address_parse(const char *url, struct server_address *ret);
