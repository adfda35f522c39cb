// SPDX-License-Identifier: GPL-2.0-only
#include "server/address.h"

#include <arpa/inet.h>
#include <strings.h>

#include "base/str.h"

#define URL_LENGTH_MAX 199
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

static bool cut_ending(char *text, const char *ending)
{
	size_t length = strlen(text), cut = strlen(ending);

	if (length < cut || !str_equal(text + length - cut, ending))
		return false;
	text[length - cut] = '\0';
	return true;
}

/* Each of these returns what follows its part, or NULL. */
static const char *take_scheme(const char *url, struct server_address *address)
{
	address->https = strncasecmp(url, "https://", strlen("https://")) == 0;
	if (address->https || strncasecmp(url, "http://", strlen("http://")) == 0)
		return strstr(url, "://") + strlen("://");
	return strstr(url, "://") ? NULL : url;
}

static const char *take_host(const char *text, struct server_address *address)
{
	bool bracketed = *text == '[';
	size_t length = strspn(text + bracketed, bracketed ? PLAIN ":" : PLAIN);
	struct in6_addr ignored;

	str_copy(address->host, length + 1, text + bracketed);
	if (!bracketed)
		return length ? text + length : NULL;
	if (text[length + 1] != ']' || inet_pton(AF_INET6, address->host, &ignored) != 1)
		return NULL;
	return text + length + 2;
}

static const char *take_port(const char *text, struct server_address *address)
{
	size_t digits;

	address->port = address->https ? 443 : 80;
	if (*text != ':')
		return text;
	digits = strspn(++text, "0123456789");
	if (digits == 0 || digits > 5)
		return NULL;
	address->port = (int)strtol(text, NULL, 10);
	return address->port > 0 && address->port <= UINT16_MAX ? text + digits : NULL;
}

static void split_path(struct server_address *address)
{
	char path[sizeof(address->path)];

	while (cut_ending(address->path, "/"))
		;
	STR_SET(path, address->path);
	if (cut_ending(path, "/generate") || cut_ending(path, "/generate_stream"))
		address->api = SERVER_MINDIE;
	else if (cut_ending(path, "/chat/completions"))
		address->api = SERVER_OPENAI_CHAT;
	else if (!cut_ending(path, "/completions"))
		(void)cut_ending(path, "/models");
	if (cut_ending(path, "/v1-openai"))
		address->version = "/v1-openai";
	else
		(void)cut_ending(path, "/v1");
	STR_ADD(address->root, "%s%s", address->origin, path);
}

const char *server_address_parse(const char *url, struct server_address *ret)
{
	const char *host, *rest;

	*ret = (struct server_address){ .version = "/v1" };
	if (strnlen(url, URL_LENGTH_MAX + 1) > URL_LENGTH_MAX)
		return _("the URL is longer than 199 bytes");
	if (strpbrk(url, "@?#"))
		return _("the URL may not have a user, a password or a query");
	host = take_scheme(url, ret);
	if (!host)
		return _("the URL must start with http:// or https://");
	rest = take_host(host, ret);
	rest = rest ? take_port(rest, ret) : NULL;
	if (!rest || (*rest && *rest != '/') || rest[strspn(rest, PLAIN "/~%+:")])
		return _("that is not a URL such as http://127.0.0.1:8000");
	STR_ADD(ret->origin, "%s://%.*s", ret->https ? "https" : "http", (int)(rest - host), host);
	STR_SET(ret->path, rest);
	split_path(ret);
	return NULL;
}
