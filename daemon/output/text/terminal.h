/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text for people: colour, wrapping and the width of wide characters. Every function here cleans
 * the text that it prints. Until terminal_detect(), output is plain ASCII of any width.
 */
#pragma once
#include <stdarg.h>

#include "base/macro.h"

/* In a function like printf(): formats its own arguments into an array. */
#define FORMAT_ARGUMENTS(array, format)                                   \
	do {                                                              \
		va_list arguments;                                        \
		va_start(arguments, format);                              \
		(void)vsnprintf(array, sizeof(array), format, arguments); \
		va_end(arguments);                                        \
	} while (0)

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
};

struct terminal {
	bool colour;
	bool unicode;
	int columns, rows; /* 0 when the output is not a terminal */
};

/* Looks at standard output, the locale, TERM and NO_COLOR. Call it again after a resize. */
void terminal_detect(void);
/* For text that goes to a file. */
void terminal_forget(void);
const struct terminal *terminal(void);

/* Columns that the text takes. */
int text_width(const char *text);
/* Bytes of the longest start of the text that fits so many columns. */
size_t text_fit(const char *text, int columns);

/* Prints with no line break. */
void paint(FILE *out, enum style style, const char *format, ...) PRINTF(3, 4);
/* An empty line, then the title. */
void heading_print(FILE *out, const char *title);
/* One paragraph. On a terminal it is wrapped, with later lines under the end of the lead. */
void paragraph_print(FILE *out, const char *lead, enum style style, const char *format, ...)
	PRINTF(4, 5);
/* The same, on a line where so many columns are already taken. */
void paragraph_continue(FILE *out, int column, enum style style, const char *text);
