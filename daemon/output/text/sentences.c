// SPDX-License-Identifier: GPL-2.0-only
/* A list of sentences under a heading. */
#include "output/text/text.h"

void sentences_print(FILE *out, const json_t *list, const char *title, bool numbered)
{
	if (json_array_size(list) == 0)
		return;
	heading_print(out, title);
	if (markup_of(out)) {
		markup_of(out)->list(out, list, numbered);
		return;
	}
	for (size_t i = 0; i < json_array_size(list); i++)
		paragraph_print(
			out, (numbered ? phrase_of("  %zu. ", i + 1) : phrase_of("  - ")).text,
			STYLE_PLAIN, "%s", json_string_value(json_array_get(list, i)) ?: "");
}
