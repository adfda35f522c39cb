// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "accelwardctl/doctor/doctor.h"
#include "output/text/field.h"

json_t *finding_add(struct doctor *doctor, const char *check, enum vendor_result result,
		    const char *fix, const char *format, ...)
{
	static const char *const results[] = {
		[VENDOR_OK] = "ok", [VENDOR_UNKNOWN] = "unknown", [VENDOR_GAP] = "gap"
	};
	json_t *finding = json_pack("{ssss}", "check", check, "result", results[result]);
	struct phrase text;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text.text, sizeof(text.text), format, args);
	va_end(args);
	json_put_text(finding, "text", text.text);
	json_put_text(finding, "fix", result == VENDOR_OK ? NULL : fix);
	return json_array_append_new(doctor->findings, finding) == 0 ? finding : NULL;
}
