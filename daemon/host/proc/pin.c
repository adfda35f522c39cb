// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc/proc.h"

#include <fcntl.h>

/* PF_EXITING, PF_DUMPCORE and PF_SIGNALED: on its way out already. */
#define DYING_FLAGS (0x4U | 0x200U | 0x400U)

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

int pin_read_stat(int pin, struct proc_stat *ret)
{
	char text[1024];
	int error = read_at(pin, "stat", text, sizeof(text));

	return proc_stat_parse(text, ret) ? 0 : error ?: -EBADMSG;
}

bool pin_is_reaped(int pin)
{
	return faccessat(pin, "stat", F_OK, 0) < 0 && (errno == ENOENT || errno == ESRCH);
}

/* The kernel escapes a newline in the name, so a process cannot forge these lines. */
bool pin_has_exited(int pin)
{
	char status[4096];

	/* A process that exits gives up its namespaces after its memory. */
	if (readlinkat(pin, "ns/uts", status, sizeof(status)) > 0)
		return false;
	if (read_at(pin, "status", status, sizeof(status)) < 0)
		return pin_is_reaped(pin);
	return (strstr(status, "\nState:\tZ") || strstr(status, "\nState:\tX")) &&
	       strstr(status, "\nThreads:\t1\n");
}

bool pin_is_dumping_core(int pin)
{
	struct proc_stat stat;
	char text[4096];

	if (read_at(pin, "status", text, sizeof(text)) == 0 && strstr(text, "\nCoreDumping:"))
		return strstr(text, "\nCoreDumping:\t1");
	/* Before Linux 4.15, only the task's flags show it. */
	return pin_read_stat(pin, &stat) == 0 && stat.flags & DYING_FLAGS;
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
