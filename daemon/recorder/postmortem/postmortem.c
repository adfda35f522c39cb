// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/postmortem.h"

const char *ending_name(enum ending ending)
{
	static const char *const names[ENDING_COUNT] = {
		"clean", "daemon_crash",  "watchdog_reset",
		"panic", "power_loss",	  "unexplained",
		"open",	 "forced_reboot", "unconfirmed_shutdown"
	};

	return names[ending];
}

bool ending_is_unclean(enum ending ending)
{
	return ending_has_factors(ending) && ending != ENDING_OPEN;
}

bool ending_has_factors(enum ending ending)
{
	return ending >= ENDING_WATCHDOG && ending <= ENDING_OPEN;
}

const char *factor_name(enum factor factor)
{
	static const char *const names[FACTOR_COUNT] = { "device_memory", "host_memory", "heat",
							 "power", "link" };

	return names[factor];
}

const char *factor_title(enum factor factor)
{
	static const char *const titles[FACTOR_COUNT] = { _("Device memory"), _("Host memory"),
							  _("Heat"), _("Power"), _("PCIe link") };

	return titles[factor];
}

const char *answer_name(enum factor_answer answer)
{
	static const char *const names[] = { "unknown", "no_sign", "suspected", "yes" };

	return names[answer];
}

enum factor_answer answer_of_name(const char *name)
{
	enum factor_answer answer = ANSWER_YES;

	while (answer > ANSWER_UNKNOWN && !str_equal(answer_name(answer), name))
		answer--;
	return answer;
}

const char *answer_title(enum factor_answer answer)
{
	static const char *const titles[] = { _("cannot tell"), _("no sign"), _("suspected"),
					      _("involved") };

	return titles[answer];
}
