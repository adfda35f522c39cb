// SPDX-License-Identifier: GPL-2.0-only
#include "store/cmdlines.h"

static struct word pid_word(json_int_t pid)
{
	struct word word = { "" };

	STR_ADD(word.text, "%lld", (long long)pid);
	return word;
}

void commands_add(json_t *commands, pid_t pid, const struct identity *identity)
{
	char command[sizeof(identity->command)];

	STR_SET(command, identity->command);
	if (command[0])
		json_object_set_new(commands, pid_word(pid).text, json_string(str_clean(command)));
}

void commands_merge(json_t *holders, const json_t *commands)
{
	json_t *holder;
	size_t i;

	json_array_foreach(holders, i, holder) {
		json_int_t pid = json_integer_value(json_object_get(holder, "pid"));
		json_t *command = json_object_get(commands, pid_word(pid).text);

		if (json_is_string(command))
			json_object_set(holder, "command", command);
	}
}
