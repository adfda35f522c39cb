// SPDX-License-Identifier: GPL-2.0-only
/*
 * In a guest: raises faults on stand-in cards, and times the fence, our alert and rasdaemon's
 * entry.
 *
 *   stopwatch ROUNDS OUR_LOG PEER_LOG BDF BDF
 *
 * The logs are FIFOs. The cards are Ascend chips 0 and 1, which take turns. A round is a fatal
 * error and a dropout, and every fifth has a non-fatal error too. It prints a line for each fault:
 * its kind, and the three times in microseconds, or 0 for what did not come.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../vm/standin/uapi.h"

#define PATIENCE_MS 5000
/* For the daemon to get to know a new job, and for the kernel's recovery. */
#define SETTLE_MS 1100
#define MEND_MS 100
/* So that faults fall anywhere between two polls. */
#define JITTER_US 100000

enum mark {
	FENCE,
	ALERT,
	PEER,
	MARKS
};

static const struct fault {
	const char *name, *command, *arguments;
	bool fences, is_aer;
} faults[] = {
	{ "nonfatal", "aer", "0 16384 1", false, true },
	{ "fatal", "aer", "1 262144 1", true, true },
	{ "dropout", "silence", "0", true, false },
};

static struct pollfd fds[MARKS];
static char command[128];
static volatile long long raised_us;

static long long now_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	return fd;
}

static int open_fenced(const char *card, int flags)
{
	char path[128];

	(void)snprintf(path, sizeof(path), "/sys/kernel/accelward/cards/%s/fenced", card);
	return must_open(path, flags);
}

static void *send_command(void *unused)
{
	int fd = must_open("/sys/kernel/standin/control", O_WRONLY);

	(void)unused;
	raised_us = now_us();
	if (write(fd, command, strlen(command)) < 0)
		err(EXIT_FAILURE, "%s", command);
	close(fd);
	return NULL;
}

static pid_t start_job(int chip)
{
	struct standin_request hold = { (__u64)chip, 1 << 30 };
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	if (ioctl(must_open("/dev/devmm_svm", O_RDWR), STANDIN_HOLD, &hold) < 0)
		err(EXIT_FAILURE, "hold");
	for (;;)
		pause();
}

static bool has_come(enum mark mark, const char *card)
{
	static char text[65536];
	ssize_t size = mark == FENCE ? pread(fds[mark].fd, text, 1, 0)
				     : read(fds[mark].fd, text, sizeof(text) - 1);

	text[size > 0 ? size : 0] = '\0';
	if (mark == FENCE)
		return text[0] == '1';
	return strstr(text, card) && (mark == PEER || strstr(text, " Next: "));
}

static void time_fault(const struct fault *fault, const char *card)
{
	const bool wanted[MARKS] = { fault->fences, true, fault->is_aer };
	long long took_us[MARKS] = { 0 };
	int left = wanted[FENCE] + wanted[ALERT] + wanted[PEER];
	pthread_t raiser;

	fds[FENCE] = (struct pollfd){ open_fenced(card, O_RDONLY), POLLPRI };
	for (enum mark mark = 0; mark < MARKS; mark++)
		(void)has_come(mark, card);
	(void)snprintf(command, sizeof(command), "%s %s %s", fault->command, card,
		       fault->arguments);
	if (pthread_create(&raiser, NULL, send_command, NULL))
		errx(EXIT_FAILURE, "no thread");
	while (left > 0 && poll(fds, MARKS, PATIENCE_MS) > 0) {
		long long woke_us = now_us();

		for (enum mark mark = 0; mark < MARKS; mark++)
			if (fds[mark].revents && has_come(mark, card) && wanted[mark] &&
			    !took_us[mark]) {
				took_us[mark] = woke_us - raised_us;
				left--;
			}
	}
	pthread_join(raiser, NULL);
	close(fds[FENCE].fd);
	printf("%s %lld %lld %lld\n", fault->name, took_us[FENCE], took_us[ALERT], took_us[PEER]);
	(void)fflush(stdout);
}

static void mend(const struct fault *fault, const char *card)
{
	int fenced = open_fenced(card, O_WRONLY);

	(void)snprintf(command, sizeof(command), "revive %s", card);
	if (!fault->is_aer)
		send_command(NULL);
	if (write(fenced, "0", 1) < 0)
		err(EXIT_FAILURE, "clear");
	close(fenced);
}

int main(int argc, char **argv)
{
	/* Above the kernel's interrupt threads, and not for the jobs or the thread that raises. */
	const struct sched_param first = { .sched_priority = 90 };
	char **cards = argv + 4;
	pid_t jobs[2];

	if (argc != 6)
		errx(EXIT_FAILURE, "usage: stopwatch ROUNDS OUR_LOG PEER_LOG BDF BDF");
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &first) < 0)
		err(EXIT_FAILURE, "scheduler");
	fds[ALERT] = (struct pollfd){ must_open(argv[2], O_RDWR | O_NONBLOCK), POLLIN };
	fds[PEER] = (struct pollfd){ must_open(argv[3], O_RDWR | O_NONBLOCK), POLLIN };
	jobs[0] = start_job(0);
	jobs[1] = start_job(1);
	usleep(2 * SETTLE_MS * 1000);
	for (long turn = 0; turn < strtol(argv[1], NULL, 10) * 11 / 5; turn++) {
		const struct fault *fault = &faults[turn % 11 == 10 ? 0 : 1 + turn % 11 % 2];
		int chip = (int)(turn % 2);

		usleep(MEND_MS * 1000 + (useconds_t)(random() % JITTER_US));
		time_fault(fault, cards[chip]);
		kill(jobs[chip], SIGKILL);
		waitpid(jobs[chip], NULL, 0);
		usleep(SETTLE_MS * 1000);
		mend(fault, cards[chip]);
		jobs[chip] = start_job(chip);
	}
	kill(jobs[0], SIGKILL);
	kill(jobs[1], SIGKILL);
	return EXIT_SUCCESS;
}
