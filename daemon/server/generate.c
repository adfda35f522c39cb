// SPDX-License-Identifier: GPL-2.0-only
/* Asks a server for tokens, and says how that ended. */
#include "base/clock.h"
#include "base/json.h"
#include "server/http.h"
#include "server/stream.h"

#define PROMPT_TOKENS_MAX (1024 * 1024)
#define WORD_LETTERS_MAX 5

/* Words so common that a tokenizer has one token for each, with the space before it. */
static const char *const words[] = { "time", "year",  "way",  "day",   "man",  "world",
				     "life", "hand",  "part", "place", "case", "week",
				     "work", "point", "home", "water" };

struct exchange {
	const struct generation *generation;
	void (*progress)(void *data, int tokens);
	void *data;
	struct token_stream stream;
	char complaint[8192]; /* the start of a body that came with a bad status */
	size_t complaint_size;
};

/* The first eight words spell the seed, so no two prompts share a block of a prefix cache. */
static json_t *make_prompt(const struct generation *generation)
{
	int count = MAX(1, MIN(generation->prompt_tokens, PROMPT_TOKENS_MAX));
	char *prompt = malloc((size_t)count * (WORD_LETTERS_MAX + 1) + 1), *end = prompt;
	uint32_t state = generation->seed;
	json_t *text;

	for (int i = 0; prompt && i < count; i++) {
		if (i > 0)
			*end++ = ' ';
		if (i >= 8)
			state = state * 1664525U + 1013904223U;
		end = stpcpy(end, words[(state >> (i < 8 ? 4 * i : 28)) % ARRAY_SIZE(words)]);
	}
	text = json_string(prompt);
	free(prompt);
	return text;
}

static char *make_request(const struct server *server, enum server_api api,
			  const struct generation *generation)
{
	AUTO_JSON json_t *prompt = make_prompt(generation);
	AUTO_JSON json_t *request = json_pack("{s:i, s:b, s:b}", "max_tokens", generation->tokens,
					      "ignore_eos", 1, "stream", 1);

	if (!prompt || !request)
		return NULL;
	if (api == SERVER_OPENAI_CHAT)
		json_object_set_new(request, "messages",
				    json_pack("[{s:s, s:O}]", "role", "user", "content", prompt));
	else
		json_object_set(request, "prompt", prompt);
	/* On /generate, "model" would name a LoRA adapter. */
	if (api != SERVER_MINDIE) {
		json_put_text(request, "model", server->model);
		json_object_set_new(request, "stream_options",
				    json_pack("{s:b}", "include_usage", 1));
	}
	return json_dumps(request, JSON_COMPACT | JSON_PRESERVE_ORDER);
}

static bool take(struct http_call *call, const char *bytes, size_t size)
{
	struct exchange *exchange = call->data;
	struct token_stream *stream = &exchange->stream;
	int pieces = stream->pieces, tokens = stream->result.tokens;

	if (call->status != 200) {
		size_t kept = MIN(size, sizeof(exchange->complaint) - 1 - exchange->complaint_size);

		memcpy(exchange->complaint + exchange->complaint_size, bytes, kept);
		exchange->complaint_size += kept;
		return kept == size;
	}
	token_stream_feed(stream, bytes, size);
	if (stream->result.tokens != tokens && exchange->progress)
		exchange->progress(exchange->data, stream->result.tokens);
	/* Only a token buys more time: a proxy sends keep-alives for a server that hangs. */
	if (stream->pieces != pieces)
		call->deadline_ms = clock_monotonic_ms() + exchange->generation->patience_ms;
	return !stream->over;
}

static struct generated judge(struct exchange *exchange, const struct http_call *call,
			      enum http_end end)
{
	struct token_stream *stream = &exchange->stream;
	struct generated *result = &stream->result;

	token_stream_end(stream, end == HTTP_WHOLE);
	result->status = call->status;
	if (call->status > 200) {
		server_quote_error(stream->server, exchange->complaint, result->error,
				   sizeof(result->error));
		result->end = call->status < 500 || server_error_is_refusal(result->error)
				      ? GENERATION_REFUSED
				      : GENERATION_ERROR;
	} else if (!stream->over && !stream->finished) {
		STR_SET(result->error, call->error);
		if (end == HTTP_LATE)
			result->end = GENERATION_STALLED;
		else if (end == HTTP_UNREACHABLE || end == HTTP_NOT_ACCEPTED || end == HTTP_BAD_TLS)
			result->end = GENERATION_UNREACHABLE;
	}
	if (result->end == GENERATION_CUT && !result->error[0])
		STR_SET(result->error, _("the answer ended before its last token"));
	return *result;
}

static struct generated ask(const struct server *server, enum server_api api,
			    struct exchange exchange)
{
	AUTO_FREE char *request = make_request(server, api, exchange.generation);
	char url[sizeof(server->url) + 32] = "";
	struct http_call call = { url, server->key, request, .take = take, .data = &exchange };
	struct server_address address;
	struct generated unsent = { GENERATION_UNREACHABLE };
	const char *wrong = server_address_parse(server->url, &address);

	if (wrong || !request) {
		STR_SET(unsent.error, wrong ? wrong : strerror(ENOMEM));
		return unsent;
	}
	if (api == SERVER_MINDIE)
		STR_ADD(url, "%s/generate", address.root);
	else
		STR_ADD(url, "%s%s%s/completions", address.root, address.version,
			api == SERVER_OPENAI_CHAT ? "/chat" : "");
	call.deadline_ms = clock_monotonic_ms() + exchange.generation->patience_ms;
	return judge(&exchange, &call, http_perform(&call));
}

struct generated server_generate(const struct server *server, const struct generation *generation,
				 void (*progress)(void *data, int tokens), void *data)
{
	const struct exchange fresh = {
		generation, progress, data, { server, generation->tokens }
	};
	struct generated result = ask(server, server->api, fresh);

	/* A base model has no chat template, so chat comes second. Some servers have nothing else.
	 */
	if (server->api == SERVER_OPENAI && (result.status == 404 || result.status == 405))
		result = ask(server, SERVER_OPENAI_CHAT, fresh);
	return result;
}
