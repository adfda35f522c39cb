/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads what a server sends: OpenAI's server-sent events, MindIE's JSON objects that each end in a
 * NUL, and the words of an error.
 */
#pragma once

#include "server/server.h"

/* Set the first two, and zero the rest. */
struct token_stream {
	const struct server *server;
	int asked; /* tokens */

	struct generated result; /* its end counts once the stream is over */
	int pieces;		 /* that had a token */
	bool finished;		 /* the last token has come */
	bool over;		 /* nothing more is read */
	char *line;
	size_t length;
};

void token_stream_feed(struct token_stream *stream, const char *bytes, size_t size);
/* Frees its memory. closed: the server ended the answer in good order. */
void token_stream_end(struct token_stream *stream, bool closed);

/* Copies a server's text, cleaned and with the key blanked out. */
void server_quote(const struct server *server, const char *text, char *to, size_t size);
/* The same for the message in the body of an error, which may be NULL. */
void server_quote_error(const struct server *server, const char *body, char *to, size_t size);
/* Whether an error's words say that the request is too long, or the queue full. */
bool server_error_is_refusal(const char *words);
