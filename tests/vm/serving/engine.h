/* SPDX-License-Identifier: GPL-2.0-only */
/* The model: it reads prompts one at a time, and makes the tokens of all requests in one batch. */
#ifndef SERVING_ENGINE_H
#define SERVING_ENGINE_H

#include "http.h"

struct request;

/* How an API words a request's progress. */
struct wording {
	void (*token)(const struct request *request, const char *text); /* only in a stream */
	void (*end)(const struct request *request);
	void (*failure)(const struct request *request);
};

struct request {
	struct connection *connection;
	const struct wording *wording;
	int prompt_tokens, max_tokens, min_tokens;
	bool ignore_eos, stream;
	bool details; /* the client has asked for the counts */
	char *prompt; /* only where the answer repeats it; the engine frees it */

	/* The engine fills these in. */
	unsigned int id;
	int read, made;
	bool done, cut_short;
	struct buffer text;
};

struct totals {
	int running, waiting;
	long long prompt_tokens, generation_tokens;
};

extern struct totals totals;

int count_tokens(const char *text);

/* Loads the model and reserves the cards' memory, or exits. */
void engine_start(int max_model_len, bool mindie);
void engine_add(const struct request *request);
/* Does the work of the time that has passed. Returns how long to wait in ms, or -1 if it died. */
int engine_run(void);

#endif
