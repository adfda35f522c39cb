// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/terminal.h"

#include <iconv.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>

#include "base/str.h"

#define TEXT_MAX 4096
#define PROSE_COLUMNS_MAX 100 /* longer lines are hard to read */
#define PROSE_COLUMNS_MIN 20

static struct terminal current;

void terminal_detect(void)
{
	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
	const char *dot = strchr(locale_name(), '.'), *codeset;
	struct winsize size = { 0 };

	terminal_forget(language_of_locale(locale_name()));
	/* A locale that is not installed still names its encoding. */
	codeset = setlocale(LC_CTYPE, "") ? nl_langinfo(CODESET) : dot ? dot + 1 : "";
	current.unicode = strncasecmp(codeset, "UTF", 3) == 0;
	current.gbk = strncasecmp(codeset, "GB", 2) == 0;
	if (!isatty(STDOUT_FILENO))
		return;
	current.colour = !(no_colour && *no_colour) && type && !str_equal(type, "dumb");
	/* A serial console has no size. */
	(void)ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	current.columns = size.ws_col ? size.ws_col : 80;
	current.rows = size.ws_row ? size.ws_row : 24;
}

void terminal_forget(enum language language)
{
	current = (struct terminal){ .language = language };
}

void terminal_set(const struct terminal *to)
{
	current = *to;
}

const struct terminal *terminal(void)
{
	return &current;
}

const struct markup *markup_of(const FILE *out)
{
	return current.markup && current.markup->out == out ? current.markup : NULL;
}

static bool is_within(uint32_t code, const uint32_t (*ranges)[2])
{
	for (; (*ranges)[0]; ranges++)
		if (code >= (*ranges)[0] && code <= (*ranges)[1])
			return true;
	return false;
}

/* Of the first character, with its bytes. wcwidth() needs a UTF-8 locale, which few images have. */
static int character_width(const char *text, size_t *ret_length)
{
	static const uint32_t wide[][2] = { { 0x1100, 0x115f },	  { 0x2e80, 0xa4cf },
					    { 0xac00, 0xd7a3 },	  { 0xf900, 0xfaff },
					    { 0xfe30, 0xfe6f },	  { 0xff01, 0xff60 },
					    { 0xffe0, 0xffe6 },	  { 0x1f300, 0x1faff },
					    { 0x20000, 0x3fffd }, { 0 } };
	static const uint32_t combining[][2] = {
		{ 0x300, 0x36f }, { 0x200b, 0x200f }, { 0xfe00, 0xfe0f }, { 0 }
	};
	uint32_t code;

	*ret_length = printable_length(text, &code);
	if (*ret_length == 0) {
		*ret_length = 1;
		return 1;
	}
	/* Such as quotation marks, which are narrow elsewhere. */
	if (current.gbk && code >= 0x80)
		return 2;
	return is_within(code, wide) ? 2 : !is_within(code, combining);
}

static const char *worded(char room[TEXT_MAX], const char *text)
{
	return str_clean(message_word(room, TEXT_MAX, text, current.language));
}

int text_width(const char *text)
{
	char room[TEXT_MAX];
	int width = 0;

	text = worded(room, text);
	for (size_t length; *text; text += length)
		width += character_width(text, &length);
	return width;
}

size_t text_fit(const char *text, int columns)
{
	size_t used = 0;

	for (size_t length; text[used]; used += length) {
		columns -= character_width(text + used, &length);
		if (columns < 0)
			break;
	}
	return used;
}

/* GB18030 has every character, and GBK and GB2312 are parts of it. */
static const char *in_gb18030(const char *text, char *to, size_t size)
{
	iconv_t converter = iconv_open("GB18030", "UTF-8");
	char *from = (char *)text, *end = to;
	size_t length = strlen(text), room = size - 1;

	if ((intptr_t)converter == -1)
		return text;
	(void)iconv(converter, &from, &length, &end, &room);
	iconv_close(converter);
	*end = '\0';
	return to;
}

void paint(FILE *out, enum style style, const char *format, ...)
{
	static const char *const codes[] = { [STYLE_BOLD] = "1",
					     [STYLE_DIM] = "2",
					     [STYLE_GOOD] = "32",
					     [STYLE_WARNING] = "33",
					     [STYLE_BAD] = "1;31" };
	char message[TEXT_MAX], room[TEXT_MAX];
	const char *text;

	FORMAT_ARGUMENTS(message, format);
	text = worded(room, message);
	if (current.gbk)
		text = in_gb18030(text, message, sizeof(message));
	if (current.colour && style != STYLE_PLAIN && *text)
		(void)fprintf(out, "\033[%sm%s\033[m", codes[style], text);
	else
		(void)fputs(text, out);
}

void lines_print(FILE *out, const char *format, ...)
{
	char message[TEXT_MAX], room[2 * TEXT_MAX];

	FORMAT_ARGUMENTS(message, format);
	for (char *rest = message_word(room, sizeof(room), message, current.language); rest;) {
		paint(out, STYLE_PLAIN, "%s", strsep(&rest, "\n"));
		if (rest)
			(void)fputc('\n', out);
	}
}

void heading_print(FILE *out, const char *title)
{
	if (markup_of(out)) {
		markup_of(out)->heading(out, title);
		return;
	}
	(void)fputc('\n', out);
	paragraph_continue(out, 0, STYLE_BOLD, title);
}

static bool is_one_of(const char *character, size_t length, const char *characters)
{
	return memmem(characters, strlen(characters), character, length);
}

/*
 * Bytes up to the last place that fits where a line may end: a space, or beside a wide character,
 * unless that parts it from its punctuation. A word that is too long stays whole, to be copied.
 */
static size_t line_length(const char *text, int columns)
{
	size_t fit = text_fit(text, columns), best = 0, length;
	bool after_wide = false, after_opening = false;

	if (!text[fit])
		return fit;
	for (size_t at = 0; text[at] && (at <= fit || !best); at += length) {
		bool wide = character_width(text + at, &length) == 2;

		if (text[at] == ' ' ||
		    ((wide || after_wide) && !after_opening && at > 0 && text[at - 1] != ' ' &&
		     !is_one_of(text + at, length, "，。；：、？！）》”,.;:)")))
			best = at;
		after_wide = wide;
		after_opening = is_one_of(text + at, length, "（《“(");
	}
	return best ?: strlen(text);
}

void paragraph_continue(FILE *out, int column, enum style style, const char *text)
{
	int room = MAX(MIN(current.columns - column, PROSE_COLUMNS_MAX), PROSE_COLUMNS_MIN);
	char words[TEXT_MAX];

	for (text = worded(words, text);;) {
		size_t length = current.columns ? line_length(text, room) : strlen(text);

		paint(out, style, "%.*s", (int)length, text);
		(void)fputc('\n', out);
		text += length + strspn(text + length, " ");
		if (!*text)
			return;
		(void)fprintf(out, "%*s", column, "");
	}
}

void paragraph_print(FILE *out, const char *lead, enum style style, const char *format, ...)
{
	char text[TEXT_MAX];

	FORMAT_ARGUMENTS(text, format);
	if (markup_of(out)) {
		markup_of(out)->paragraph(out, lead, style, text);
		return;
	}
	paint(out, STYLE_PLAIN, "%s", lead);
	paragraph_continue(out, text_width(lead), style, text);
}
