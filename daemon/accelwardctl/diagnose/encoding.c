// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/diagnose/diagnose.h"

#define BOM "\xef\xbb\xbf"
#define TAR_MAGIC_AT 257
/* One byte in nine of random data is a control character. */
#define CONTROLS_PER_CENT_MAX 4

static char converted[PARSER_LINE_MAX];

static bool is_open(iconv_t converter)
{
	return (intptr_t)converter != -1;
}

static bool holds(const char *head, size_t length, size_t at, const char *magic, size_t size)
{
	return length >= at + size && memcmp(head + at, magic, size) == 0;
}

#define HOLDS(at, magic) holds(head, length, at, magic, sizeof(magic) - 1)

/* With no byte order mark, the zero half of ASCII characters shows the encoding. */
static const char *wide_encoding(const char *head, size_t length)
{
	size_t halves[2] = { 0, 0 };

	if (HOLDS(0, "\xff\xfe\0\0"))
		return "UTF-32LE";
	if (HOLDS(0, "\0\0\xfe\xff"))
		return "UTF-32BE";
	for (size_t i = 0; i + 1 < length; i += 2)
		if (!head[i] != !head[i + 1] && (head[i] | head[i + 1]) >= '\t')
			halves[!head[i]]++;
	if (HOLDS(0, "\xff\xfe") || (halves[0] > length / 4 && halves[1] <= length / 64))
		return "UTF-16LE";
	if (HOLDS(0, "\xfe\xff") || (halves[1] > length / 4 && halves[0] <= length / 64))
		return "UTF-16BE";
	return NULL;
}

/* A crash leaves runs of zeros in a log, so only the bytes between them are judged. */
static bool is_binary(const char *head, size_t length)
{
	size_t controls = 0, others = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)head[i];

		others += c != 0;
		controls += c && c < '\b';
		controls += c > '\r' && c < ' ' && c != '\033';
	}
	return !others || controls * 100 > others * CONTROLS_PER_CENT_MAX;
}

const char *decoder_open(struct decoder *decoder, const char *head, size_t length)
{
	const char *encoding = wide_encoding(head, length);

	*decoder = (struct decoder){ 0 };
	if (HOLDS(0, "LPKSHHRH"))
		return "is a binary journal: pipe journalctl --file into this command";
	if (HOLDS(0, "PK\3\4") || HOLDS(4, "1AY&SY") || HOLDS(TAR_MAGIC_AT, "ustar"))
		return "is an archive: unpack it, and name the logs in it";
	if (!encoding)
		return is_binary(head, length) ? "is binary data, not a text log" : NULL;
	decoder->converter = iconv_open("UTF-8", encoding);
	if (!is_open(decoder->converter))
		return "is in UTF-16 or UTF-32, which this system's iconv cannot read";
	decoder->unit = str_after(encoding, "UTF-32") ? 4 : 2;
	return NULL;
}

void decoder_close(struct decoder *decoder)
{
	if (decoder->unit)
		iconv_close(decoder->converter);
}

static void feed(struct decoder *decoder, char *text, size_t length, struct parser *parser)
{
	if (!decoder->started && holds(text, length, 0, BOM, strlen(BOM))) {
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
