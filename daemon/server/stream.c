// SPDX-License-Identifier: GPL-2.0-only
#include "server/stream.h"

#include "base/json.h"
#include "base/str.h"

/* With fullTextEnabled, each of MindIE's pieces repeats all the text so far. */
#define LINE_MAX_BYTES MIB
/* Beyond those of the tokens: a role, a reason, the usage. */
#define SPARE_PIECES 16

void server_quote(const struct server *server, const char *text, char *to, size_t size)
{
	size_t key_length = strlen(server->key);
	const char *trimmed;

	str_copy(to, size, text);
	/* In the whole text, so that a key which is cut in two is found too. */
	for (size_t at = 0, length = strlen(to); key_length && at < length; at++)
		if (strncmp(text + at, server->key, key_length) == 0)
			memset(to + at, '*', MIN(key_length, length - at));
	trimmed = str_clean(str_trim(to));
	memmove(to, trimmed, strlen(trimmed) + 1);
}

/* The message of OpenAI, MindIE, older vLLM and FastAPI, in that order. */
static const char *message_of(const json_t *object)
{
	const char *places[] = { json_text(json_object_get(object, "error"), "message"),
				 json_text(object, "error"), json_text(object, "message"),
				 json_text(object, "detail") };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (*places[i])
			return places[i];
	return NULL;
}

void server_quote_error(const struct server *server, const char *body, char *to, size_t size)
{
	AUTO_JSON json_t *object = body ? json_loads(body, 0, NULL) : NULL;
	const char *message = message_of(object);

	server_quote(server, message ? message : body ? body : "", to, size);
}

bool server_error_is_refusal(const char *words)
{
	static const char *const phrases[] = { "context length", "context size",
					       "maximum model length", "maximum allowed length",
					       "queue is full" };

	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (strcasestr(words, phrases[i]))
			return true;
	return false;
}

static void stop(struct token_stream *stream, enum generation_end end, const char *message)
{
	stream->over = true;
	stream->result.end = end;
	STR_SET(stream->result.error, message);
}

/* Its code tells nothing: vLLM gives 400 to any exception in a stream, a dead engine's too. */
static void take_error(struct token_stream *stream, const char *body)
{
	char words[sizeof(stream->result.error)];
	bool refused;

	server_quote_error(stream->server, body, words, sizeof(words));
	refused = stream->pieces == 0 && server_error_is_refusal(words);
	stop(stream, refused ? GENERATION_REFUSED : GENERATION_ERROR, words);
}

static void count_piece(struct token_stream *stream)
{
	if (stream->pieces - SPARE_PIECES >= stream->asked) {
		stop(stream, GENERATION_ERROR,
		     _("the server sends more tokens than were asked for"));
		return;
	}
	stream->pieces++;
	if (stream->result.tokens < stream->asked)
		stream->result.tokens++;
}

/* A token may have no text, as a special one has none. But nor have a first piece and a last. */
static void take_choice(struct token_stream *stream, const json_t *choice, const char *body)
{
	const json_t *delta = json_object_get(choice, "delta");
	const char *reason = json_text(choice, "finish_reason");
	bool has_text = *json_text(choice, "text") || *json_text(delta, "content") ||
			*json_text(delta, "reasoning_content") || *json_text(delta, "reasoning");

	if (str_equal(reason, "abort") || str_equal(reason, "error")) {
		take_error(stream, body);
		return;
	}
	if (has_text || (!*reason && !json_object_get(delta, "role")))
		count_piece(stream);
	if (*reason)
		stream->finished = true;
}

/* A model may write a NUL, which jansson refuses. We only count, so any character does. */
static json_t *load_piece(char *body)
{
	for (char *at = body; (at = strstr(at, "\\u0000")); at++)
		at[5] = '1';
	return json_loads(body, 0, NULL);
}

static void take_object(struct token_stream *stream, char *body)
{
	AUTO_JSON json_t *object = load_piece(body);
	const json_t *choice, *error;
	json_int_t used;

	choice = json_array_get(json_object_get(object, "choices"), 0);
	error = json_object_get(object, "error");
	if (!json_is_object(object) || (error && !json_is_null(error)) ||
	    str_equal(json_text(object, "object"), "error"))
		take_error(stream, body);
	else if (json_is_object(choice))
		take_choice(stream, choice, body);
	else if (stream->server->api == SERVER_MINDIE && json_object_get(object, "text"))
		count_piece(stream);
	/* A piece may hold several tokens, so the server's own count is the better one. */
	used = json_integer_value(
		json_object_get(json_object_get(object, "usage"), "completion_tokens"));
	if (!stream->over && used > 0)
		stream->result.tokens = (int)MIN(used, stream->asked);
}

static void take_line(struct token_stream *stream)
{
	char *line;
	const char *rest;

	if (stream->length == 0)
		return;
	stream->length = 0;
	line = str_trim(stream->line);
	if (!*line || *line == ':' || str_after(line, "event:") || str_after(line, "id:") ||
	    str_after(line, "retry:"))
		return;
	if ((rest = str_after(line, "error:"))) { /* llama.cpp */
		take_error(stream, rest);
		return;
	}
	if (str_after(line, "data:"))
		line = str_trim(line + strlen("data:"));
	if (str_equal(line, "[DONE]")) {
		stream->finished = stream->finished || stream->pieces > 0;
		stop(stream, stream->finished ? GENERATION_DONE : GENERATION_CUT, "");
	} else if (*line) {
		take_object(stream, line);
	}
}

static void extend_line(struct token_stream *stream, const char *bytes, size_t size)
{
	char *longer = NULL;

	if (stream->length + size < LINE_MAX_BYTES)
		longer = realloc(stream->line, stream->length + size + 1);
	if (!longer) {
		stop(stream, GENERATION_ERROR, _("the answer is too long"));
		return;
	}
	memcpy(longer + stream->length, bytes, size);
	stream->length += size;
	longer[stream->length] = '\0';
	stream->line = longer;
}

void token_stream_feed(struct token_stream *stream, const char *bytes, size_t size)
{
	for (size_t at = 0, length; at < size && !stream->over; at += length + 1) {
		for (length = 0; at + length < size; length++)
			if (bytes[at + length] == '\n' || bytes[at + length] == '\0')
				break;
		extend_line(stream, bytes + at, length);
		if (at + length < size && !stream->over)
			take_line(stream);
	}
}

void token_stream_end(struct token_stream *stream, bool closed)
{
	/* MindIE's words for its own timeout have no line end. */
	if (closed && !stream->over)
		take_line(stream);
	/* Its /generate marks no last token. */
	if (closed && stream->server->api == SERVER_MINDIE && stream->pieces > 0)
		stream->finished = true;
	if (!stream->over)
		stream->result.end = stream->finished ? GENERATION_DONE : GENERATION_CUT;
	free(stream->line);
	stream->line = NULL;
}
