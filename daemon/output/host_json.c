// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"

#include <sys/utsname.h>

#include "base/file.h"

static void put_file(json_t *object, const char *key, const char *path)
{
	char text[128];

	if (file_read_line(path, text, sizeof(text)) >= 0)
		json_put_text(object, key, text);
}

json_t *host_json(void)
{
	static json_t *lasting;
	json_t *object = json_object();
	struct utsname names;

	if (!lasting) {
		lasting = json_object();
		put_file(lasting, "boot_id", PATH("/proc/sys/kernel/random/boot_id"));
		put_file(lasting, "product", PATH("/sys/class/dmi/id/product_name"));
		put_file(lasting, "bios", PATH("/sys/class/dmi/id/bios_version"));
		json_put_text(lasting, "accelward", ACCELWARD_VERSION);
	}
	if (uname(&names) == 0) {
		json_put_text(object, "name", names.nodename);
		json_put_text(object, "kernel", names.release);
		json_put_text(object, "machine", names.machine);
	}
	json_object_update(object, lasting);
	return object;
}
