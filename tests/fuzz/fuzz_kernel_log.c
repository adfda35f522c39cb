// SPDX-License-Identifier: GPL-2.0-only
/* Each line of the input as a /dev/kmsg record: the kernel's, user space's, and raw. */
#include "fuzz.h"
#include "logs/logs.h"

#define RECORD_MAX 1024

static void check_event(void *data, const struct event *event)
{
	const bool *is_kernel = data;
	struct event clean = *event;

	MUST(*is_kernel && event->count > 0 && event->signature[0] && event->pid >= 0);
	MUST(event_sanitise(&clean) && str_equal(clean.text, event->text));
}

static void feed_lines(struct parser *parser, const char *header, const char *text, size_t size)
{
	for (const char *end = text + size, *stop; text < end; text = stop + 1) {
		const char *stamp;
		char record[RECORD_MAX];
		int length;

		stop = memchr(text, '\n', (size_t)(end - text)) ?: end;
		/* The seeds are saved logs, whose lines start with an uptime. */
		stamp = *text == '[' && *header ? memchr(text, ']', (size_t)(stop - text)) : NULL;
		text = stamp ? stamp + 1 : text;
		length = snprintf(record, sizeof(record), "%s%.*s\n DEVICE=+pci:0000:03:00.0\n",
				  header, (int)(stop - text), text);
		parser_feed(parser, record, MIN((size_t)length, sizeof(record) - 1));
	}
	parser_flush(parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool is_kernel = true;
	struct parser *parser = parser_new(ORIGIN_KERNEL_LOG, check_event, &is_kernel);
	char *text = calloc(1, size + 1);

	MUST(parser && text);
	memcpy(text, data, size);
	feed_lines(parser, "3,1,1000,-;", text, size);
	feed_lines(parser, "", text, size);
	parser_feed(parser, data, size);
	parser_flush(parser);
	is_kernel = false;
	feed_lines(parser, "11,1,1000,-;", text, size);
	parser_free(parser);
	free(text);
	return 0;
}
