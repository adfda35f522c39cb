/* SPDX-License-Identifier: GPL-2.0-only */
/* One request through libcurl, to its URL alone: no proxy and no redirect. */
#pragma once

#include "base/macro.h"

#define HTTP_KEY_MAX 8192

enum http_end {
	HTTP_WHOLE,
	HTTP_ENOUGH, /* take() wanted no more */
	HTTP_CUT,
	HTTP_LATE,
	HTTP_UNREACHABLE,
	HTTP_NOT_ACCEPTED, /* in time: the listener's backlog is full, or packets are dropped */
	HTTP_BAD_TLS,
};

struct http_call {
	const char *url;
	const char *key;     /* or "" */
	const char *body;    /* JSON to post, or NULL */
	int64_t deadline_ms; /* on the monotonic clock; take() may move it */
	/* Gets each part of the answer's body, with status set. False ends the call. */
	bool (*take)(struct http_call *call, const char *bytes, size_t size);
	void *data;
	const char *method;  /* NULL: GET, or POST with a body */
	const char *ca_file; /* the only authority to trust, or NULL for the host's */

	int status;
	char error[256]; /* curl's words, cleaned; or a message */
};

/* NULL, or a message that says why libcurl cannot be used. */
const char *http_load(void);
enum http_end http_perform(struct http_call *call);

struct http_answer {
	enum http_end end; /* HTTP_ENOUGH: it is over the limit */
	int status;
	char error[256];
	char *text; /* terminated, or NULL; the caller frees it */
	size_t size;
};

/* For an answer that is wanted whole. It may take 10 s and 4 MiB. */
struct http_answer http_fetch(const char *url, const char *key, const char *body);
/* The same for any call, whose deadline, take() and data it sets. */
struct http_answer http_fetch_call(struct http_call call);
