// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as the JSON of a bundle, with its layouts of messages; and as a marked text. */
#include "accelwardctl/diagnose/diagnose.h"
#include "fuzz.h"
#include "output/html/stored.h"
#include "output/text/terminal.h"
#include "output/text/text.h"
#include "recorder/postmortem/postmortem.h"
#include "store/store.h"

/* The room is allocated, so that a byte too many is seen. */
static void word(const char *text, size_t size)
{
	AUTO_FREE char *room = malloc(size), *english = strdup(text);

	MUST(room && english);
	MUST(!has_messages(message_word(room, size, text, LANGUAGE_ZH_CN)));
	MUST(str_after(message_english(english), message_word(room, size, text, LANGUAGE_EN)));
}

static void check_event(UNUSED void *data, const struct event *event)
{
	MUST(event->count > 0 && !has_messages(event->text));
}

static void check_page(FILE *page)
{
	AUTO_FREE char *html = page ? html_end(page) : NULL;

	MUST(html && !has_messages(html) && !strchr(html, '\033') && !strstr(html, "<script"));
}

static void show(const json_t *stored, enum language language)
{
	AUTO_FREE char *worded = json_dump_worded(stored, 0, language), *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	MUST(out && worded);
	terminal_forget(language);
	incident_print(out, stored);
	postmortem_print(out, stored);
	MUST(fclose(out) == 0);
	MUST(!has_messages(text) && !strchr(text, '\033'));
	check_page(incident_page(stored));
	check_page(postmortem_page(stored));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_JSON json_t *stored =
		json_restore_messages(json_loadb((const char *)data, size, 0, NULL));
	char *text = strndup((const char *)data, size);

	MUST(text);
	word(text, 4 * size + 1);
	word(text, size % 64 + 1);
	free(text);
	if (!json_is_object(stored))
		return 0;
	show(stored, size % 2 ? LANGUAGE_ZH_CN : LANGUAGE_EN);
	incident_free(incident_outline_of_json(stored));
	stored_events(stored, STORED_INCIDENT, check_event, NULL);
	stored_events(stored, STORED_STATUS, check_event, NULL);
	text = json_dump_stored(stored, JSON_STORED);
	MUST(text);
	free(text);
	return 0;
}
