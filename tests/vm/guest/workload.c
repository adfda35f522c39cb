// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job that holds device memory on the stand-in cards. Its arguments mean nothing, so that they
 * can look like any server's. It takes steps, one a line, from the FIFO $WORKLOAD/steps, and after
 * each it writes "STEPS_DONE ERRNO PID" to $WORKLOAD/done. rig/job.py is the other end.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "../standin/uapi.h"

#define GROW_STEP_MS 200

struct step {
	char path[256];
	unsigned long long number[3];
};

static struct {
	int node;
	struct standin_request from;
	unsigned long long bytes_per_s;
	double since;
} growth;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A second open of a memory node would be a second job. */
static int node(const char *path)
{
	static struct {
		char path[256];
		int fd;
	} nodes[32];
	size_t i = 0;

	while (nodes[i].fd > 0 && strcmp(nodes[i].path, path) != 0)
		i++;
	if (nodes[i].fd <= 0) {
		snprintf(nodes[i].path, sizeof(nodes[i].path), "%s", path);
		nodes[i].fd = open(path, O_RDWR);
	}
	return nodes[i].fd;
}

static int do_open(const struct step *step)
{
	return node(step->path);
}

/* For good: the node is not opened again. */
static int do_close(const struct step *step)
{
	return close(node(step->path));
}

static int request(const struct step *step, unsigned long command)
{
	struct standin_request arguments = { step->number[0], step->number[1] };

	return ioctl(node(step->path), command, &arguments);
}

static int do_expose(const struct step *step)
{
	return request(step, STANDIN_EXPOSE);
}

static int do_hold(const struct step *step)
{
	growth.bytes_per_s = 0;
	return request(step, STANDIN_HOLD);
}

static int do_grow(const struct step *step)
{
	growth.node = node(step->path);
	growth.from = (struct standin_request){ step->number[0], step->number[1] };
	growth.bytes_per_s = step->number[2];
	growth.since = now();
	return growth.node;
}

static int do_sleep(const struct step *step)
{
	return ioctl(node(step->path), STANDIN_SLEEP, step->number[0]);
}

static int do_sleep_mapping(const struct step *step)
{
	return ioctl(node(step->path), STANDIN_SLEEP_MAPPING, step->number[0]);
}

static int do_spin(const struct step *step)
{
	return ioctl(node(step->path), step->number[1] ? STANDIN_SPIN_IRQS_OFF : STANDIN_SPIN,
		     step->number[0]);
}

/* Takes a CPU for good, as a real-time task that never sleeps does. */
static int do_hog(const struct step *step)
{
	const struct sched_param highest = { 99 };
	static volatile int hogging = 1;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(step->number[0], &only);
	if (sched_setaffinity(0, sizeof(only), &only) ||
	    sched_setscheduler(0, SCHED_FIFO, &highest))
		return -1;
	while (hogging)
		continue;
	return 0;
}

/* Once the chip is full, the job keeps what it has. */
static void grow(void)
{
	struct standin_request next = growth.from;

	next.bytes += (__u64)((now() - growth.since) * (double)growth.bytes_per_s);
	if (ioctl(growth.node, STANDIN_HOLD, &next) < 0)
		growth.bytes_per_s = 0;
}

static int do_join(const struct step *step)
{
	int fd = open(step->path, O_WRONLY);

	return fd < 0 || write(fd, "0", 1) < 0 ? -1 : close(fd);
}

static void exit_on_signal(int number)
{
	_exit(128 + number);
}

/* The child goes on as PID 1 of its own namespaces. */
static int do_contain(const struct step *step)
{
	pid_t pid = unshare(CLONE_NEWPID | CLONE_NEWNS) < 0 ? -1 : fork();

	if (pid > 0)
		_exit(0);
	return pid;
}

/* PID 1 gets only the signals that it handles. */
static int do_handle_term(const struct step *step)
{
	return signal(SIGTERM, exit_on_signal) == SIG_ERR ? -1 : 0;
}

static int do_ignore_term(const struct step *step)
{
	return signal(SIGTERM, SIG_IGN) == SIG_ERR ? -1 : 0;
}

static int do_user(const struct step *step)
{
	return setgid(step->number[0]) < 0 ? -1 : setuid(step->number[0]);
}

static int do_print(const struct step *step)
{
	int fd = open(step->path, O_RDONLY);
	char chunk[4096];
	ssize_t got;

	if (fd < 0)
		return -1;
	while ((got = read(fd, chunk, sizeof(chunk))) > 0)
		if (write((int)step->number[0], chunk, got) < 0)
			break;
	close(fd);
	return got ? -1 : 0;
}

static int do_unlink(const struct step *step)
{
	return unlink(step->path);
}

static int do_exit(const struct step *step)
{
	exit((int)step->number[0]);
}

static int do_abort(const struct step *step)
{
	abort();
}

/* A line is "NAME PATH NUMBER...", with "-" for no path. Returns an errno value. */
static int take(const char *line)
{
	static const struct {
		const char *name;
		int (*run)(const struct step *step);
	} steps[] = {
		{ "open", do_open },
		{ "close", do_close },
		{ "expose", do_expose },
		{ "hold", do_hold },
		{ "grow", do_grow },
		{ "join", do_join },
		{ "contain", do_contain },
		{ "handle-term", do_handle_term },
		{ "ignore-term", do_ignore_term },
		{ "user", do_user },
		{ "print", do_print },
		{ "unlink", do_unlink },
		{ "exit", do_exit },
		{ "abort", do_abort },
		{ "sleep", do_sleep },
		{ "sleep-mapping", do_sleep_mapping },
		{ "spin", do_spin },
		{ "hog", do_hog },
	};
	struct step step = { "" };
	char name[16] = "";

	sscanf(line, "%15s %255s %llu %llu %llu", name, step.path, &step.number[0], &step.number[1],
	       &step.number[2]);
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++)
		if (!strcmp(steps[i].name, name))
			return steps[i].run(&step) < 0 ? errno : 0;
	return EINVAL;
}

int main(void)
{
	int folder = open(getenv("WORKLOAD") ?: "", O_DIRECTORY);
	struct pollfd steps = { openat(folder, "steps", O_RDWR), POLLIN };
	int done = openat(folder, "done", O_WRONLY), count = 0, err = 0;

	if (steps.fd < 0 || done < 0) {
		perror("workload: $WORKLOAD");
		return 2;
	}
	for (;;) {
		char text[4096] = "", pid[16] = "0";

		/* The host's /proc gives the host's pid, whatever our namespace. */
		if (readlink("/proc/self", pid, sizeof(pid) - 1) < 0 ||
		    lseek(done, 0, SEEK_SET) < 0 ||
		    dprintf(done, "%-8d %-8d %-8s", count, err, pid) < 0)
			return 2;
		while (poll(&steps, 1, growth.bytes_per_s ? GROW_STEP_MS : -1) == 0)
			grow();
		if (read(steps.fd, text, sizeof(text) - 1) < 0)
			return 2;
		err = 0;
		for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"), count++)
			err = err ?: take(line);
	}
}
