// SPDX-License-Identifier: GPL-2.0-only
#include "soak/soak.h"

const char *phase_name(enum phase phase)
{
	static const char *const names[PHASE_COUNT] = { "idle", "memory", "link",
							"heat", "power",  "length" };

	return names[phase];
}

const char *phase_title(enum phase phase)
{
	static const char *const titles[PHASE_COUNT] = { _("idle phase"),  _("memory phase"),
							 _("link phase"),  _("heat phase"),
							 _("power phase"), _("length phase") };

	return titles[phase];
}

const char *phase_end_name(enum phase_end end)
{
	static const char *const names[END_COUNT] = { "not_begun",   "done",	    "skipped",
						      "open",	     "stopped",	    "hot",
						      "load_failed", "card_failed", "host_down" };

	return names[end];
}

const char *suspect_name(enum soak_suspect suspect)
{
	static const char *const names[SUSPECT_COUNT + 1] = { "heat",	  "power", "memory", "link",
							      "software", "card",  "unknown" };

	return names[suspect];
}

const char *suspect_title(enum soak_suspect suspect)
{
	static const char *const titles[SUSPECT_COUNT] = {
		_("Heat"),	_("Power supply"), _("Device memory"),
		_("PCIe link"), _("Software"),	   _("The card itself")
	};

	return titles[suspect];
}

const char *load_kind_name(enum load_kind kind)
{
	static const char *const names[LOAD_KIND_COUNT] = { "server", "command", "vendor_tool" };

	return names[kind];
}

const char *quantity_name(enum soak_quantity quantity)
{
	static const char *const names[QUANTITY_COUNT] = {
		[QUANTITY_TEMPERATURE] = "temperature",
		[QUANTITY_TEMPERATURE_LIMIT] = "temperature_limit",
		[QUANTITY_HOT_FROM] = "hot_from",
		[QUANTITY_POWER] = "power",
		[QUANTITY_UTILISATION] = "utilisation",
		[QUANTITY_MEMORY_USED] = "memory_used",
		[QUANTITY_MEMORY_TOTAL] = "memory_total",
		[QUANTITY_FREQUENCY] = "frequency",
		[QUANTITY_FREQUENCY_MAX] = "frequency_max",
		[QUANTITY_LINK_ERRORS] = "link_errors",
		[QUANTITY_AER_CORRECTABLE] = "aer_correctable",
		[QUANTITY_AER_UNCORRECTABLE] = "aer_uncorrectable",
		[QUANTITY_LINK_WIDTH] = "link_width",
		[QUANTITY_FAN_RPM] = "fan_rpm",
		[QUANTITY_FAN_PERCENT] = "fan_percent",
		[QUANTITY_INLET_TEMPERATURE] = "inlet_temperature",
		[QUANTITY_LOAD] = "load",
		[QUANTITY_TOKENS] = "tokens",
	};

	return names[quantity];
}

const char *soak_result_name(enum soak_result result)
{
	static const char *const names[] = { N_("pass"), N_("fail"), N_("incomplete") };

	return names[result];
}

const char *phase_result_name(enum phase_result result)
{
	static const char *const names[] = { N_("pass"), N_("fail"), N_("stopped"), N_("skipped"),
					     N_("unreached") };

	return names[result];
}
