// SPDX-License-Identifier: GPL-2.0-only
#include "store/boot_state.h"

#include "base/file.h"
#include "base/json.h"
#include "base/str.h"
#include "store/snapshot.h"
#include <errno.h>

#define CARRY_FORMAT 1

struct word carry_boot_id(void)
{
	struct word id = { "" };

	(void)file_read_line(PATH("/proc/sys/kernel/random/boot_id"), id.text, sizeof(id.text));
	str_clean(id.text);
	return id;
}

int carry_save(const char *name, json_t *object)
{
	json_object_set_new(object, "format", json_integer(CARRY_FORMAT));
	json_object_set_new(object, "boot_id", json_string(carry_boot_id().text));
	return json_file_save(PATH(RUN_FOLDER "/%s.json", name), object, 0600);
}

json_t *carry_load(const char *name, int *ret_error)
{
	json_t *object = NULL;
	const char *boot;
	int error = json_file_load(PATH(RUN_FOLDER "/%s.json", name), &object), format = 0;

	*ret_error = error == -ENOENT ? 0 : error;
	if (error)
		return NULL;
	if (json_unpack(object, "{siss}", "format", &format, "boot_id", &boot) < 0 ||
	    format != CARRY_FORMAT)
		*ret_error = format > CARRY_FORMAT ? -EPROTO : -EBADMSG;
	else if (str_equal(boot, carry_boot_id().text))
		return object;
	json_decref(object);
	return NULL;
}
