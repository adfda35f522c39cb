// SPDX-License-Identifier: GPL-2.0-only
/* What must not leave the host in a bundle. */
#include "ctl/bundle/bundle.h"
#include "report/text_field.h"

static void drop_sentences_with(json_t *incident, const char *text)
{
	static const char *const lists[] = { "evidence", "ruled_out", "suspected" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		json_t *list = json_object_get(incident, lists[i]);

		for (size_t j = json_array_size(list); j-- > 0;)
			if (strstr(json_string_value(json_array_get(list, j)) ?: "", text))
				json_array_remove(list, j);
	}
}

/* A line that a job printed can hold a prompt. What was decoded from it stays. */
static void drop_job_text(json_t *incident)
{
	json_t *event;
	size_t i;

	json_array_foreach(json_object_get(incident, "events"), i, event) {
		if (!field_is(event, "origin", "job_output") || !*json_text(event, "text"))
			continue;
		drop_sentences_with(incident, json_text(event, "text"));
		json_object_del(event, "text");
	}
}

static void drop_commands(const json_t *object, const char *key)
{
	json_t *process;
	size_t i;

	json_array_foreach(json_object_get(object, key), i, process)
		json_object_del(process, "command");
}

void bundle_drop_secrets(const json_t *incidents, const json_t *status)
{
	json_t *item;
	size_t i;

	json_array_foreach(incidents, i, item) {
		drop_commands(item, "holders");
		drop_job_text(item);
	}
	json_array_foreach(json_object_get(status, "cards"), i, item)
		drop_commands(item, "holders");
	drop_commands(status, "processes");
}
