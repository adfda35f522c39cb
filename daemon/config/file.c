// SPDX-License-Identifier: GPL-2.0-only
#include "config/config.h"

#include "base/macro.h"
#include "base/str.h"

#define CONFIG_SIZE_MAX (256 * KIB)

int config_file_load(const char *path, struct config *ret, struct config_file *file)
{
	ssize_t length = -ENOMEM;

	*file = (struct config_file){ malloc(CONFIG_SIZE_MAX + 2) };
	STR_SET(file->place.text, path ?: PATH(CONFIG_PATH));
	if (file->text)
		length = file_read(file->place.text, file->text, CONFIG_SIZE_MAX + 2);
	if (length == -ENOENT && !path)
		length = 0;
	if (length > CONFIG_SIZE_MAX)
		length = -EFBIG;
	if (length < 0) {
		STR_SET(file->error.reason, strerror((int)-length));
		return (int)length;
	}
	if (config_parse(file->text, (size_t)length, ret, &file->error) == 0)
		return 0;
	STR_ADD(file->place.text, ":%d", file->error.line);
	return -EINVAL;
}

bool config_file_fall_back(const struct config_file *file, struct config *ret)
{
	struct config_file good;
	bool found = config_file_load(PATH(LAST_GOOD_PATH), ret, &good) == 0;

	free(good.text);
	if (!found) {
		config_defaults(ret);
		config_salvage(file->text ?: "", false, ret);
		ret->mode = AW_MODE_OBSERVE;
	}
	config_salvage(file->text ?: "", true, ret);
	return found;
}

int config_file_in_force(const char *path, struct config *ret)
{
	struct config_file file;
	int error = config_file_load(path, ret, &file);

	if (error)
		config_file_fall_back(&file, ret);
	free(file.text);
	return error;
}

int config_file_keep_good(const char *text)
{
	AUTO_FREE char *kept = malloc(CONFIG_SIZE_MAX + 2);

	if (kept && file_read(PATH(LAST_GOOD_PATH), kept, CONFIG_SIZE_MAX + 2) >= 0 &&
	    str_equal(kept, text))
		return 0;
	return file_make_folders(PATH(STATE_FOLDER))
		       ?: file_replace(PATH(LAST_GOOD_PATH), text, strlen(text), 0600, true);
}
