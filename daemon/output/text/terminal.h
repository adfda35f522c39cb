/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text for people: colour, wrapping and the width of wide characters. Every function here words
 * and cleans the text that it prints. Until terminal_detect(), output is plain English of any
 * width.
 */
#pragma once

#include "base/message.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
};

struct cell;
struct json_t;
struct table;

/* What lays out one stream in the terminal's place, as output/html/ does for a page. */
struct markup {
	FILE *out;
	void (*heading)(FILE *out, const char *title);
	void (*paragraph)(FILE *out, const char *lead, enum style style, const char *text);
	void (*list)(FILE *out, const struct json_t *list, bool numbered);
	/* A column that is left out has a width of 0. */
	void (*table)(FILE *out, const struct table *table, const struct cell *titles,
		      const int *widths);
};

struct terminal {
	bool colour;
	bool unicode;
	enum language language;
	bool gbk;	   /* the locale wants GB2312, GBK or GB18030, and not UTF-8 */
	int columns, rows; /* 0 when the output is not a terminal */
	const struct markup *markup;
};

/* Looks at standard output, the locale, TERM and NO_COLOR. Call it again after a resize. */
void terminal_detect(void);
/* For text that goes to a file. */
void terminal_forget(enum language language);
void terminal_set(const struct terminal *to);
const struct terminal *terminal(void);
/* NULL for a stream of plain text. */
const struct markup *markup_of(const FILE *out);

/* Columns that the text takes. */
int text_width(const char *text);
/* Bytes of the longest start of a worded text that fits so many columns. */
size_t text_fit(const char *text, int columns);

/* Prints with no line break. */
void paint(FILE *out, enum style style, const char *format, ...) PRINTF(3, 4);
/* Text with line breaks of its own, which is not wrapped. */
void lines_print(FILE *out, const char *format, ...) PRINTF(2, 3);
/* An empty line, then the title. */
void heading_print(FILE *out, const char *title);
/* One paragraph. On a terminal it is wrapped, with later lines under the end of the lead. */
void paragraph_print(FILE *out, const char *lead, enum style style, const char *format, ...)
	PRINTF(4, 5);
/* The same, on a line where so many columns are already taken. */
void paragraph_continue(FILE *out, int column, enum style style, const char *text);
