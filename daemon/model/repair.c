// SPDX-License-Identifier: GPL-2.0-only
#include "model/repair.h"

const char *step_name(enum step step)
{
	static const char *const names[] = { NULL,	   N_("drain"),	 N_("wait"),
					     N_("survey"), N_("budget"), N_("reset"),
					     N_("check"),  N_("clear"),	 N_("probation"),
					     N_("test") };

	return names[step];
}

const char *need_name(enum need need)
{
	static const char *const names[] = {
		NULL,		N_("reset"),  N_("idle"),	 N_("vendor"),
		N_("operator"), N_("reboot"), N_("power_cycle"), N_("repair")
	};

	return names[need];
}
