// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/str.h"

#define TEXT_MAX 4096
#define PROSE_COLUMNS_MAX 100 /* longer lines are hard to read */
#define PROSE_COLUMNS_MIN 20

static struct terminal current;

void terminal_detect(void)
{
	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
	struct winsize size = { 0 };

	terminal_forget();
	current.unicode = setlocale(LC_CTYPE, "") && str_equal(nl_langinfo(CODESET), "UTF-8");
	/* Names are UTF-8 whatever the locale, and wcwidth() needs one that knows it. */
	if (!current.unicode && !setlocale(LC_CTYPE, "C.UTF-8"))
		(void)setlocale(LC_CTYPE, "en_US.UTF-8");
	if (!isatty(STDOUT_FILENO))
		return;
	current.colour = !(no_colour && *no_colour) && type && !str_equal(type, "dumb");
	/* A serial console has no size. */
	(void)ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	current.columns = size.ws_col ? size.ws_col : 80;
	current.rows = size.ws_row ? size.ws_row : 24;
}

void terminal_forget(void)
{
	current = (struct terminal){ 0 };
}

const struct terminal *terminal(void)
{
	return &current;
}

/* The width of the first character, and its bytes. */
static int character_width(const char *text, size_t *ret_length)
{
	mbstate_t state = { 0 };
	wchar_t character;
	size_t length = mbrtowc(&character, text, strnlen(text, MB_CUR_MAX), &state);
	int width;

	if (length == 0 || length > MB_CUR_MAX) {
		*ret_length = 1;
		return 1;
	}
	*ret_length = length;
	width = wcwidth(character);
	return width < 0 ? 1 : width;
}

int text_width(const char *text)
{
	int width = 0;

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

void paint(FILE *out, enum style style, const char *format, ...)
{
	static const char *const codes[] = { [STYLE_BOLD] = "1",
					     [STYLE_DIM] = "2",
					     [STYLE_GOOD] = "32",
					     [STYLE_WARNING] = "33",
					     [STYLE_BAD] = "1;31" };
	char text[TEXT_MAX];

	FORMAT_ARGUMENTS(text, format);
	if (current.colour && style != STYLE_PLAIN && *text)
		(void)fprintf(out, "\033[%sm%s\033[m", codes[style], str_clean(text));
	else
		(void)fputs(str_clean(text), out);
}

void heading_print(FILE *out, const char *title)
{
	(void)fputc('\n', out);
	paragraph_continue(out, 0, STYLE_BOLD, title);
}

/* Bytes up to the last space that fits. A word that is too long stays whole, to be copied. */
static size_t line_length(const char *text, int columns)
{
	size_t length = text_fit(text, columns);

	if (!text[length])
		return length;
	while (length > 0 && text[length] != ' ')
		length--;
	return length > 0 ? length : strcspn(text, " ");
}

void paragraph_continue(FILE *out, int column, enum style style, const char *text)
{
	int room = MAX(MIN(current.columns - column, PROSE_COLUMNS_MAX), PROSE_COLUMNS_MIN);

	for (;;) {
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
	paint(out, STYLE_PLAIN, "%s", lead);
	paragraph_continue(out, text_width(lead), style, str_clean(text));
}
