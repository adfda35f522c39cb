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

static bool must_wait(const json_t *config)
{
	static struct usable_list list;
	static struct guard_verdict verdict;

	if (!(wrapper_engines("runc") & ENGINE_DOCKER) || usable_load(&list) < 0)
		return false;
	guard_judge(config, &list, &verdict);
	return verdict.refused;
}

/* Its standard error is what docker logs shows. */
static void tell_container(int pin, const char *notice)
{
	AUTO_CLOSE int fd = openat(pin, "fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0)
		(void)dprintf(fd, "%s\n", notice);
}

static void wait_for_cards(const json_t *config, int pin, pid_t init, const char *notice)
{
	(void)setsid();
	(void)prctl(PR_SET_NAME, "aw-held");
	(void)signal(SIGPIPE, SIG_IGN);
	fd_close_others(pin);
	tell_container(pin, notice);
	do {
		(void)poll(NULL, 0, LOOK_EVERY_MS);
		if (pin_has_exited(pin))
			return;
	} while (must_wait(config));
	(void)signal_pinned(pin, init, SIGKILL);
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
	child = fork();
	if (child == 0) {
		wait_for_cards(config, pin, (pid_t)init, notice);
		_exit(EXIT_SUCCESS);
	}
	return child < 0 ? -errno : 0;
}
