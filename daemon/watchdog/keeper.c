// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/keeper.h"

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
	return open(PATH(KEEPER_PATH), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
}

/* The kernel names a lock's holder, so this is never a pid that has been reused. */
static pid_t pinger_pid(int fd, int index)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = index, .l_len = 1 };

	return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

struct keeper keeper_find(void)
{
	AUTO_CLOSE int fd = open_page();
	struct keeper_page page;

	if (fd < 0 || pread(fd, &page, sizeof(page), 0) != sizeof(page) ||
	    page.version != KEEPER_VERSION)
		page.keeper = (struct keeper){ .boot_status = -1 };
	for (int i = 0; fd >= 0 && i < KEEPER_PINGERS; i++)
		page.keeper.pingers += pinger_pid(fd, i) > 0;
	return page.keeper;
}

void keeper_dismiss(void)
{
	AUTO_CLOSE int fd = open_page();

	for (int i = 0; fd >= 0 && i < KEEPER_PINGERS; i++) {
		pid_t pid = pinger_pid(fd, i);

		if (pid > 0)
			(void)kill(pid, SIGTERM);
	}
}

static int spawn(const struct keeper_order *order)
{
	int ready[2];
	pid_t middle;
	char byte;

	if (pipe(ready) < 0)
		return -errno;
	middle = fork();
	if (middle == 0) {
		if (setsid() >= 0 && fork() == 0)
			keeper_run(order, ready[1]);
		_exit(EXIT_SUCCESS);
	}
	close(ready[1]);
	while (read(ready[0], &byte, 1) < 0 && errno == EINTR)
		continue;
	close(ready[0]);
	return middle > 0 && waitpid(middle, NULL, 0) == middle ? 0 : -ECHILD;
}

int keeper_start(const struct keeper_order *order)
{
	struct keeper keeper;
	int error;

	keeper_dismiss();
	for (int i = 0; keeper_find().pingers > 0; i++) {
		if (i == LEAVE_TRIES)
			return -EALREADY;
		(void)usleep(LEAVE_PAUSE_US);
	}
	error = spawn(order);
	if (error)
		return error;
	keeper = keeper_find();
	if (keeper.armed && !keeper.error && keeper.pingers > 0)
		return 0;
	return keeper.error ? keeper.error : -ECHILD;
}
