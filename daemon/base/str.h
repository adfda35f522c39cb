/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounded strings. Every function terminates its output and cuts what does not fit. */
#pragma once

#include <string.h>

#include "base/message.h"

/* Notepad puts it at the start of a file in UTF-8. */
#define BOM "\xef\xbb\xbf"

void str_copy(char *to, size_t size, const char *from);
#define STR_SET(array, from) str_copy(array, sizeof(array), from)

void str_append(char *to, size_t size, const char *format, ...) PRINTF(3, 4);
#define STR_ADD(array, ...) str_append(array, sizeof(array), __VA_ARGS__)

/* Cuts trailing white space in place, and returns the first other character. */
char *str_trim(char *text);

/* What follows the prefix, or NULL. */
static inline const char *str_after(const char *text, const char *prefix)
{
	for (; *prefix; prefix++, text++)
		if (*text != *prefix)
			return NULL;
	return text;
}

static inline bool str_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* The whole text must be one unsigned number. */
int str_to_u64(const char *text, int base, uint64_t *ret);

/* Whether a list separated by commas holds the word. */
bool str_list_has(const char *list, const char *word);

/* The bytes of the printable UTF-8 character that is there, or 0. */
size_t printable_length(const char *character, uint32_t *ret_code);

/*
 * Makes foreign text safe for JSON, the journal and terminals, in place: invalid UTF-8, control
 * characters and direction overrides become '?', and a tab a space.
 */
char *str_clean(char *text);
/* The same for text of our own making, whose messages must stay. */
char *message_clean(char *text);

/* A short string returned by value. Its text lives to the end of the full expression. */
struct strbuf {
	char text[64];
};

struct strbuf format_bytes(uint64_t bytes);		      /* "17.9 GiB" */
struct strbuf format_bytes_of(uint64_t part, uint64_t whole); /* "17.9 of 21.0 GiB" */
struct strbuf format_duration(int64_t ms);		      /* "40 s", "5 min" */
/* A message of a word that is marked N_() somewhere. Any other word stays as it is. */
struct strbuf format_keyword(const char *keyword);
