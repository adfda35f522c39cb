// SPDX-License-Identifier: GPL-2.0-only
#include "model/repair.h"

const char *step_name(enum step step)
{
	static const char *const names[] = { NULL,    "drain", "wait",	"survey",   "budget",
					     "reset", "check", "clear", "probation" };

	return names[step];
}

const char *need_name(enum need need)
{
	static const char *const names[] = { NULL,	 "reset",  "idle",	  "vendor",
					     "operator", "reboot", "power_cycle", "repair" };

	return names[need];
}
