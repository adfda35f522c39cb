// SPDX-License-Identifier: GPL-2.0-only
/*
 * Steps over the compact JSON that we write, and leaves all else to jansson. Each step returns the
 * end of its value, or NULL if it cannot vouch for it.
 */
#include "store/history.h"

#include "base/json.h"
#include "base/str.h"

#define DEPTH_MAX 16
#define DIGITS_MAX 18 /* so that it cannot overflow */

static json_t *load(const char *start, const char *end)
{
	return json_loadb(start, (size_t)(end - start), JSON_DECODE_ANY, NULL);
}

static const char *skip_string(const char *start)
{
	AUTO_JSON json_t *checked = NULL;
	const char *at = start + 1;
	bool plain = true;

	for (; *at != '"'; at += *at == '\\' && at[1] ? 2 : 1) {
		if ((unsigned char)*at < ' ')
			return NULL;
		plain = plain && *at != '\\' && (unsigned char)*at < 0x80;
	}
	checked = plain ? NULL : load(start, at + 1);
	return plain || checked ? at + 1 : NULL;
}

static const char *skip_digits(const char *start)
{
	const char *at = start;

	while (*at >= '0' && *at <= '9')
		at++;
	return at > start && at - start <= DIGITS_MAX ? at : NULL;
}

static const char *skip_scalar(const char *at)
{
	if (*at == '"')
		return skip_string(at);
	if (*at > '9')
		return str_after(at, "null") ?: str_after(at, "true") ?: str_after(at, "false");
	at += *at == '-';
	at = *at == '0' ? at + 1 : skip_digits(at);
	return at && *at == '.' ? skip_digits(at + 1) : at;
}

/* With its colon. One with an escape could spell a key that is wanted. */
static const char *skip_key(const char *start)
{
	const char *end = *start == '"' ? skip_string(start) : NULL;

	return end && *end == ':' && !memchr(start, '\\', (size_t)(end - start)) ? end + 1 : NULL;
}

static const char *skip_value(const char *at, int depth, const char *keys, json_t *kept)
{
	char close = *at == '{' ? '}' : ']';

	if (*at != '{' && *at != '[')
		return skip_scalar(at);
	if (at[1] == close)
		return at + 2;
	do {
		const char *key = at + 1, *value = close == '}' ? skip_key(key) : key;

		at = value && depth < DEPTH_MAX ? skip_value(value, depth + 1, NULL, NULL) : NULL;
		if (at && keys && memmem(keys, strlen(keys), key, (size_t)(value - key))) {
			AUTO_JSON json_t *name = load(key, value - 1);

			json_object_set_new(kept, json_string_value(name), load(value, at));
		}
	} while (at && *at == ',');
	return at && *at == close ? at + 1 : NULL;
}

json_t *json_skim(const char *line, size_t size, const char *keys)
{
	AUTO_JSON json_t *kept = json_object();
	const char *end = *line == '{' ? skip_value(line, 0, keys, kept) : NULL;

	return end && end + (*end == '\n') == line + size ? json_incref(kept)
							  : json_loadb(line, size, 0, NULL);
}
