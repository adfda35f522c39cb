// SPDX-License-Identifier: GPL-2.0-only
/* OpenAI's API, as vLLM 0.11 has it. MindIE has it too, with its own limits and errors. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api.h"

#define DEFAULT_MAX_TOKENS 16
#define TEMPLATE_TOKENS 24
#define MESSAGE_TOKENS 5
#define ENGINE_DEAD "EngineCore encountered an issue. See stack trace (above) for the root cause."

static const struct wording chat;

static json_t *error_of(int status, const char *message)
{
	const char *type = status == 400   ? "BadRequestError"
			   : status == 404 ? "NotFoundError"
					   : "InternalServerError";

	return json_pack("{s{sssssnsi}}", "error", "message", message, "type", type, "param",
			 "code", status);
}

static void refuse(struct connection *connection, int status, const char *message)
{
	if (options.mindie)
		mindie_refuse(connection, status == 400 ? 422 : status, message);
	else
		http_answer_json(connection, status, error_of(status, message));
}

void openai_models(struct connection *connection, const json_t *body)
{
	json_t *model = json_pack("{sssssIss}", "id", options.model, "object", "model", "created",
				  (json_int_t)time(NULL), "owned_by",
				  options.mindie ? "MindIE Server" : "vllm");

	if (!options.mindie)
		json_object_set_new(model, "max_model_len", json_integer(options.max_model_len));
	http_answer_json(connection, 200, json_pack("{sss[o]}", "object", "list", "data", model));
}

/* The words of the model need no escapes, and printing them is much cheaper than encoding them. */
static char *envelope(const struct request *request, const char *choice, bool usage)
{
	bool is_chat = request->wording == &chat;
	const char *object = !is_chat	       ? "text_completion"
			     : request->stream ? "chat.completion.chunk"
					       : "chat.completion";
	char counts[128] = "", *text;

	if (usage)
		snprintf(counts, sizeof(counts),
			 ",\"usage\":{\"prompt_tokens\":%d,\"total_tokens\":%d,"
			 "\"completion_tokens\":%d}",
			 request->prompt_tokens, request->prompt_tokens + request->made,
			 request->made);
	if (asprintf(&text,
		     "%s{\"id\":\"%s-%x\",\"object\":\"%s\",\"created\":%ld,\"model\":\"%s\","
		     "\"choices\":[%s]%s}%s",
		     request->stream ? "data: " : "", is_chat ? "chatcmpl" : "cmpl", request->id,
		     object, (long)time(NULL), options.model, choice, counts,
		     request->stream ? "\n\n" : "") < 0)
		abort();
	return text;
}

static char *choice_of(const struct request *request, const char *text)
{
	const char *reason = !request->done	  ? "null"
			     : request->cut_short ? "\"length\""
						  : "\"stop\"";
	bool is_chat = request->wording == &chat;
	const char *field = !is_chat	       ? "\"text\":"
			    : !request->stream ? "\"message\":{\"role\":\"assistant\",\"content\":"
			    : *text	       ? "\"delta\":{\"content\":"
					       : "\"delta\":{\"role\":\"assistant\",\"content\":";
	char *choice;

	if (asprintf(&choice, "{\"index\":0,%s\"%s\"%s,\"logprobs\":null,\"finish_reason\":%s}",
		     field, text, is_chat ? "}" : "", *text ? reason : "null") < 0)
		abort();
	return choice;
}

static void stream_event(const struct request *request, const char *choice, bool usage)
{
	char *event = envelope(request, choice, usage);

	http_stream(request->connection, event, strlen(event));
	free(event);
}

static void stream_text(const struct request *request, const char *text)
{
	char *choice = choice_of(request, text);

	stream_event(request, choice, options.mindie && request->done && *text);
	free(choice);
}

/* A chat begins with an event that has the role, and no token. */
static void chat_token(const struct request *request, const char *text)
{
	if (request->made == 1 && !options.mindie)
		stream_text(request, "");
	stream_text(request, text);
}

static void end_stream(struct connection *connection)
{
	static const char done[] = "data: [DONE]\n\n";

	http_stream(connection, done, strlen(done));
	http_end_stream(connection);
}

static void end(const struct request *request)
{
	char *choice, *text;

	if (request->stream) {
		if (request->details && !options.mindie)
			stream_event(request, "", true);
		end_stream(request->connection);
		return;
	}
	choice = choice_of(request, request->text.data);
	text = envelope(request, choice, true);
	http_answer(request->connection, 200, "application/json", text);
	free(text);
	free(choice);
}

/* A stream has already said 200, so its error is an event, and it ends as any other does. */
static void failure(const struct request *request)
{
	static const char event[] =
		"data: {\"error\": {\"message\": \"" ENGINE_DEAD "\", \"type\": "
		"\"InternalServerError\", \"param\": null, \"code\": 500}}\n\n";

	if (options.mindie) {
		mindie_failure(request);
	} else if (request->stream) {
		http_stream(request->connection, event, strlen(event));
		end_stream(request->connection);
	} else {
		refuse(request->connection, 500, ENGINE_DEAD);
	}
}

static const struct wording completion = { stream_text, end, failure };
static const struct wording chat = { chat_token, end, failure };

static int objection(const struct request *request, const char *model, char *message, size_t size)
{
	int limit = options.max_model_len, prompt = request->prompt_tokens;

	if (model && strcmp(model, options.model) != 0) {
		snprintf(message, size, "The model `%s` does not exist.", model);
		return 404;
	}
	if (!prompt)
		snprintf(message, size, "The prompt cannot be empty");
	else if (!options.mindie && prompt >= limit)
		snprintf(message, size,
			 "This model's maximum context length is %d tokens. However, your request "
			 "has %d input tokens. Please reduce the length of the input messages.",
			 limit, prompt);
	else if (request->max_tokens < 1)
		snprintf(message, size, "max_tokens must be at least 1, got %d.",
			 request->max_tokens);
	else if (!options.mindie && request->max_tokens > limit - prompt)
		snprintf(message, size,
			 "'max_tokens' or 'max_completion_tokens' is too large: %d. This model's "
			 "maximum context length is %d tokens and your request has %d input tokens "
			 "(%d > %d - %d).",
			 request->max_tokens, limit, prompt, request->max_tokens, limit, prompt);
	else
		return 0;
	return 400;
}

static void submit(struct request *request, const json_t *body)
{
	char message[1024];
	int status = objection(request, json_string_value(json_object_get(body, "model")), message,
			       sizeof(message));

	request->ignore_eos = is_set(body, "ignore_eos");
	request->stream = is_set(body, "stream");
	request->details = is_set(json_object_get(body, "stream_options"), "include_usage");
	if (status) {
		refuse(request->connection, status, message);
	} else if (options.mindie) {
		mindie_submit(request);
	} else if (json_is_object(json_object_get(body, "stream_options")) && !request->stream) {
		refuse(request->connection, 400,
		       "Stream options can only be defined when `stream=True`.");
	} else {
		request->min_tokens = integer_or(body, "min_tokens", 0);
		if (request->stream)
			http_begin_stream(request->connection);
		engine_add(request);
	}
}

/* A prompt is a text, or a list of token ids. */
void openai_completions(struct connection *connection, const json_t *body)
{
	const json_t *prompt = json_object_get(body, "prompt");
	struct request request = { connection, &completion };

	request.prompt_tokens = json_is_integer(json_array_get(prompt, 0))
					? (int)json_array_size(prompt)
					: count_tokens(json_string_value(prompt));
	request.max_tokens = integer_or(body, "max_tokens", DEFAULT_MAX_TOKENS);
	submit(&request, body);
}

void openai_chat(struct connection *connection, const json_t *body)
{
	const json_t *messages = json_object_get(body, "messages"), *message;
	struct request request = { connection, &chat };
	size_t i;

	json_array_foreach(messages, i, message)
		request.prompt_tokens +=
			(i ? 0 : TEMPLATE_TOKENS) + MESSAGE_TOKENS +
			count_tokens(json_string_value(json_object_get(message, "content")));
	request.max_tokens = integer_or(
		body, "max_completion_tokens",
		integer_or(body, "max_tokens", options.max_model_len - request.prompt_tokens));
	submit(&request, body);
}
