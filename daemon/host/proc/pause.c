// SPDX-License-Identifier: GPL-2.0-only

#include <signal.h>

#include "host/proc/proc.h"

#define PAUSE_FORMAT 1

struct paused_process {
	uint64_t format, start_ticks;
	int64_t until_ms;
};

static bool read_entry(const char *folder, pid_t pid, struct paused_process *ret)
{
	char bytes[sizeof(*ret) + 1];

	if (file_read(PATH("%s/%d", folder, pid), bytes, sizeof(bytes)) != sizeof(*ret))
		return false;
	memcpy(ret, bytes, sizeof(*ret));
	return ret->format == PAUSE_FORMAT;
}

int pause_process(const char *folder, int pin, pid_t pid, uint64_t start_ticks, int64_t until_ms)
{
	struct paused_process entry = { PAUSE_FORMAT, start_ticks, until_ms };
	int error = file_make_folders(PATH("%s", folder)) ?: file_replace(PATH("%s/%d", folder, pid), &entry, sizeof(entry), 0600, false) ?: signal_pinned(pin, pid, SIGSTOP);

	if (error)
		(void)unlink(PATH("%s/%d", folder, pid));
	return error;
}

int pause_resume(const char *folder, int pin, pid_t pid)
{
	int error = file_exists(PATH("%s/%d", folder, pid)) ? signal_pinned(pin, pid, SIGCONT) : 0;

	if (error && error != -ESRCH)
		return error;
	(void)unlink(PATH("%s/%d", folder, pid));
	return 0;
}

/* With no pin from the time of the pause, the start time tells whether it is the same process. */
static int resume_by_pid(const char *folder, pid_t pid)
{
	AUTO_CLOSE int pin = pin_open(pid);
	struct paused_process entry;
	struct proc_stat stat;
	int error = pin < 0 ? pin : pin_read_stat(pin, &stat);

	if (error && error != -ESRCH && error != -ENOENT)
		return error;
	return pause_resume(folder,
			    !error && read_entry(folder, pid, &entry) &&
					    entry.start_ticks == stat.start_ticks
				    ? pin
				    : -1,
			    pid);
}

int pause_resume_due(const char *folder, int64_t now_ms)
{
	AUTO_FREE int *pids = NULL;
	int count = list_numbers(PATH("%s", folder), &pids), resumed = 0, failure = 0;

	for (int i = 0; i < count; i++) {
		struct paused_process entry;
		int error;

		if (read_entry(folder, pids[i], &entry) && entry.until_ms > now_ms)
			continue;
		error = resume_by_pid(folder, pids[i]);
		failure = failure ?: error;
		resumed++;
	}
	return count < 0 && count != -ENOENT ? count : failure ?: resumed;
}
