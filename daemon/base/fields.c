// SPDX-License-Identifier: GPL-2.0-only
#include "base/fields.h"

bool fields_next(const char **text, const char *separators, struct fields *ret)
{
	char blanks[16] = " \t\r";

	STR_ADD(blanks, "%s", separators);
	for (ret->count = 0; ret->count == 0 && **text;) {
		size_t length = strcspn(*text, "\n");
		char *rest = NULL;

		str_copy(ret->line, MIN(length + 1, sizeof(ret->line)), *text);
		*text += length + ((*text)[length] != '\0');
		for (const char *field = strtok_r(ret->line, blanks, &rest);
		     field && ret->count < FIELDS_MAX; field = strtok_r(NULL, blanks, &rest))
			ret->at[ret->count++] = field;
	}
	return ret->count > 0;
}

int fields_find(const struct fields *fields, const char *word)
{
	for (int i = 0; i < fields->count; i++)
		if (str_equal(fields->at[i], word))
			return i;
	return -1;
}

bool fields_number(const struct fields *fields, int index, uint64_t max, uint64_t *ret)
{
	return index >= 0 && index < fields->count && str_to_u64(fields->at[index], 10, ret) == 0 &&
	       *ret <= max;
}
