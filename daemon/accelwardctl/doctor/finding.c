// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/doctor/doctor.h"

void finding_add_for(struct doctor *doctor, bdf_t device, const char *check,
		     enum vendor_result result, const char *fix, const char *format, ...)
{
	struct doctor_finding *at =
		realloc(doctor->findings, (doctor->finding_count + 1) * sizeof(*at));

	if (!at)
		return;
	doctor->findings = at;
	at += doctor->finding_count++;
	*at = (struct doctor_finding){ check, result, device };
	FORMAT_ARGUMENTS(at->text.text, format);
	STR_SET(at->fix.text, result != VENDOR_OK && fix ? fix : "");
}
