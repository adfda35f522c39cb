// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/recorder.h"

#include <ctype.h>
#include <sys/utsname.h>

#include "base/file.h"

/* The number after a key, times scale. */
static int64_t number_after(const char *text, const char *key, double scale)
{
	const char *at = strstr(text, key);
	char *end;
	double value = at ? strtod(at + strlen(key), &end) * scale : 0;

	return at && end != at + strlen(key) && value >= 0 && value < 1e15 ? (int64_t)(value + 0.5)
									   : RECORD_UNKNOWN;
}

static int64_t pressure(const char *resource, const char *key)
{
	char text[256];

	(void)file_read(PATH("/proc/pressure/%s", resource), text, sizeof(text));
	return number_after(text, key, 1);
}

struct host_record host_vitals(void)
{
	struct host_record host = { .idle = false };
	char text[256];

	(void)file_read(PATH("/proc/meminfo"), text, sizeof(text));
	host.memory_total = number_after(text, "MemTotal:", 1.0 / KIB);
	host.memory_available = number_after(text, "MemAvailable:", 1.0 / KIB);
	(void)file_read(PATH("/proc/loadavg"), text, sizeof(text));
	host.load = number_after(text, "", 100);
	host.cpu_pressure = pressure("cpu", "some avg10=");
	host.memory_pressure = pressure("memory", "full avg10=");
	host.io_pressure = pressure("io", "full avg10=");
	return host;
}

uint64_t host_identify(struct run_record *ret)
{
	struct utsname names;
	char text[64];
	uint64_t boot = 0;
	size_t length = 0;

	*ret = (struct run_record){ .boot_id = "" };
	if (uname(&names) == 0) {
		STR_SET(ret->host, names.nodename);
		STR_SET(ret->kernel, names.release);
	}
	(void)file_read_line(PATH("/proc/sys/kernel/random/boot_id"), text, sizeof(text));
	for (const char *at = text; *at && length < 32; at++)
		if (isxdigit((unsigned char)*at))
			ret->boot_id[length++] = *at;
	str_copy(text, 17, ret->boot_id);
	(void)str_to_u64(text, 16, &boot);
	return boot;
}
