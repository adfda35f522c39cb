// SPDX-License-Identifier: GPL-2.0-only
#include "http.h"

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LISTENERS_MAX 3

struct connection connections[CONNECTIONS_MAX];
static struct {
	int fd, port;
} listeners[LISTENERS_MAX];
static int listener_count;

void buffer_add(struct buffer *buffer, const char *text, size_t length)
{
	if (!buffer->data || buffer->length + length >= buffer->size) {
		buffer->size = 2 * (buffer->length + length) + 1;
		buffer->data = realloc(buffer->data, buffer->size); /* NOLINT: a failure ends it */
		if (!buffer->data)
			err(1, "realloc");
	}
	memcpy(buffer->data + buffer->length, text, length);
	buffer->length += length;
	buffer->data[buffer->length] = '\0';
}

static void buffer_drop(struct buffer *buffer, size_t length)
{
	buffer->length -= length;
	memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

static void put(struct connection *connection, const char *text)
{
	buffer_add(&connection->out, text, strlen(text));
}

void http_listen(int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, CONNECTIONS_MAX))
		err(1, "port %d", port);
	listeners[listener_count].fd = fd;
	listeners[listener_count++].port = port;
}

void http_stop_listening(void)
{
	while (listener_count)
		close(listeners[--listener_count].fd);
}

static const char *reason(int status)
{
	switch (status) {
	case 200:
		return "OK";
	case 400:
		return "Bad Request";
	case 404:
		return "Not Found";
	case 422:
		return "Unprocessable Content";
	case 424:
		return "Failed Dependency";
	default:
		return "Internal Server Error";
	}
}

void http_answer(struct connection *connection, int status, const char *type, const char *text)
{
	char head[256];

	snprintf(head, sizeof(head),
		 "HTTP/1.1 %d %s\r\ncontent-length: %zu\r\ncontent-type: %s\r\n\r\n", status,
		 reason(status), strlen(text), type);
	put(connection, head);
	put(connection, text);
	connection->answering = false;
}

void http_answer_json(struct connection *connection, int status, json_t *body)
{
	char *text = json_dumps(body, JSON_COMPACT);

	if (!text)
		errx(1, "cannot encode an answer");
	http_answer(connection, status, "application/json", text);
	free(text);
	json_decref(body);
}

void http_begin_stream(struct connection *connection)
{
	put(connection, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream; charset=utf-8\r\n"
			"transfer-encoding: chunked\r\n\r\n");
	connection->chunked = true;
}

void http_stream(struct connection *connection, const char *text, size_t length)
{
	char size[24];

	snprintf(size, sizeof(size), "%zx\r\n", length);
	put(connection, size);
	buffer_add(&connection->out, text, length);
	put(connection, "\r\n");
}

void http_end_stream(struct connection *connection)
{
	put(connection, "0\r\n\r\n");
	connection->answering = connection->chunked = false;
}

static void hang_up(struct connection *connection)
{
	close(connection->fd);
	free(connection->in.data);
	free(connection->out.data);
	*connection = (struct connection){ 0 };
}

static void flush(struct connection *connection)
{
	struct buffer *out = &connection->out;
	ssize_t sent = out->length ? send(connection->fd, out->data, out->length, MSG_NOSIGNAL) : 0;

	if (sent > 0)
		buffer_drop(out, sent);
	if ((sent < 0 && errno != EAGAIN) ||
	    (connection->closes && !connection->answering && !out->length))
		hang_up(connection);
}

static void receive(struct connection *connection)
{
	char chunk[16384];
	ssize_t got = read(connection->fd, chunk, sizeof(chunk));

	if (got > 0)
		buffer_add(&connection->in, chunk, got);
	else if (!got || errno != EAGAIN)
		hang_up(connection);
}

static const char *header(const char *head, const char *end, const char *start)
{
	const char *found = strcasestr(head, start);

	return found && found < end ? found + strlen(start) : NULL;
}

static void take_request(struct connection *connection,
			 void (*handle)(struct connection *connection, const json_t *body))
{
	const char *head = connection->in.data, *end = strstr(head, "\r\n\r\n"), *declared;
	size_t head_length, length;
	json_t *body;

	if (!end)
		return;
	head_length = end + 4 - head;
	declared = header(head, end, "\ncontent-length:");
	length = declared ? strtoul(declared, NULL, 10) : 0;
	if (connection->in.length - head_length < length) {
		if (!connection->continued && header(head, end, "\nexpect: 100-continue"))
			put(connection, "HTTP/1.1 100 Continue\r\n\r\n");
		connection->continued = true;
		return;
	}
	sscanf(head, "%7s %127[^ ?]", connection->method, connection->path);
	connection->closes = header(head, end, "\nconnection: close");
	connection->continued = false;
	connection->answering = true;
	body = json_loadb(head + head_length, length, 0, NULL);
	buffer_drop(&connection->in, head_length + length);
	handle(connection, body);
	json_decref(body);
}

static void accept_all(int listener, int port)
{
	for (int i = 0; i < CONNECTIONS_MAX; i++) {
		int fd = connections[i].fd ?: accept4(listener, NULL, NULL, SOCK_NONBLOCK);

		if (fd < 0)
			return;
		if (!connections[i].fd)
			connections[i] = (struct connection){ .fd = fd, .port = port };
	}
}

void http_serve(int wait_ms, void (*handle)(struct connection *connection, const json_t *body))
{
	struct pollfd fds[LISTENERS_MAX + CONNECTIONS_MAX] = { 0 }, *fd = fds;
	struct connection *open[CONNECTIONS_MAX];
	int count = 0, listening = listener_count;

	for (int i = 0; i < listening; i++)
		*fd++ = (struct pollfd){ listeners[i].fd, POLLIN };
	for (struct connection *each = connections; each < connections + CONNECTIONS_MAX; each++) {
		if (each->fd)
			flush(each);
		if (!each->fd)
			continue;
		open[count++] = each;
		*fd++ = (struct pollfd){ each->fd, POLLIN | (each->out.length ? POLLOUT : 0) };
	}
	poll(fds, fd - fds, wait_ms);

	for (int i = 0; i < count; i++) {
		if (fds[listening + i].revents & ~POLLOUT)
			receive(open[i]);
		if (open[i]->in.length && !open[i]->answering)
			take_request(open[i], handle);
	}
	for (int i = 0; i < listening; i++)
		if (fds[i].revents)
			accept_all(listeners[i].fd, listeners[i].port);
}
