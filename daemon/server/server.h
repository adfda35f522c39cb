/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The client of an inference server: vLLM, SGLang, llama.cpp, GPUStack or MindIE. Its calls block,
 * so they belong in a worker or a helper. No text that they return holds the key.
 */
#pragma once

#include "base/macro.h"
#include "server/address.h" /* a URL as people type it */
#include "server/http.h"    /* one request, to any server */

struct server {
	char url[256];
	enum server_api api;
	char model[256];
	char key[512];
	int context_tokens; /* 0: unknown */
};

/* key.c: NULL, or a message, which holds neither the key nor the path. */
const char *server_key_read(const char *path, struct server *server);

/*
 * open.c: finds the API (OpenAI-compatible, or MindIE's /generate) and the model, and generates
 * nothing. The caller has set url, which is rewritten in full, and may have set model and key.
 * False: why is a message for people that names the cause and the fix.
 */
bool server_open(struct server *server, char *why, size_t size);

enum server_readiness {
	SERVER_READY,
	SERVER_CLOSED, /* nothing listens */
	SERVER_SILENT,
	SERVER_NOT_READY,
	SERVER_UNUSABLE, /* with this URL, model or key */
};

/* As server_open(), for a caller that acts on the cause. */
enum server_readiness server_find(struct server *server, char *why, size_t size);
/* A page, such as the metrics, for the caller to free; or NULL. key may be "". */
char *server_fetch(const char *url, const char *key);

struct generation {
	int prompt_tokens; /* about */
	int tokens;
	int64_t patience_ms; /* for each next token; it may be overrun by a second */
	unsigned int seed;   /* a different prompt for each, to defeat prefix caching */
};

enum generation_end {
	GENERATION_DONE,    /* perhaps with fewer tokens, as MindIE stops at its maxIterTimes */
	GENERATION_REFUSED, /* 4xx, or its equivalents: too long, no key, too busy. No fault */
	GENERATION_ERROR,   /* 5xx, or an error inside the stream */
	GENERATION_CUT,	    /* closed before its end */
	GENERATION_STALLED,
	GENERATION_UNREACHABLE,
};

struct generated {
	enum generation_end end;
	int tokens;	 /* received */
	int status;	 /* of HTTP, or 0 */
	char error[512]; /* the server's or curl's words, cleaned; or a message */
};

/* generate.c: streams. progress, which may be NULL, is called with the count so far. */
struct generated server_generate(const struct server *server, const struct generation *generation,
				 void (*progress)(void *data, int tokens), void *data);
