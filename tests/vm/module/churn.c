// SPDX-License-Identifier: GPL-2.0-only
/*
 * churn ROUNDS MODULE RACE...: loads and unloads the module, while a thread repeats each race.
 * It is one process because a checking kernel takes seconds to start another.
 *
 * A race is steps with ';' between them: "sleep MS", "write PATH TEXT", "hold PATH MS" or "storms".
 * Prints how many steps of each race did something. The kernel log is moved to standard error.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../../include/accelward/abi.h"

#define RACES_MAX 16
#define READ_AND_CLEAR_LOG 4

static struct race {
	pthread_t thread;
	const char *steps;
	long done;
} races[RACES_MAX];

static bool stopping;

static bool write_text(int fd, const char *text)
{
	return write(fd, text, strlen(text)) > 0;
}

/* Stays open across a wait, and so perhaps across an unload. */
static bool hold(int fd, const char *ms)
{
	struct pollfd wait = { .fd = fd, .events = POLLPRI };
	char data[4096];
	bool got = read(fd, data, sizeof(data)) > 0;

	(void)poll(&wait, 1, (int)strtol(ms, NULL, 10));
	(void)lseek(fd, 0, SEEK_SET);
	return read(fd, data, sizeof(data)) > 0 || got;
}

static bool make_every_error_a_storm(int fd, const char *unused)
{
	const struct aw_settings settings = {
		.poll_ms = AW_DEFAULT_POLL_MS,
		.dropout_polls = 1,
		.burst_limit = 1,
		.recovery_ms = AW_DEFAULT_RECOVERY_MS,
		.stall_ms = AW_STALL_MS_MIN,
		.storm_rate = 1,
		.storm_hold_ms = AW_DEFAULT_STORM_HOLD_MS,
	};

	return ioctl(fd, AW_IOC_SETTINGS, &settings) == 0;
}

static bool with_file(const char *path, int flags, bool (*use)(int, const char *), const char *text)
{
	int fd = open(path, flags);
	bool done = fd >= 0 && use(fd, text);

	if (fd >= 0)
		close(fd);
	return done;
}

static void sleep_about(long ms)
{
	usleep((useconds_t)(ms * 500 + random() % (ms * 1000)));
}

static bool take_step(char *step)
{
	const char *verb = strsep(&step, " "), *subject = strsep(&step, " ");

	if (!strcmp(verb, "write"))
		return with_file(subject, O_WRONLY, write_text, step);
	if (!strcmp(verb, "hold"))
		return with_file(subject, O_RDONLY | O_NONBLOCK, hold, step);
	if (!strcmp(verb, "storms"))
		return with_file("/dev/accelward", O_RDWR, make_every_error_a_storm, NULL);
	sleep_about(strtol(subject, NULL, 10));
	return false;
}

static void *run_race(void *data)
{
	struct race *race = data;

	while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
		char copy[1024], *rest = copy;

		(void)snprintf(copy, sizeof(copy), "%s", race->steps);
		while (rest)
			race->done += take_step(strsep(&rest, ";"));
	}
	return NULL;
}

/* Each load reads the log from where it was last cleared. */
static void move_log(void)
{
	static char text[1 << 18];
	int size = klogctl(READ_AND_CLEAR_LOG, text, sizeof(text));

	if (size > 0)
		(void)fwrite(text, 1, (size_t)size, stderr);
}

int main(int argc, char **argv)
{
	int count = argc - 3, module = argc > 2 ? open(argv[2], O_RDONLY) : -1;
	long refused = 0;

	if (module < 0 || count > RACES_MAX)
		return EINVAL;
	for (int i = 0; i < count; i++) {
		races[i].steps = argv[3 + i];
		if (pthread_create(&races[i].thread, NULL, run_race, &races[i]))
			return EAGAIN;
	}
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		if (syscall(SYS_finit_module, module, "", 0))
			return errno;
		sleep_about(300);
		for (; syscall(SYS_delete_module, "accelward", O_NONBLOCK); refused++) {
			if (errno != EWOULDBLOCK)
				return errno;
			sleep_about(20);
		}
		move_log();
	}
	__atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
	for (int i = 0; i < count; i++) {
		pthread_join(races[i].thread, NULL);
		printf("%ld ", races[i].done);
	}
	printf("%ld\n", refused);
	return 0;
}
