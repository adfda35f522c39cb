/* SPDX-License-Identifier: GPL-2.0-only */
/* The requests that the server answers: OpenAI's in openai.c, and MindIE's own in mindie.c. */
#ifndef SERVING_API_H
#define SERVING_API_H

#include "engine.h"

struct options {
	bool mindie;
	const char *model;
	int port, max_model_len;
	int max_iter_times; /* MindIE cuts each answer to this length, and does not complain */
};

extern struct options options;

static inline int integer_or(const json_t *object, const char *key, int otherwise)
{
	const json_t *value = json_object_get(object, key);

	return json_is_integer(value) ? (int)json_integer_value(value) : otherwise;
}

static inline bool is_set(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

void openai_models(struct connection *connection, const json_t *body);
void openai_completions(struct connection *connection, const json_t *body);
void openai_chat(struct connection *connection, const json_t *body);

void mindie_generate(struct connection *connection, const json_t *body);
void mindie_generate_stream(struct connection *connection, const json_t *body);
void mindie_refuse(struct connection *connection, int status, const char *message);
/* Applies MindIE's limits, and starts the request or refuses it. */
void mindie_submit(struct request *request);
void mindie_failure(const struct request *request);

#endif
