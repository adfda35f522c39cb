// SPDX-License-Identifier: GPL-2.0-only
/*
 * Docker gives up a restart policy for good when a start fails, which it also does when a card's
 * device node is away for a reset. And a start that waits blocks docker stop, and dockerd's own
 * start. So the start is reported as done, while runc's init, which has no card open, still waits
 * to run the container's command. Once the cards are back the init is killed, and the policy starts
 * the container afresh, with the device nodes as they are then.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "accelwardctl/guard/guard.h"
#include "accelwardctl/runtime/runtime.h"
#include "host/proc/proc.h"
#include "store/store.h"

#define LOOK_EVERY_MS 500

static bool is_enabled(void)
{
	return wrapper_engines("runc") & ENGINE_DOCKER;
}

/* Looks after a pause. */
static bool is_still_out(const json_t *config)
{
	static struct usable_list list;
	static struct guard_verdict verdict;

	(void)poll(NULL, 0, LOOK_EVERY_MS);
	if (!is_enabled() || usable_load(&list) < 0)
		return false;
	guard_judge(config, &list, &verdict);
	return verdict.refused;
}

/* As fork(). The child keeps that one descriptor. */
static pid_t fork_waiter(int keep)
{
	pid_t child = fork();

	if (child == 0) {
		(void)setsid();
		(void)prctl(PR_SET_NAME, "aw-held");
		(void)signal(SIGPIPE, SIG_IGN);
		fd_close_others(keep);
	}
	return child;
}

/* Its standard error is what docker logs shows. */
static void tell_container(int pin, const char *notice)
{
	AUTO_CLOSE int fd = openat(pin, "fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0)
		(void)dprintf(fd, "%s\n", notice);
}

int hold_start(const char *bundle, const char *notice)
{
	AUTO_JSON json_t *config = NULL;
	AUTO_CLOSE int pin = -1;
	char path[PATH_MAX] = "";
	uint64_t init;
	pid_t child;
	int error;

	STR_ADD(path, "%s/init.pid", bundle);
	error = file_read_u64(path, 10, &init) ?: guard_load_config(bundle, &config);
	if (error)
		return error;
	if (init <= 1 || init > INT32_MAX)
		return -EINVAL;
	pin = pin_open((pid_t)init);
	if (pin < 0)
		return pin;
	child = fork_waiter(pin);
	if (child != 0)
		return child < 0 ? -errno : 0;
	tell_container(pin, notice);
	while (is_still_out(config) && !pin_has_exited(pin))
		continue;
	(void)signal_pinned(pin, (pid_t)init, SIGKILL);
	_exit(EXIT_SUCCESS);
}

/* The reset may take the card's node away before Docker's restart has come as far as runc. */
int hold_through_reset(const char *bundle, const char *id)
{
	AUTO_JSON json_t *config = NULL;
	int error = guard_load_config(bundle, &config);
	pid_t child;

	if (error)
		return error;
	child = fork_waiter(-1);
	if (child != 0)
		return child < 0 ? -errno : 0;
	while (is_still_out(config))
		continue;
	if (is_enabled() && docker_restart_policy(id).given_up)
		(void)execlp("docker", "docker", "start", "--", id, (char *)NULL);
	_exit(EXIT_SUCCESS);
}
