// SPDX-License-Identifier: GPL-2.0-only
#include "server/server.h"

#include "base/file.h"
#include "base/str.h"

const char *server_key_read(const char *path, struct server *server)
{
	char text[4 * KIB];
	ssize_t size = file_read(path, text, sizeof(text));
	const char *key;

	if (size < 0)
		return _("its key file cannot be read");
	if (strlen(text) < (size_t)size)
		return _("its key file is not in UTF-8; save it as that");
	key = str_trim(text + (str_after(text, BOM) ? strlen(BOM) : 0));
	if (!*key || strlen(key) >= sizeof(server->key))
		return _("its key file must hold the key alone, of at most 511 bytes");
	STR_SET(server->key, key);
	return NULL;
}
