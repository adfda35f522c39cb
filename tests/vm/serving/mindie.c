// SPDX-License-Identifier: GPL-2.0-only
/*
 * MindIE's /generate, after MindIE-LLM's src/server/endpoint. A body with "inputs" is taken as
 * TGI's and has no ignore_eos; one with "prompt" is taken as that of vLLM's old server.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

#define TGI_MAX_TOKENS 20
#define VLLM_MAX_TOKENS 16

void mindie_refuse(struct connection *connection, int status, const char *message)
{
	const char *type = status == 404   ? "NotFoundError"
			   : status == 422 ? "Input Validation Error"
			   : status == 424 ? "Generation Error"
					   : "Incomplete Generation";

	http_answer_json(connection, status,
			 json_pack("{ssss}", "error", message, "error_type", type));
}

/* A stream breaks off when the process ends. */
void mindie_failure(const struct request *request)
{
	if (!request->stream)
		mindie_refuse(request->connection, 500, "Engine callback timeout.");
}

void mindie_submit(struct request *request)
{
	int room = options.max_model_len - request->prompt_tokens;
	char message[160];

	if (room < 1) {
		snprintf(
			message, sizeof(message),
			"This model's maximum input ids length cannot be greater than %d,the input "
			"ids length is %d",
			options.max_model_len - 1, request->prompt_tokens);
		mindie_refuse(request->connection, 424, message);
		free(request->prompt);
		return;
	}
	room = room < options.max_iter_times ? room : options.max_iter_times;
	request->max_tokens = request->max_tokens < room ? request->max_tokens : room;
	if (request->stream)
		http_begin_stream(request->connection);
	engine_add(request);
}

static json_t *details_of(const struct request *request)
{
	return json_pack("{sisssisn}", "prompt_tokens", request->prompt_tokens, "finish_reason",
			 request->cut_short ? "length" : "eos_token", "generated_tokens",
			 request->made, "seed");
}

static void tgi_token(const struct request *request, const char *text)
{
	json_t *event = json_pack("{s{s[i]sssnsn}ss?so?}", "token", "id", request->made, "text",
				  text, "logprob", "special", "generated_text",
				  request->done ? request->text.data : NULL, "details",
				  request->done && request->details ? details_of(request) : NULL);
	char *json = json_dumps(event, JSON_COMPACT), *line;
	int length = asprintf(&line, "data: %s\n\n", json);

	if (length < 0)
		abort();
	http_stream(request->connection, line, length);
	free(line);
	free(json);
	json_decref(event);
}

static void tgi_end(const struct request *request)
{
	if (request->stream)
		http_end_stream(request->connection);
	else
		http_answer_json(request->connection, 200,
				 json_pack("{so*ss}", "details",
					   request->details ? details_of(request) : NULL,
					   "generated_text", request->text.data));
}

/* Each piece ends in a NUL. */
static void vllm_token(const struct request *request, const char *text)
{
	char piece[64];

	http_stream(request->connection, piece,
		    snprintf(piece, sizeof(piece), "{\"text\":[\"%s\"]}", text) + 1);
}

static void vllm_end(const struct request *request)
{
	if (request->stream)
		http_end_stream(request->connection);
	else
		http_answer_json(
			request->connection, 200,
			json_pack("{s[s++]}", "text", request->prompt, " ", request->text.data));
}

static void generate(struct connection *connection, const json_t *body, bool stream)
{
	static const struct wording tgi = { tgi_token, tgi_end, mindie_failure };
	static const struct wording vllm = { vllm_token, vllm_end, mindie_failure };
	const char *inputs = json_string_value(json_object_get(body, "inputs"));
	const char *prompt = stream ? NULL : json_string_value(json_object_get(body, "prompt"));
	const json_t *parameters = json_object_get(body, "parameters");
	struct request request = { connection, inputs ? &tgi : &vllm,
				   count_tokens(inputs ?: prompt) };

	request.max_tokens = inputs ? integer_or(parameters, "max_new_tokens", TGI_MAX_TOKENS)
				    : integer_or(body, "max_tokens", VLLM_MAX_TOKENS);
	if (!request.prompt_tokens || request.max_tokens < 1) {
		mindie_refuse(connection, 422, "Check req parameter error");
		return;
	}
	request.stream = inputs ? stream : is_set(body, "stream");
	request.ignore_eos = !inputs && is_set(body, "ignore_eos");
	request.details = is_set(parameters, "details");
	request.prompt = !inputs && prompt ? strdup(prompt) : NULL;
	mindie_submit(&request);
}

void mindie_generate(struct connection *connection, const json_t *body)
{
	generate(connection, body, false);
}

void mindie_generate_stream(struct connection *connection, const json_t *body)
{
	generate(connection, body, true);
}
