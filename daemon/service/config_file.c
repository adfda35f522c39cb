// SPDX-License-Identifier: GPL-2.0-only
/* Reads the config from its file. */
#include <errno.h>

#include "base/file.h"
#include "service/service.h"

#define CONFIG_SIZE_MAX (256 * KIB)

int config_load(const char *path, struct config *ret, char *reason, size_t size)
{
	struct path standard = path_of(CONFIG_PATH);
	const char *name = path ?: standard.text;
	AUTO_FREE char *text = malloc(CONFIG_SIZE_MAX + 2);
	ssize_t length = text ? file_read(name, text, CONFIG_SIZE_MAX + 2) : -ENOMEM;
	struct config_error error;

	reason[0] = '\0';
	if (length == -ENOENT && !path)
		length = 0;
	if (length > CONFIG_SIZE_MAX)
		length = -EFBIG;
	if (length < 0) {
		str_append(reason, size, "%s: %s", name, strerror((int)-length));
		return (int)length;
	}
	if (config_parse(text, (size_t)length, ret, &error) < 0) {
		str_append(reason, size, "%s:%d: %s", name, error.line, error.reason);
		return -EINVAL;
	}
	/* The pids of a copied tree are not this host's. */
	if (path_has_root())
		ret->mode = AW_MODE_OBSERVE;
	return 0;
}
