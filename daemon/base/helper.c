// SPDX-License-Identifier: GPL-2.0-only
#include "base/helper.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/fork_check.h"
#include "base/memory_lock.h"
#include "base/str.h"

#define REAP_FIRST_MS 10
#define REAP_LONGEST_MS 1000
#define HELD_RETRY_MS 1000
#define FRAMES_PER_TURN 256

static bool held;
static int child_fd = -1;
static volatile int64_t *child_mark;

static bool read_exactly(int fd, void *to, size_t size)
{
	return size == 0 || recv(fd, to, size, MSG_WAITALL) == (ssize_t)size;
}

static void send_frame(struct frame frame, const void *body)
{
	struct iovec parts[] = { { &frame, sizeof(frame) }, { (void *)body, frame.size } };
	ssize_t sent = writev(child_fd, parts, ARRAY_SIZE(parts));

	/* In one write if it can be, so that the daemon wakes once. */
	for (size_t i = 0, done = (size_t)MAX(sent, 0); i < ARRAY_SIZE(parts); i++) {
		if (done < parts[i].iov_len &&
		    fd_write_all(child_fd, (char *)parts[i].iov_base + done,
				 parts[i].iov_len - done))
			_exit(EXIT_FAILURE);
		done -= MIN(done, parts[i].iov_len);
	}
}

void helper_send(const void *message, size_t size)
{
	send_frame((struct frame){ .size = (uint32_t)size }, message);
}

void helper_stay_busy_after_exec(void)
{
	(void)fcntl(child_fd, F_SETFD, 0);
}

void helper_mark(int64_t mark)
{
	if (child_mark)
		*child_mark = mark;
}

static void become_helper(const struct helper *helper, int fd)
{
	char name[16] = "";
	sigset_t none;

	child_fd = fd;
	child_mark = helper->mark;
	STR_ADD(name, "aw-%s", helper->name);
	(void)prctl(PR_SET_NAME, name);
	(void)prctl(PR_SET_PDEATHSIG, SIGKILL);
	(void)setpgid(0, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	fd_close_others(fd);
	/* Else the daemon's free memory becomes ours, as soon as the daemon writes to it. */
	(void)malloc_trim(0);
	if (helper->near)
		memory_lock_again();
}

static void __attribute__((noreturn)) serve_requests(const struct helper *helper)
{
	struct frame frame;
	cpu_set_t cpus;

	while (read_exactly(child_fd, &frame, sizeof(frame))) {
		AUTO_FREE char *request = calloc(1, frame.size + 1);

		if (!request || !read_exactly(child_fd, request, frame.size))
			break;
		if (helper->near && sched_getaffinity(getppid(), sizeof(cpus), &cpus) == 0)
			(void)sched_setaffinity(0, sizeof(cpus), &cpus);
		frame.result = helper->serve(request, frame.size);
		send_frame((struct frame){ .result = frame.result, .last = 1 }, NULL);
	}
	_exit(EXIT_SUCCESS);
}

static void reap(void *data)
{
	struct helper *helper = data;

	if (waitpid(helper->pid, NULL, WNOHANG) != 0) {
		helper->pid = 0;
		helper->overdue = false;
		return;
	}
	timer_start(&helper->reaper, helper->reap_ms, reap, helper);
	helper->reap_ms = MIN(2 * helper->reap_ms, REAP_LONGEST_MS);
}

static void end_process(struct helper *helper)
{
	/* The group too: a vendor's library starts programs of its own. */
	(void)kill(-helper->pid, SIGKILL);
	(void)kill(helper->pid, SIGKILL);
	watch_close(&helper->channel);
	free(helper->body);
	free(helper->out);
	helper->body = helper->out = NULL;
	helper->in_done = 0;
	helper->renew = false;
	helper->reap_ms = REAP_FIRST_MS;
	reap(helper);
}

static void rest(void *data)
{
	struct helper *helper = data;

	if (held)
		timer_start(&helper->rest, HELD_RETRY_MS, rest, helper);
	else
		helper_renew(helper);
}

static void finish_call(struct helper *helper, int result)
{
	bool was_busy = helper->busy;

	helper->busy = false;
	timer_stop(&helper->deadline);
	if (helper->renew)
		end_process(helper);
	else if (helper->rest_ms > 0)
		timer_start(&helper->rest, helper->rest_ms, rest, helper);
	if (was_busy)
		helper->done(helper->data, result);
}

/* 1 when the next frame is whole, 0 when more must arrive, or an error. */
static int read_frame(struct helper *helper)
{
	const size_t head = sizeof(helper->frame);

	while (helper->in_done < head || helper->in_done < head + helper->frame.size) {
		bool in_head = helper->in_done < head;
		char *to = in_head ? (char *)&helper->frame + helper->in_done
				   : helper->body + (helper->in_done - head);
		size_t wanted = head + (in_head ? 0 : helper->frame.size) - helper->in_done;
		ssize_t got = recv(helper->channel.fd, to, wanted, MSG_DONTWAIT);

		if (got <= 0)
			return got < 0 && errno == EAGAIN ? 0 : -ECHILD;
		helper->in_done += (size_t)got;
		if (helper->in_done != head)
			continue;
		if (helper->frame.size > HELPER_MESSAGE_MAX)
			return -ECHILD;
		helper->body = calloc(1, helper->frame.size + 1);
		if (!helper->body)
			return -ENOMEM;
	}
	return 1;
}

static void read_replies(struct helper *helper)
{
	for (int i = 0; i < FRAMES_PER_TURN; i++) {
		AUTO_FREE char *body = NULL;
		int status = read_frame(helper);

		if (status == 0)
			return;
		if (status < 0) {
			helper->renew = true;
			finish_call(helper, status);
			return;
		}
		body = helper->body;
		helper->body = NULL;
		helper->in_done = 0;
		if (helper->frame.last) {
			finish_call(helper, helper->frame.result);
			return;
		}
		if (helper->busy && helper->message)
			helper->message(helper->data, body, helper->frame.size);
	}
}

static void channel_ready(void *data);

static void write_request(struct helper *helper)
{
	int fd = helper->channel.fd;
	ssize_t sent = send(fd, helper->out + helper->out_done, helper->out_size - helper->out_done,
			    MSG_DONTWAIT | MSG_NOSIGNAL);
	bool was_partial = helper->out_done > 0;

	helper->out_done += (size_t)MAX(sent, 0);
	if (helper->out_done < helper->out_size) {
		(void)watch_start(&helper->channel, fd, EPOLLIN | EPOLLOUT, channel_ready, helper);
		return;
	}
	free(helper->out);
	helper->out = NULL;
	if (was_partial || helper->busy)
		(void)watch_start(&helper->channel, fd, EPOLLIN, channel_ready, helper);
}

static void channel_ready(void *data)
{
	struct helper *helper = data;

	if (helper->out)
		write_request(helper);
	read_replies(helper);
}

static void deadline_passed(void *data)
{
	struct helper *helper = data;

	/* It may be the daemon that was late. */
	read_replies(helper);
	if (!helper->busy || helper->deadline.active)
		return;
	if (held) {
		timer_start(&helper->deadline, HELD_RETRY_MS, deadline_passed, helper);
		return;
	}
	helper->overdue = helper->renew = true;
	finish_call(helper, -ETIMEDOUT);
}

static int start_process(struct helper *helper)
{
	int ends[2];
	int error;

	if (!forks_work())
		return -EAGAIN;
	if (!helper->mark) {
		void *page = mmap(NULL, sizeof(int64_t), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

		if (page == MAP_FAILED)
			return -errno;
		helper->mark = page;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	error = watch_start(&helper->channel, ends[0], EPOLLIN, channel_ready, helper);
	if (error) {
		close(ends[0]);
		close(ends[1]);
		return error;
	}
	helper->pid = fork();
	if (helper->pid == 0) {
		become_helper(helper, ends[1]);
		serve_requests(helper);
	}
	if (helper->pid < 0) {
		error = -errno;
		helper->pid = 0;
		watch_close(&helper->channel);
	}
	close(ends[1]);
	return error;
}

/* Ours is the one CPU that is known to work. The helper lets go of it once it is awake. */
static void bring_near(pid_t pid)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	(void)sched_setaffinity(pid, sizeof(here), &here);
}

int helper_call(struct helper *helper, const void *request, size_t size, int64_t deadline_ms)
{
	struct frame frame = { .size = (uint32_t)size };
	int error;

	if (!helper_is_idle(helper))
		return -EBUSY;
	error = helper->pid ? 0 : start_process(helper);
	if (error)
		return error;
	helper->out = malloc(sizeof(frame) + size);
	if (!helper->out)
		return -ENOMEM;
	memcpy(helper->out, &frame, sizeof(frame));
	if (size > 0)
		memcpy(helper->out + sizeof(frame), request, size);
	helper->out_size = sizeof(frame) + size;
	helper->out_done = 0;
	*helper->mark = 0;
	timer_stop(&helper->rest);
	if (helper->near)
		bring_near(helper->pid);
	write_request(helper);
	helper->busy = true;
	if (deadline_ms > 0)
		timer_start(&helper->deadline, deadline_ms, deadline_passed, helper);
	return 0;
}

void helper_await(struct helper *helper, int limit_ms)
{
	if (poll(&(struct pollfd){ helper->channel.fd, POLLIN }, 1, limit_ms) > 0)
		read_replies(helper);
}

bool helper_is_idle(const struct helper *helper)
{
	return !helper->busy &&
	       (helper->pid == 0 ? !held && !forks_are_blocked() : helper->channel.active);
}

bool helper_is_stuck(const struct helper *helper)
{
	return helper->overdue;
}

void helper_renew(struct helper *helper)
{
	helper->renew = helper->channel.active;
	if (helper->renew && !helper->busy)
		end_process(helper);
}

void helper_keep_ready(struct helper *helper)
{
	helper->near = true;
	helper->rest_ms = 0;
	if (helper->pid == 0 && !held)
		(void)start_process(helper);
}

void helpers_hold(bool hold)
{
	held = hold;
}

int64_t helper_last_mark(const struct helper *helper)
{
	return helper->mark ? *helper->mark : 0;
}
