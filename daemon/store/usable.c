// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include <sys/stat.h>

#include "output/json.h"

int usable_save(const struct usable_list *list)
{
	AUTO_JSON json_t *file = usable_json(list);

	json_object_del(file, "current");
	if (list->current)
		json_object_set_new(file, "writer", writer_json());
	return json_file_save(PATH(USABLE_PATH), file, 0644);
}

static void find_node_numbers(struct usable_chip *chip)
{
	struct stat info;

	for (int i = 0; i < CHIP_NODES_MAX && chip->nodes[i][0]; i++)
		if (stat(PATH("%s", chip->nodes[i]), &info) == 0 && S_ISCHR(info.st_mode))
			chip->node_numbers[i] = info.st_rdev;
}

int usable_load(struct usable_list *ret)
{
	AUTO_JSON json_t *file = NULL;
	int error = json_file_load(PATH(USABLE_PATH), &file);
	int decoded = usable_of_json(file, ret);

	for (int i = 0; i < ret->count; i++)
		find_node_numbers(&ret->chips[i]);
	ret->current = !decoded && writer_is_at_work(json_object_get(file, "writer"));
	if (!ret->current)
		usable_list_expire(ret);
	return error ?: decoded;
}
