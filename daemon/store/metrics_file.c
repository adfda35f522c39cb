// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include <sys/stat.h>

bool metrics_file_is_known(void)
{
	struct stat info;

	return lstat(PATH(METRICS_LINK), &info) == 0;
}

static struct path file_in(const char *folder)
{
	struct path path = { "" };

	if (*folder)
		STR_ADD(path.text, "%s/" METRICS_NAME, folder);
	return path;
}

static struct path linked_file(void)
{
	struct path path = { "" };

	(void)!readlink(PATH(METRICS_LINK), path.text, sizeof(path.text) - 1);
	return path;
}

static int remove_file(const char *path)
{
	if (!str_equal(strrchr(path, '/') ?: "", "/" METRICS_NAME))
		return 0;
	(void)unlink(PATH("%s.new", path));
	return unlink(PATH("%s", path)) == 0 || errno == ENOENT ? 0 : -errno;
}

int metrics_file_remove(const char *folder)
{
	int error = remove_file(linked_file().text);

	(void)unlink(PATH(METRICS_LINK));
	return remove_file(file_in(folder).text) ?: error;
}

int metrics_file_save(const char *folder, const char *text, size_t size)
{
	struct path file = file_in(folder);

	/* A full or read-only state folder is no reason to go without metrics. */
	if (!str_equal(linked_file().text, file.text)) {
		(void)metrics_file_remove("");
		(void)!symlink(file.text, PATH(METRICS_LINK));
	}
	return file_replace(PATH("%s", file.text), text, size, 0644, false);
}
