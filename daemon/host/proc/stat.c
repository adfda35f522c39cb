// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc/proc.h"

#include "base/fields.h"

/* The fields that follow the name. */
enum {
	STAT_STATE = 0,
	STAT_PARENT = 1,
	STAT_GROUP = 2,
	STAT_FLAGS = 6,
	STAT_USER_TIME = 11,
	STAT_START = 19
};

/* A process that is being reaped shows -1. */
static pid_t pid_at(const struct fields *row, int index)
{
	uint64_t pid;

	return fields_number(row, index, INT32_MAX, &pid) ? (pid_t)pid : 0;
}

bool proc_stat_parse(const char *text, struct proc_stat *ret)
{
	/* The name may hold anything, so it ends at the last bracket. */
	const char *name = strchr(text, '('), *rest = strrchr(text, ')');
	struct fields row;

	memset(ret, 0, sizeof(*ret));
	if (!name || !rest || rest < name)
		return false;
	str_copy(ret->name, MIN((size_t)(rest - name), sizeof(ret->name)), name + 1);
	str_clean(ret->name);
	rest++;
	if (!fields_next(&rest, "", &row) ||
	    !fields_number(&row, STAT_FLAGS, UINT64_MAX, &ret->flags) ||
	    !fields_number(&row, STAT_USER_TIME, UINT64_MAX, &ret->user_ticks) ||
	    !fields_number(&row, STAT_START, UINT64_MAX, &ret->start_ticks))
		return false;
	ret->state = row.at[STAT_STATE][0];
	ret->parent = pid_at(&row, STAT_PARENT);
	ret->group = pid_at(&row, STAT_GROUP);
	return true;
}
