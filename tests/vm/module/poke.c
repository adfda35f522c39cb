// SPDX-License-Identifier: GPL-2.0-only
/* What the module's scenarios need in a guest and a shell cannot do. A failure exits with errno. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define DEVICE "/dev/accelward"

static long must(long result)
{
	if (result < 0)
		exit(errno);
	return result;
}

static void print_hex(const unsigned char *data, long size)
{
	for (long i = 0; i < size; i++)
		printf("%02x", data[i]);
}

/* ioctl COMMAND HEX */
static void do_ioctl(char **arguments)
{
	unsigned char data[256] = { 0 };
	long size = 0;

	for (const char *at = arguments[1]; at[0] && at[1] && size < (long)sizeof(data); at += 2)
		data[size++] = (unsigned char)strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
	must(ioctl((int)must(open(DEVICE, O_RDWR)), strtoul(arguments[0], NULL, 0), data));
	print_hex(data, size);
}

/* read SIZE nonblock|block|poll: one read() */
static void do_read(char **arguments)
{
	static unsigned char data[1 << 16];
	int flags = strcmp(arguments[1], "block") != 0 ? O_NONBLOCK : 0;
	struct pollfd wait = { .fd = (int)must(open(DEVICE, O_RDONLY | flags)), .events = POLLIN };

	if (!strcmp(arguments[1], "poll"))
		must(poll(&wait, 1, -1));
	print_hex(data, must(read(wait.fd, data, strtoul(arguments[0], NULL, 0))));
}

/* follow FILE: prints a sysfs file now, and whenever poll() says that it changed */
static void do_follow(char **arguments)
{
	struct pollfd wait = { .fd = (int)must(open(arguments[0], O_RDONLY)), .events = POLLPRI };
	char text[64];

	do
		must(write(STDOUT_FILENO, text, must(pread(wait.fd, text, sizeof(text), 0))));
	while (poll(&wait, 1, -1) > 0);
}

static long now_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* hog user|kernel: takes its CPU at the highest real-time priority, for ten seconds */
static void do_hog(char **arguments)
{
	static char zeros[1 << 22];
	struct sched_param priority = { .sched_priority = 99 };
	int fd = (int)must(open("/dev/zero", O_RDONLY));
	long end = now_us() + 10000000;

	must(sched_setscheduler(0, SCHED_FIFO, &priority));
	while (now_us() < end)
		if (!strcmp(arguments[0], "kernel"))
			must(read(fd, zeros, sizeof(zeros)));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int arguments;
		void (*run)(char **arguments);
	} commands[] = {
		{ "ioctl", 2, do_ioctl },
		{ "read", 2, do_read },
		{ "follow", 1, do_follow },
		{ "hog", 1, do_hog },
	};

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (argc == 2 + commands[i].arguments && !strcmp(argv[1], commands[i].name)) {
			commands[i].run(argv + 2);
			return 0;
		}
	}
	return ENOEXEC;
}
