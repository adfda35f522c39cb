// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/pinger.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"

#define UNIT "accelward-watchdog.service"
#define STOP_MS (10 * SECOND_MS)
#define START_MS (20 * SECOND_MS)

static int open_page(int flags)
{
	return open(PATH(PINGER_PAGE_PATH), flags | O_CLOEXEC | O_NOFOLLOW);
}

static struct pinger_page read_page(int fd)
{
	struct pinger_page page = { 0 };

	if (fd < 0 ||
	    pread(fd, &page, sizeof(page), 0) <
		    (ssize_t)offsetof(struct pinger_page, sleep_asked) ||
	    page.version != PINGER_PAGE_VERSION)
		page = (struct pinger_page){ .pingers.boot_status = -1 };
	return page;
}

static void write_page(size_t offset, const void *data, size_t size)
{
	AUTO_CLOSE int fd = open_page(O_WRONLY);

	if (fd >= 0 && lseek(fd, (off_t)offset, SEEK_SET) >= 0)
		(void)fd_write_all(fd, data, size);
}

/* The kernel names a lock's holder, so the signal never goes to a pid that has been reused. */
static struct pingers find_and_signal(int signal_number)
{
	AUTO_CLOSE int fd = open_page(O_RDONLY);
	struct pingers pingers = read_page(fd).pingers;

	for (int i = 0; fd >= 0 && i < PINGER_COUNT; i++) {
		pid_t pid = page_lock_holder(fd, i);

		pingers.alive += pid > 0;
		if (pid > 0 && signal_number)
			(void)kill(pid, signal_number);
	}
	return pingers;
}

bool pingers_life(struct life *ret)
{
	AUTO_CLOSE int fd = open_page(O_RDONLY);
	struct pinger_page page = read_page(fd);

	*ret = page.life;
	return page.pingers.armed && (page_lock_holder(fd, 0) || page_lock_holder(fd, 1)) &&
	       page_lock_holder(fd, PINGER_COUNT) && page_lock_holder(fd, PINGER_COUNT + 1);
}

void pingers_set_policy(const struct life_policy *policy)
{
	write_page(offsetof(struct pinger_page, life.policy), policy, sizeof(*policy));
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

static void ask_for_sleep(uint32_t asked)
{
	write_page(offsetof(struct pinger_page, sleep_asked), &asked, sizeof(asked));
}

int pingers_before_sleep(void)
{
	AUTO_CLOSE int fd = open_page(O_RDONLY);
	int64_t end_ms = clock_monotonic_ms() + STOP_MS;

	ask_for_sleep(true);
	if (find_and_signal(AW_SUSPEND_SIGNAL).alive == 0)
		return 0;
	while (!read_page(fd).paused) {
		if (!sleep_before(end_ms)) {
			ask_for_sleep(false);
			return -EBUSY;
		}
	}
	return 0;
}

void pingers_after_sleep(void)
{
	ask_for_sleep(false);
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
