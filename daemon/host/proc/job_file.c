// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc/proc.h"

#include <fcntl.h>
#include <sys/stat.h>

#define JSON_BYTES_MAX (4 * MIB)

int identity_open_below(const char *folder, const char *path)
{
	AUTO_CLOSE int at = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char parts[PATH_MAX], again[48] = "";
	struct stat status;
	char *rest = NULL;
	int fd;

	STR_SET(parts, path);
	for (const char *part = strtok_r(parts, "/", &rest); part && at >= 0;
	     part = strtok_r(NULL, "/", &rest)) {
		fd = str_equal(part, "..") ? -1 : openat(at, part, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		close(at);
		at = fd;
	}
	if (at < 0 || fstat(at, &status) < 0 || !S_ISREG(status.st_mode))
		return -ENOENT;
	STR_ADD(again, "/proc/self/fd/%d", at);
	fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

json_t *identity_json_below(const char *folder, const char *path)
{
	AUTO_CLOSE int fd = identity_open_below(folder, path);
	AUTO_FREE char *text = NULL;
	struct stat status;
	ssize_t length;

	if (fd < 0 || fstat(fd, &status) < 0 || status.st_size > JSON_BYTES_MAX)
		return NULL;
	text = malloc((size_t)status.st_size + 1);
	length = text ? read(fd, text, (size_t)status.st_size) : -1;
	/* Runtimes write limits of 2^64 - 1, which is no JSON integer to jansson. */
	return length > 0 ? json_loadb(text, (size_t)length, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
}

const char *identity_json_text(const json_t *json, const char *keys)
{
	char parts[256];
	char *rest = NULL;

	STR_SET(parts, keys);
	for (const char *key = strtok_r(parts, "/", &rest); key; key = strtok_r(NULL, "/", &rest))
		json = str_equal(key, "0") ? json_array_get(json, 0) : json_object_get(json, key);
	return json_is_string(json) ? json_string_value(json) : "";
}
