// SPDX-License-Identifier: GPL-2.0-only
#include "model/usable.h"

#include "base/str.h"

static const char *const usable_names[] = {
	[USABLE_UNKNOWN] = "unknown",
	[USABLE_YES] = "yes",
	[USABLE_NO] = "no",
};

static const char *const outage_names[] = {
	[OUTAGE_NONE] = "",	  [OUTAGE_FAILED] = "failed",
	[OUTAGE_LOST] = "lost",	  [OUTAGE_MISSING] = "missing",
	[OUTAGE_GONE] = "gone",	  [OUTAGE_FENCED] = "fenced",
	[OUTAGE_RESET] = "reset", [OUTAGE_MAINTENANCE] = "maintenance",
	[OUTAGE_TEST] = "test",
};

const char *usable_name(enum usable usable)
{
	return usable_names[usable];
}

enum usable usable_of_name(const char *name)
{
	for (enum usable each = 0; each < ARRAY_SIZE(usable_names); each++)
		if (str_equal(name, usable_names[each]))
			return each;
	return USABLE_UNKNOWN;
}

const char *outage_name(enum outage outage)
{
	return outage_names[outage];
}

enum outage outage_of_name(const char *name)
{
	for (enum outage each = 0; each < ARRAY_SIZE(outage_names); each++)
		if (str_equal(name, outage_names[each]))
			return each;
	return OUTAGE_NONE;
}

void usable_list_expire(struct usable_list *list)
{
	list->current = false;
	for (struct usable_chip *chip = list->chips; chip < list->chips + list->count; chip++) {
		chip->usable = USABLE_UNKNOWN;
		chip->outage = OUTAGE_NONE;
		chip->reason[0] = '\0';
		chip->incident = 0;
		chip->returning = chip->degraded = false;
		chip->job_count = 0;
	}
}
