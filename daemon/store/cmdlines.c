// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include "output/text/field.h"

void cmdlines_add(json_t *commands, pid_t pid, const struct identity *identity)
{
	char command[sizeof(identity->command)];

	STR_SET(command, identity->command);
	if (command[0])
		json_object_set_new(commands, phrase_of("%d", (int)pid).text,
				    json_string(str_clean(command)));
}

void cmdlines_merge(json_t *holders, const json_t *commands)
{
	json_t *holder;
	size_t i;

	json_array_foreach(holders, i, holder) {
		json_t *command = json_object_get(commands, format_field(holder, "pid").text);

		if (json_is_string(command))
			json_object_set(holder, "command", command);
	}
}
