/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells text from other data, and turns it into what the parser reads. */
#pragma once
#include <iconv.h>

#include "logs/logs.h"

struct decoder {
	size_t unit; /* bytes in a character of UTF-16 or UTF-32, else 0 */
	iconv_t converter;
	bool started;
	bool carriage_ends_line;
};

/* Looks at the file's start. NULL if it is text; else what it is, as words that follow its name. */
const char *decoder_open(struct decoder *decoder, const char *head, size_t length);
void decoder_close(struct decoder *decoder);

/* May change the bytes. Returns how many at the end are part of a character, and must come again.
 */
size_t decoder_feed(struct decoder *decoder, char *bytes, size_t length, struct parser *parser);

/* For struct parser_locale: a line that is not UTF-8 but is GBK. */
size_t recode_gbk(char *text, size_t length, size_t size);
