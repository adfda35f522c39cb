// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "watchdog/pinger.h"

#define LEAVE_TRIES 100
#define LEAVE_PAUSE_US 50000

static int open_page(void)
{
	return open(PATH(PINGER_PAGE_PATH), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
}

/* The kernel names a lock's holder, so this is never a pid that has been reused. */
static pid_t pinger_pid(int fd, int index)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = index, .l_len = 1 };

	return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

struct pingers pingers_find(void)
{
	AUTO_CLOSE int fd = open_page();
	struct pinger_page page;

	if (fd < 0 || pread(fd, &page, sizeof(page), 0) != sizeof(page) ||
	    page.version != PINGER_PAGE_VERSION)
		page.pingers = (struct pingers){ .boot_status = -1 };
	for (int i = 0; fd >= 0 && i < PINGER_COUNT; i++)
		page.pingers.alive += pinger_pid(fd, i) > 0;
	return page.pingers;
}

void pingers_dismiss(void)
{
	AUTO_CLOSE int fd = open_page();

	for (int i = 0; fd >= 0 && i < PINGER_COUNT; i++) {
		pid_t pid = pinger_pid(fd, i);

		if (pid > 0)
			(void)kill(pid, SIGTERM);
	}
}

static int spawn(const struct pinger_order *order)
{
	int ready[2];
	pid_t middle;
	char byte;

	if (pipe(ready) < 0)
		return -errno;
	middle = fork();
	if (middle == 0) {
		if (setsid() >= 0 && fork() == 0)
			pingers_run(order, ready[1]);
		_exit(EXIT_SUCCESS);
	}
	close(ready[1]);
	while (read(ready[0], &byte, 1) < 0 && errno == EINTR)
		continue;
	close(ready[0]);
	return middle > 0 && waitpid(middle, NULL, 0) == middle ? 0 : -ECHILD;
}

int pingers_start(const struct pinger_order *order)
{
	struct pingers pingers;
	int error;

	pingers_dismiss();
	for (int i = 0; pingers_find().alive > 0; i++) {
		if (i == LEAVE_TRIES)
			return -EALREADY;
		(void)usleep(LEAVE_PAUSE_US);
	}
	error = spawn(order);
	if (error)
		return error;
	pingers = pingers_find();
	if (pingers.armed && !pingers.error && pingers.alive > 0)
		return 0;
	return pingers.error ? pingers.error : -ECHILD;
}
