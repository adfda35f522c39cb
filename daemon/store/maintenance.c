// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include <glob.h>

#include "base/clock.h"
#include "base/json.h"

#define MAINTENANCE_FORMAT 1
#define STEM STATE_FOLDER "/maintenance"

int64_t maintenance_left_ms(const struct maintenance *maintenance, int64_t wall_ms)
{
	return MAX(maintenance->until_ms - MAX(wall_ms, maintenance->since_ms), 0);
}

json_t *maintenance_json(const struct maintenance *maintenance)
{
	json_t *object = json_pack("{ssss}", "since", format_rfc3339(maintenance->since_ms).text,
				   "until", format_rfc3339(maintenance->until_ms).text);

	if (maintenance->device != BDF_NONE)
		json_put_text(object, "device", format_bdf(maintenance->device).text);
	if (maintenance->reason[0])
		json_object_set_new(object, "reason", json_string(maintenance->reason));
	return object;
}

int maintenance_of_json(const json_t *object, struct maintenance *ret)
{
	if (rfc3339_parse(json_text(object, "since"), &ret->since_ms) < 0 ||
	    rfc3339_parse(json_text(object, "until"), &ret->until_ms) < 0)
		return -EBADMSG;
	ret->device = bdf_parse(json_text(object, "device"));
	STR_SET(ret->reason, json_text(object, "reason"));
	str_clean(ret->reason);
	return 0;
}

struct path maintenance_path(bdf_t device)
{
	return device == BDF_NONE ? path_of(STEM ".json")
				  : path_of(STEM "-%s.json", format_bdf(device).text);
}

int maintenance_cards(bdf_t ret[CARDS_MAX])
{
	size_t stem = strlen(PATH(STEM "-"));
	glob_t found;
	int count = 0;

	if (glob(PATH(STEM "-*.json"), 0, NULL, &found) != 0)
		return 0;
	for (size_t i = 0; i < found.gl_pathc && count < CARDS_MAX; i++) {
		*strrchr(found.gl_pathv[i], '.') = '\0';
		ret[count] = bdf_parse(found.gl_pathv[i] + stem);
		count += ret[count] != BDF_NONE;
	}
	globfree(&found);
	return count;
}

int maintenance_load(bdf_t device, struct maintenance *ret)
{
	json_int_t format;
	json_t *file;
	int error = json_file_load(maintenance_path(device).text, &file);

	if (error)
		return error;
	format = json_integer_value(json_object_get(file, "format"));
	error = format == MAINTENANCE_FORMAT  ? maintenance_of_json(file, ret)
		: format > MAINTENANCE_FORMAT ? -EPROTO
					      : -EBADMSG;
	json_decref(file);
	ret->device = device;
	return error;
}

int maintenance_save(const struct maintenance *maintenance)
{
	json_t *file = maintenance_json(maintenance);
	int error;

	json_object_set_new(file, "format", json_integer(MAINTENANCE_FORMAT));
	error = file_make_folders(PATH(STATE_FOLDER))
			?: json_file_commit(maintenance_path(maintenance->device).text, file);
	json_decref(file);
	return error;
}

/* Emptied first, and durably, so that a crash cannot bring it back. */
int maintenance_remove(bdf_t device)
{
	if (!file_exists(maintenance_path(device).text))
		return 0;
	(void)maintenance_save(&(struct maintenance){ device });
	return unlink(maintenance_path(device).text) < 0 && errno != ENOENT ? -errno : 0;
}
