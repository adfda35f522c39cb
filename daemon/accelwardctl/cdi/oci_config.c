// SPDX-License-Identifier: GPL-2.0-only
/*
 * Go writes an unlimited rlimit as 2^64 - 1, which jansson cannot hold. So a long number passes
 * through as a string that starts with a mark.
 */
#include "accelwardctl/cdi/engine_hooks.h"

#define CONFIG_MAX (16 * MIB)
#define MARK "\"\\u0001"
#define DIGITS_MAX 18

/* Of the string that starts there, quotes included. */
static size_t string_length(const char *text)
{
	size_t length = 1;

	while (text[length] && text[length] != '"')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] == '"');
}

static size_t token_length(const char *text)
{
	return *text == '"' ? string_length(text) : strspn(text, "-+.eE0123456789") ?: 1;
}

/* False if one of its own strings has the mark. */
static bool mark_long_numbers(const char *text, FILE *to)
{
	for (size_t length; *text; text += length) {
		length = token_length(text);
		if (str_after(text, MARK))
			return false;
		if (*text != '"' && length > DIGITS_MAX)
			(void)fprintf(to, MARK "%.*s\"", (int)length, text);
		else
			(void)fwrite(text, 1, length, to);
	}
	return true;
}

json_t *oci_config_read(FILE *file)
{
	AUTO_FREE char *text = malloc(CONFIG_MAX + 1);
	AUTO_FREE char *marked = NULL;
	size_t size = text ? fread(text, 1, CONFIG_MAX, file) : 0, marked_size;
	json_t *config;
	bool good;
	FILE *to;

	if (size == 0 || size == CONFIG_MAX || !(to = open_memstream(&marked, &marked_size)))
		return NULL;
	text[size] = '\0';
	good = strlen(text) == size && mark_long_numbers(text, to);
	config = fclose(to) == 0 && good ? json_loads(marked, 0, NULL) : NULL;
	if (json_is_object(config))
		return config;
	json_decref(config);
	return NULL;
}

int oci_config_print(const json_t *config, FILE *file)
{
	AUTO_FREE char *marked = json_dumps(config, JSON_COMPACT | JSON_PRESERVE_ORDER);
	size_t length;

	if (!marked)
		return -ENOMEM;
	for (const char *text = marked; *text; text += length) {
		length = token_length(text);
		if (str_after(text, MARK))
			(void)fwrite(text + strlen(MARK), 1, length - strlen(MARK) - 1, file);
		else
			(void)fwrite(text, 1, length, file);
	}
	return ferror(file) ? -EIO : 0;
}
