// SPDX-License-Identifier: GPL-2.0-only
#include "mock_server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../asserts.h"
#include "base/str.h"

#define HEARD_MAX MIB

static pid_t pid;
static char *heard;

static const char *read_request(int fd)
{
	char *request = heard + strlen(heard), *end = request;

	for (;;) {
		const char *body = strstr(request, "\r\n\r\n");
		const char *length = strstr(request, "Content-Length:");
		ssize_t got;

		if (body && end - (body + 4) >= (length ? strtol(length + 15, NULL, 10) : 0))
			return request;
		got = read(fd, end, (size_t)(heard + HEARD_MAX - 1 - end));
		if (got <= 0 || *request < 'A') /* the latter is TLS */
			return NULL;
		end += got;
	}
}

static bool send_body(int fd, const char *body)
{
	size_t step = strlen(body) > 4 * KIB ? 4 * KIB : 7;

	for (size_t left = strlen(body), size; (size = MIN(left, step)); left -= size) {
		dprintf(fd, "%zx\r\n", size);
		char chunk[4 * KIB];

		for (size_t i = 0; i < size; i++, body++)
			chunk[i] = (char)(*body == '~' ? '\0' : *body);
		if (write(fd, chunk, size) < 0 || dprintf(fd, "\r\n") < 0)
			return false;
	}
	return true;
}

static void answer(int fd, const struct mock_route *route)
{
	static const struct mock_route missing = { "", 404, "{\"detail\":\"Not Found\"}" };
	const char *request = read_request(fd), *rest;
	char byte;

	if (!request)
		return;
	while (route->request && !((rest = str_after(request, route->request)) && *rest == ' '))
		route++;
	if (!route->request)
		route = &missing;
	if (!route->status)
		return;
	dprintf(fd, "HTTP/1.1 %d X\r\nTransfer-Encoding: chunked\r\n%s\r\n", route->status,
		route->header ? route->header : "");
	while (send_body(fd, route->body) && route->then == MOCK_REPEATS)
		;
	if (route->then == MOCK_ENDS)
		dprintf(fd, "0\r\n\r\n");
	while (route->then == MOCK_HANGS && read(fd, &byte, 1) > 0)
		;
}

const char *mock_start(const struct mock_route *routes)
{
	static char url[32];
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);

	mock_stop(NULL);
	heard = mmap(NULL, HEARD_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)),
			 0);
	assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(listener, 8), 0);
	assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
	pid = fork();
	assert_true(pid >= 0);
	while (pid == 0) {
		(void)prctl(PR_SET_PDEATHSIG, SIGKILL);
		(void)signal(SIGPIPE, SIG_IGN);
		AUTO_CLOSE int fd = accept(listener, NULL, NULL);

		answer(fd, routes);
	}
	(void)snprintf(url, sizeof(url), "127.0.0.1:%d", ntohs(address.sin_port));
	return url;
}

const char *mock_heard(void)
{
	return heard;
}

int mock_stop(UNUSED void **state)
{
	if (pid > 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		munmap(heard, HEARD_MAX);
	}
	pid = 0;
	return 0;
}
