// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/pinger.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"

#define UNIT "accelward-watchdog.service"
#define STOP_MS (10 * SECOND_MS)
#define START_MS (20 * SECOND_MS)

/* The kernel names a lock's holder, so the signal never goes to a pid that has been reused. */
static struct pingers find_and_signal(int signal_number)
{
	AUTO_CLOSE int fd = open(PATH(PINGER_PAGE_PATH), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	struct pinger_page page;

	if (fd < 0 || pread(fd, &page, sizeof(page), 0) != sizeof(page) ||
	    page.version != PINGER_PAGE_VERSION)
		page.pingers = (struct pingers){ .boot_status = -1 };
	for (int i = 0; fd >= 0 && i < PINGER_COUNT; i++) {
		struct flock lock = { .l_type = F_RDLCK, .l_start = i, .l_len = 1 };

		if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK || lock.l_pid <= 0)
			continue;
		page.pingers.alive++;
		if (signal_number)
			(void)kill(lock.l_pid, signal_number);
	}
	return page.pingers;
}

struct pingers pingers_find(void)
{
	return find_and_signal(0);
}

void pingers_dismiss(void)
{
	(void)unlink(PATH(PINGER_ORDER_PATH));
	(void)find_and_signal(SIGTERM);
}

static bool sleep_before(int64_t end_ms)
{
	(void)usleep(20000);
	return clock_monotonic_ms() < end_ms;
}

int pingers_stop(void)
{
	int64_t end_ms = clock_monotonic_ms() + STOP_MS;

	pingers_dismiss();
	while (pingers_find().alive > 0)
		if (!sleep_before(end_ms))
			return -ETIMEDOUT;
	return 0;
}

static bool order_is_taken(int64_t end_ms)
{
	while (file_exists(PINGER_ORDER_PATH))
		if (!sleep_before(end_ms))
			return false;
	return true;
}

/* A restart, as systemd may not have seen the last pingers go. With no unit file, it makes one. */
static bool start_unit(int64_t end_ms)
{
	static const char command[] =
		"systemctl restart " UNIT " || systemd-run --unit=" UNIT " --slice=-.slice "
		"--service-type=forking -p DefaultDependencies=no -p SendSIGKILL=no "
		"\"$(readlink /proc/$PPID/exe)\" --ping-watchdog";
	int status = -1;
	pid_t child;

	if (!file_exists("/run/systemd/system"))
		return false;
	child = fork();
	if (child == 0) {
		execle("/bin/sh", "sh", "-c", command, NULL,
		       (char *[]){ "PATH=/usr/bin:/bin", NULL });
		_exit(EXIT_FAILURE);
	}
	/* A command that is late ends with the helper that we run in. */
	while (child > 0 && waitpid(child, &status, WNOHANG) == 0 && sleep_before(end_ms))
		continue;
	if (status == 0 && order_is_taken(end_ms))
		return true;
	(void)fputs("accelwardd: " UNIT " did not start, so the pingers run in the daemon's own "
		    "unit: do not freeze that or kill all of it\n",
		    stderr);
	return false;
}

int pingers_start(const struct pinger_order *order)
{
	struct pingers pingers = pingers_find();
	/* A timer that nobody pings cannot wait long for systemd. */
	int64_t wait_ms = pingers.armed && pingers.unstoppable
				  ? MIN(pingers.reach_s * SECOND_MS / 3, START_MS)
				  : START_MS;
	int error;

	if (pingers_stop() < 0)
		return -EALREADY;
	error = file_replace(PINGER_ORDER_PATH, order, sizeof(*order), 0600, false);
	if ((error || !start_unit(clock_monotonic_ms() + wait_ms)) && pingers_fork() == 0)
		(void)order_is_taken(clock_monotonic_ms() + START_MS);
	pingers = pingers_find();
	if (pingers.armed && !pingers.error && pingers.alive > 0)
		return 0;
	return error ?: pingers.error ?: -ECHILD;
}
