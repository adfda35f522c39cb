/* SPDX-License-Identifier: GPL-2.0-only */
/* HTTP/1.1 on loopback, with keep-alive and chunked answers, in one thread. */
#ifndef SERVING_HTTP_H
#define SERVING_HTTP_H

#include <jansson.h>
#include <stdbool.h>

#define CONNECTIONS_MAX 64

struct buffer {
	char *data; /* ends in a NUL, unless it is NULL */
	size_t length, size;
};

struct connection {
	int fd; /* 0 while the entry is free */
	int port;
	struct buffer in, out;
	char method[8], path[128];
	bool answering, chunked, continued, closes;
};

extern struct connection connections[CONNECTIONS_MAX];

void buffer_add(struct buffer *buffer, const char *text, size_t length);

void http_listen(int port);
void http_stop_listening(void);
/* Sends what is due, waits, and hands on each whole request. body is NULL unless it is JSON. */
void http_serve(int wait_ms, void (*handle)(struct connection *connection, const json_t *body));
void http_answer(struct connection *connection, int status, const char *type, const char *text);
/* Takes the reference. */
void http_answer_json(struct connection *connection, int status, json_t *body);
void http_begin_stream(struct connection *connection);
void http_stream(struct connection *connection, const char *text, size_t length);
void http_end_stream(struct connection *connection);

#endif
