// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include "base/json.h"

#define BOOT_STATE_FORMAT 1

struct strbuf boot_id(void)
{
	static struct strbuf id;

	if (id.text[0] && !path_has_root())
		return id;
	(void)file_read_line(PATH("/proc/sys/kernel/random/boot_id"), id.text, sizeof(id.text));
	str_clean(id.text);
	return id;
}

int boot_state_save(const char *name, json_t *object)
{
	json_object_set_new(object, "format", json_integer(BOOT_STATE_FORMAT));
	json_object_set_new(object, "boot_id", json_string(boot_id().text));
	return json_file_save(PATH(RUN_FOLDER "/%s.json", name), object, 0600);
}

json_t *boot_state_load(const char *name, int *ret_error)
{
	json_t *object = NULL;
	const char *boot;
	int error = json_file_load(PATH(RUN_FOLDER "/%s.json", name), &object), format = 0;

	*ret_error = error == -ENOENT ? 0 : error;
	if (error)
		return NULL;
	if (json_unpack(object, "{siss}", "format", &format, "boot_id", &boot) < 0 ||
	    format != BOOT_STATE_FORMAT)
		*ret_error = format > BOOT_STATE_FORMAT ? -EPROTO : -EBADMSG;
	else if (str_equal(boot, boot_id().text))
		return object;
	json_decref(object);
	return NULL;
}
