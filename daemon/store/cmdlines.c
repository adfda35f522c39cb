// SPDX-License-Identifier: GPL-2.0-only
#include "store/cmdlines.h"

static struct strbuf format_pid(json_int_t pid)
{
	struct strbuf word = { "" };

	STR_ADD(word.text, "%lld", (long long)pid);
	return word;
}

void cmdlines_add(json_t *commands, pid_t pid, const struct identity *identity)
{
	char command[sizeof(identity->command)];

	STR_SET(command, identity->command);
	if (command[0])
		json_object_set_new(commands, format_pid(pid).text,
				    json_string(str_clean(command)));
}

void cmdlines_merge(json_t *holders, const json_t *commands)
{
	json_t *holder;
	size_t i;

	json_array_foreach(holders, i, holder) {
		json_int_t pid = json_integer_value(json_object_get(holder, "pid"));
		json_t *command = json_object_get(commands, format_pid(pid).text);

		if (json_is_string(command))
			json_object_set(holder, "command", command);
	}
}
