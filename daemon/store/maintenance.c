// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include "base/clock.h"
#include "base/json.h"

#define MAINTENANCE_FORMAT 1

int64_t maintenance_left_ms(const struct maintenance *maintenance, int64_t wall_ms)
{
	return MAX(maintenance->until_ms - MAX(wall_ms, maintenance->since_ms), 0);
}

json_t *maintenance_json(const struct maintenance *maintenance)
{
	json_t *object = json_pack("{ssss}", "since", format_rfc3339(maintenance->since_ms).text,
				   "until", format_rfc3339(maintenance->until_ms).text);

	if (maintenance->reason[0])
		json_object_set_new(object, "reason", json_string(maintenance->reason));
	return object;
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

int maintenance_of_json(const json_t *object, struct maintenance *ret)
{
	if (rfc3339_parse(text_of(object, "since"), &ret->since_ms) < 0 ||
	    rfc3339_parse(text_of(object, "until"), &ret->until_ms) < 0)
		return -EBADMSG;
	STR_SET(ret->reason, text_of(object, "reason"));
	str_clean(ret->reason);
	return 0;
}

int maintenance_load(struct maintenance *ret)
{
	json_int_t format;
	json_t *file;
	int error = json_file_load(PATH(MAINTENANCE_PATH), &file);

	if (error)
		return error;
	format = json_integer_value(json_object_get(file, "format"));
	error = format == MAINTENANCE_FORMAT  ? maintenance_of_json(file, ret)
		: format > MAINTENANCE_FORMAT ? -EPROTO
					      : -EBADMSG;
	json_decref(file);
	return error;
}

int maintenance_save(const struct maintenance *maintenance)
{
	json_t *file = maintenance_json(maintenance);
	int error;

	json_object_set_new(file, "format", json_integer(MAINTENANCE_FORMAT));
	error = file_make_folders(PATH(STATE_FOLDER))
			?: json_file_commit(PATH(MAINTENANCE_PATH), file);
	json_decref(file);
	return error;
}

/* Emptied first, and durably, so that a crash cannot bring it back. */
int maintenance_remove(void)
{
	if (!file_exists(PATH(MAINTENANCE_PATH)))
		return 0;
	(void)maintenance_save(&(struct maintenance){ 0 });
	return unlink(PATH(MAINTENANCE_PATH)) < 0 && errno != ENOENT ? -errno : 0;
}
