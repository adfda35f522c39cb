// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/diagnose/diagnose.h"

static char converted[PARSER_LINE_MAX];

static bool is_open(iconv_t converter)
{
	return (intptr_t)converter != -1;
}

/* iconv reads a byte order mark itself. With none, the zero half of ASCII shows UTF-16. */
static const char *wide_encoding(const char *head, size_t length)
{
	size_t halves[2] = { 0, 0 };

	if (STARTS_WITH(head, length, 0, "\xff\xfe\0\0") ||
	    STARTS_WITH(head, length, 0, "\0\0\xfe\xff"))
		return "UTF-32";
	if (STARTS_WITH(head, length, 0, "\xff\xfe") || STARTS_WITH(head, length, 0, "\xfe\xff"))
		return "UTF-16";
	for (size_t i = 0; i + 1 < length; i += 2)
		if (!head[i] != !head[i + 1] && (head[i] | head[i + 1]) >= '\t')
			halves[!head[i]]++;
	if (MAX(halves[0], halves[1]) <= length / 4 || MIN(halves[0], halves[1]) > length / 64)
		return NULL;
	return halves[0] > halves[1] ? "UTF-16LE" : "UTF-16BE";
}

int decoder_open(struct decoder *decoder, const char *head, size_t length)
{
	const char *encoding = wide_encoding(head, length);

	*decoder = (struct decoder){ 0 };
	if (!encoding)
		return 0;
	decoder->converter = iconv_open("UTF-8", encoding);
	if (!is_open(decoder->converter))
		return -EILSEQ;
	decoder->unit = str_equal(encoding, "UTF-32") ? 4 : 2;
	return 0;
}

void decoder_close(struct decoder *decoder)
{
	if (decoder->unit)
		iconv_close(decoder->converter);
}

static void feed(struct decoder *decoder, char *text, size_t length, struct parser *parser)
{
	if (!decoder->started && STARTS_WITH(text, length, 0, BOM)) {
		text += strlen(BOM);
		length -= strlen(BOM);
	}
	if (!decoder->started)
		decoder->carriage_ends_line =
			!memchr(text, '\n', length) && memchr(text, '\r', length);
	decoder->started = true;
	/* A progress bar at the start of a log looks the same, until the first line ends. */
	if (decoder->carriage_ends_line && memchr(text, '\n', length))
		decoder->carriage_ends_line = false;
	for (size_t i = 0; decoder->carriage_ends_line && i < length; i++)
		if (text[i] == '\r')
			text[i] = '\n';
	parser_feed(parser, text, length);
}

size_t decoder_feed(struct decoder *decoder, char *bytes, size_t length, struct parser *parser)
{
	static char text[64 * KIB];

	if (!decoder->unit) {
		feed(decoder, bytes, length, parser);
		return 0;
	}
	while (length >= decoder->unit) {
		char *to = text;
		size_t room = sizeof(text);
		int error = iconv(decoder->converter, &bytes, &length, &to, &room) == SIZE_MAX
				    ? errno
				    : 0;

		feed(decoder, text, (size_t)(to - text), parser);
		if (error == EINVAL)
			break;
		if (error == EILSEQ) {
			bytes += decoder->unit;
			length -= decoder->unit;
		}
	}
	return length;
}

/* Returns the new length, or 0 if the text is not in the converter's encoding. */
static size_t convert(iconv_t converter, char *text, size_t length, size_t size)
{
	size_t room = MIN(size, sizeof(converted));
	char *to = converted;

	if (!is_open(converter) || iconv(converter, &text, &length, &to, &room) == SIZE_MAX)
		return 0;
	return (size_t)(to - converted);
}

size_t recode_gbk(char *text, size_t length, size_t size)
{
	static iconv_t from_utf8, from_gbk;
	size_t new_length;

	if (!from_utf8) {
		from_utf8 = iconv_open("UTF-8", "UTF-8");
		from_gbk = iconv_open("UTF-8", "GB18030");
	}
	if (convert(from_utf8, text, length, size))
		return length;
	new_length = convert(from_gbk, text, length, size);
	memcpy(text, converted, new_length);
	return new_length ? new_length : length;
}
