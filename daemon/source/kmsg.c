// SPDX-License-Identifier: GPL-2.0-only
#include "source/kmsg.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"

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
