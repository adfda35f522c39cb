// SPDX-License-Identifier: GPL-2.0-only
/*
 * The harness's hands inside a guest. Requests come through QEMU's shared-memory device, which
 * needs no driver and no interrupt, so the agent answers on any kernel and beside a stuck CPU.
 * rig/mailbox.py is the other end.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DEVICE "/sys/bus/pci/devices/0000:00:08.0"
#define EXITS "/rig/exits"
#define DATA_SIZE (1 << 20)
#define LONGEST_NAP_MS 50

enum state {
	IDLE,
	ASKED,
	TAKEN,
	ANSWERED
};
enum operation {
	READ,
	WRITE,
	RUN,
	SPAWN
};

/* A request's data is a path or a command, a NUL, then what to write. */
struct mailbox {
	uint32_t state;
	uint32_t operation;
	int32_t number;	 /* in: bytes to read, open flags or a timeout in ms; out: the result */
	uint32_t offset; /* in: in the file; out: where standard error starts in the data */
	uint32_t length;
	uint32_t padding[3];
	char data[DATA_SIZE];
};

static struct mailbox box;

/* Device memory takes only aligned accesses, which memcpy() does not promise. */
static void copy_words(volatile void *to, const volatile void *from, size_t bytes)
{
	for (size_t i = 0; i < (bytes + 7) / 8; i++)
		((volatile uint64_t *)to)[i] = ((const volatile uint64_t *)from)[i];
}

static int read_into_box(int fd, size_t limit)
{
	ssize_t got = 1;

	while (box.length < limit &&
	       (got = read(fd, box.data + box.length, limit - box.length)) > 0)
		box.length += got;
	return got < 0 ? -errno : 0;
}

static int read_file(void)
{
	int fd = open(box.data, O_RDONLY | O_NONBLOCK), result;

	box.length = 0;
	if (fd < 0)
		return -errno;
	if (box.offset)
		lseek(fd, box.offset, SEEK_SET);
	result = read_into_box(fd, box.number);
	close(fd);
	return result;
}

static int write_file(void)
{
	size_t skip = strlen(box.data) + 1, size = box.length - skip;
	int fd = open(box.data, O_WRONLY | O_NONBLOCK | (box.number ? O_CREAT | O_TRUNC : 0),
		      box.number);
	ssize_t result;

	box.length = 0;
	if (fd < 0)
		return -errno;
	if (box.offset)
		lseek(fd, box.offset, SEEK_SET);
	result = write(fd, box.data + skip, size);
	if (result < 0)
		result = -errno;
	close(fd);
	return (int)result;
}

static const char *exit_record(pid_t pid)
{
	static char path[40];

	snprintf(path, sizeof(path), EXITS "/%d", pid);
	return path;
}

static pid_t start(int out, int err)
{
	pid_t pid = vfork(); /* NOLINT: fork() costs several times as much under emulation */
	sigset_t none;

	/* In a long scenario, an earlier process may have had this pid. */
	if (pid > 0)
		unlink(exit_record(pid));
	if (pid)
		return pid < 0 ? -errno : pid;
	/* NOLINTBEGIN(clang-analyzer-unix.Vfork) */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);
	execl("/bin/sh", "sh", "-c", box.data, NULL);
	_exit(127);
	/* NOLINTEND(clang-analyzer-unix.Vfork) */
}

static void nap(long ms)
{
	struct timespec time = { .tv_nsec = ms * 1000000 };
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigtimedwait(&child, NULL, &time);
}

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* Returns the wait status of the wanted child, if it ended; the others' go to files. */
static int reap(pid_t wanted)
{
	int status, result = -ETIMEDOUT;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		FILE *file;

		if (pid == wanted) {
			result = status;
			continue;
		}
		file = fopen(exit_record(pid), "we");
		if (file) {
			fprintf(file, "%d", status);
			fclose(file);
		}
	}
	return result;
}

static void collect(int fd)
{
	box.offset = box.length;
	lseek(fd, 0, SEEK_SET);
	read_into_box(fd, DATA_SIZE);
	close(fd);
}

static int run(void)
{
	int out = memfd_create("stdout", MFD_CLOEXEC), err = memfd_create("stderr", MFD_CLOEXEC);
	long deadline = now_ms() + box.number;
	pid_t pid = start(out, err);
	int result = pid;

	while (pid > 0 && (result = reap(pid)) < 0) {
		if (now_ms() > deadline) {
			kill(-pid, SIGKILL);
			break;
		}
		nap(LONGEST_NAP_MS);
	}
	box.length = 0;
	collect(out);
	collect(err);
	return result;
}

static int serve(void)
{
	switch (box.operation) {
	case READ:
		return read_file();
	case WRITE:
		return write_file();
	case RUN:
		return run();
	default:
		box.length = 0;
		return start(STDOUT_FILENO, STDERR_FILENO);
	}
}

static volatile struct mailbox *map_mailbox(void)
{
	int enable = open(DEVICE "/enable", O_WRONLY | O_CLOEXEC);
	int memory = open(DEVICE "/resource2", O_RDWR | O_CLOEXEC);
	void *shared = mmap(NULL, sizeof(box), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);

	if (write(enable, "1", 1) != 1 || shared == MAP_FAILED) {
		perror("agent: " DEVICE);
		exit(1);
	}
	close(enable);
	close(memory);
	return shared;
}

int main(void)
{
	const size_t header = sizeof(box) - DATA_SIZE;
	volatile struct mailbox *shared = map_mailbox();
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (long idle = 1;; idle++) {
		if (shared->state != ASKED) {
			nap(idle < LONGEST_NAP_MS ? idle : LONGEST_NAP_MS);
			reap(0);
			continue;
		}
		shared->state = TAKEN;
		__sync_synchronize();
		copy_words(&box, shared, header + shared->length);
		box.number = serve();
		copy_words(shared, &box, header + box.length);
		__sync_synchronize();
		shared->state = ANSWERED;
		idle = 0;
	}
}
