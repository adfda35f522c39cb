/* SPDX-License-Identifier: GPL-2.0-only */
/* How the files of this folder write to the page that has been begun. */
#pragma once

#include "base/str.h"
#include "output/html/html.h"

/* Tags, numbers and names of classes. Never a text. */
void html_tags(const char *format, ...) PRINTF(1, 2);
/* The only way in for a text. */
void html_text(const char *text);
/* A text in an element. A class may be "". */
void html_element(const char *tag, const char *class, const char *text);
/* Before each block: puts in what has been printed to the stream as plain lines. */
void html_catch_up(FILE *out);
void html_out_of_memory(void);

/* style.c */
extern const char html_style_sheet[];
const char *html_class(enum style style);
