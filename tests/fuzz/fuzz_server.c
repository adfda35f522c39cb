// SPDX-License-Identifier: GPL-2.0-only
/* What a server sends, as a stream of tokens and as metrics; and the same bytes as a URL. */
#include "fuzz.h"
#include "server/stream.h"
#include "server_probe/private.h"

#define ASKED 8
#define KEY "secret"

static struct generated read_in_steps(enum server_api api, const char *bytes, size_t size,
				      size_t step)
{
	const struct server server = { .api = api, .key = KEY };
	struct token_stream stream = { &server, ASKED };

	for (size_t at = 0; at < size; at += step)
		token_stream_feed(&stream, bytes + at, MIN(step, size - at));
	token_stream_end(&stream, true);
	return stream.result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct server_address address, again;

	for (enum server_api api = SERVER_OPENAI; api <= SERVER_MINDIE; api++) {
		struct generated whole = read_in_steps(api, (const char *)data, size, size);
		struct generated split = read_in_steps(api, (const char *)data, size, 3);

		MUST(whole.tokens >= 0 && whole.tokens <= ASKED && !strstr(whole.error, KEY));
		MUST(whole.end == split.end && whole.tokens == split.tokens);
		MUST(str_equal(message_clean(whole.error), split.error));
	}
	if (!text)
		return 0;
	MUST(server_count_work(text) >= COUNT_UNKNOWN);
	if (!server_address_parse(text, &address)) {
		MUST(!server_address_parse(address.origin, &again) || strlen(text) > 190);
		MUST(!strpbrk(address.root, "@?#\\ "));
	}
	free(text);
	return 0;
}
