// SPDX-License-Identifier: GPL-2.0-only
#include "host/host.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/str.h"

#define FIRST_USER_PRIORITY 8

int kmsg_open(void)
{
	int fd = open(PATH("/dev/kmsg"), O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int kmsg_read(int fd, struct kmsg_record *ret)
{
	ssize_t size = read(fd, ret->text, sizeof(ret->text) - 1);
	const char *comma;

	if (size <= 0)
		return size == 0 ? -ENODATA : errno == EAGAIN ? 0 : -errno;
	ret->text[size] = '\0';
	ret->size = (size_t)size;
	comma = strchr(ret->text, ',');
	ret->sequence = comma ? strtoull(comma + 1, NULL, 10) : 0;
	return 1;
}

/* "FUNCTION: 12 callbacks suppressed" */
static uint64_t suppressed(const char *text)
{
	static const char *const limiters[] = { "dmar_fault: ", "amd_iommu_report_page_fault: ",
						"arm_smmu_evtq_thread: ", "aer_ratelimit: " };

	for (size_t i = 0; i < ARRAY_SIZE(limiters); i++) {
		const char *number = str_after(text, limiters[i]);
		char *end;
		uint64_t count = number ? strtoull(number, &end, 10) : 0;

		if (count > 0 && str_after(end, " callbacks suppressed"))
			return count;
	}
	return 0;
}

static bool overflowed(const char *text)
{
	if (str_after(text, "arm-smmu-v3 "))
		return strstr(text, ": EVTQ overflow detected");
	text = str_after(text, "AER: ") ?: text;
	return str_after(text, "buffer overflow in recovery") ||
	       str_after(text, "AER recover: Buffer overflow");
}

const char *kmsg_kernel_text(const struct kmsg_record *record)
{
	const char *text = strchr(record->text, ';');

	return text && strtoul(record->text, NULL, 10) < FIRST_USER_PRIORITY ? text + 1 : NULL;
}

uint64_t kmsg_tells_of_drops(const struct kmsg_record *record)
{
	const char *text = kmsg_kernel_text(record);

	return !text ? 0 : overflowed(text) ? 1 : suppressed(text);
}
