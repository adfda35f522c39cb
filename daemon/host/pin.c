// SPDX-License-Identifier: GPL-2.0-only
#include "host/pin.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/str.h"

/* PF_EXITING, PF_DUMPCORE and PF_SIGNALED: on its way out already. */
#define DYING_FLAGS (0x4U | 0x200U | 0x400U)
#define STAT_FIELDS_BEFORE_FLAGS 6
#define STAT_FIELDS_BEFORE_START 19

int pin_open(pid_t pid)
{
	int pin = open(PATH("/proc/%d", pid), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (pin >= 0)
		return pin;
	return errno == ENOENT ? -ESRCH : -errno;
}

static int read_at(int pin, const char *name, char *to, size_t size)
{
	AUTO_CLOSE int fd = openat(pin, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, to, size - 1);

	to[MAX(length, 0)] = '\0';
	return length < 0 ? -errno : 0;
}

bool pin_is_reaped(int pin)
{
	return faccessat(pin, "stat", F_OK, 0) < 0 && (errno == ENOENT || errno == ESRCH);
}

/* The kernel escapes a newline in the name, so a process cannot forge these lines. */
bool pin_has_exited(int pin)
{
	char status[4096];

	if (read_at(pin, "status", status, sizeof(status)) < 0)
		return pin_is_reaped(pin);
	return (strstr(status, "\nState:\tZ") || strstr(status, "\nState:\tX")) &&
	       strstr(status, "\nThreads:\t1\n");
}

bool pin_is_dumping_core(int pin)
{
	char text[4096];
	const char *at;

	if (read_at(pin, "status", text, sizeof(text)) == 0 && strstr(text, "\nCoreDumping:"))
		return strstr(text, "\nCoreDumping:\t1");
	/* Before Linux 4.15, only the task's flags show it. */
	at = read_at(pin, "stat", text, sizeof(text)) == 0 ? strrchr(text, ')') : NULL;
	for (int i = 0; at && i <= STAT_FIELDS_BEFORE_FLAGS; i++)
		at = strchr(at + 1, ' ');
	return at && strtoul(at, NULL, 10) & DYING_FLAGS;
}

int pin_read_name(int pin, char *to, size_t size)
{
	int result = read_at(pin, "comm", to, size);
	size_t length = strlen(to);

	if (length > 0 && to[length - 1] == '\n')
		to[length - 1] = '\0';
	str_clean(to);
	return result;
}

int pin_read_stat(int pin, char *ret_state, uint64_t *ret_start_ticks)
{
	char text[4096];
	int error = read_at(pin, "stat", text, sizeof(text));
	const char *name_end = strrchr(text, ')'), *at = name_end;

	for (int i = 0; at && i <= STAT_FIELDS_BEFORE_START; i++)
		at = strchr(at + 1, ' ');
	if (error || !at)
		return error ?: -EBADMSG;
	*ret_state = name_end[2];
	*ret_start_ticks = strtoull(at, NULL, 10);
	return 0;
}
