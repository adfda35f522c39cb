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
/* A daemon that restarts, or is late, must not let a container go in the middle of a reset. */
#define UNKNOWN_MS (30 * SECOND_MS)

static bool is_enabled(void)
{
	return wrapper_engines("runc") & ENGINE_DOCKER;
}

/* By address, since a reset may hide a chip's other ids. */
struct awaited_chip {
	bdf_t device;
	int chip;
};

static int find_awaited(const json_t *config, struct usable_list *list, struct awaited_chip *ret)
{
	static struct guard_verdict verdict;
	int count = 0;

	if (usable_load(list) < 0)
		return 0;
	guard_judge(config, list, &verdict);
	for (int i = 0; i < list->count; i++)
		if (verdict.given[i] && usable_keeps_off(list, &list->chips[i]))
			ret[count++] =
				(struct awaited_chip){ list->chips[i].device, list->chips[i].chip };
	return count;
}

/* No if any of them is out of service, and yes if all are back. */
static enum usable look_at(struct usable_list *list, const struct awaited_chip *awaited, int count)
{
	int back = 0;

	if (usable_load(list) < 0)
		return USABLE_UNKNOWN;
	for (const struct usable_chip *chip = list->chips; chip < list->chips + list->count; chip++)
		for (int i = 0; i < count; i++) {
			if (awaited[i].device != chip->device || awaited[i].chip != chip->chip)
				continue;
			if (usable_keeps_off(list, chip))
				return USABLE_NO;
			back += chip->usable != USABLE_UNKNOWN;
		}
	return back >= count ? USABLE_YES : USABLE_UNKNOWN;
}

/* It also ends when Docker is no longer guarded, and with the process that is pinned, if one is. */
static void wait_for_chips(const json_t *config, int pin)
{
	static struct usable_list list;
	struct awaited_chip awaited[USABLE_CHIPS_MAX];
	int count = find_awaited(config, &list, awaited);

	for (int unknown = 0; unknown < UNKNOWN_MS / LOOK_EVERY_MS;) {
		enum usable usable;

		(void)poll(NULL, 0, LOOK_EVERY_MS);
		usable = look_at(&list, awaited, count);
		if (usable == USABLE_YES || !is_enabled() || (pin >= 0 && pin_has_exited(pin)))
			return;
		unknown = usable == USABLE_UNKNOWN ? unknown + 1 : 0;
	}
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
	wait_for_chips(config, pin);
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
	wait_for_chips(config, -1);
	if (is_enabled() && docker_restart_policy(id).given_up)
		(void)execlp("docker", "docker", "start", "--", id, (char *)NULL);
	_exit(EXIT_SUCCESS);
}
