// SPDX-License-Identifier: GPL-2.0-only
#include "base/fork_check.h"

#include <sys/wait.h>

#include "base/helper.h"

#define LOOKS 30
#define LOOK_MS 100

static bool started;

/* It takes the host's locks as a fork does, and copies no memory: an alert may be waiting. */
static int try_one(UNUSED const void *request, UNUSED size_t size)
{
	pid_t child = vfork(); /* NOLINT: the child only exits */

	if (child == 0)
		_exit(EXIT_SUCCESS);
	if (child > 0)
		(void)waitpid(child, NULL, 0);
	return 0;
}

static void tried(UNUSED void *data, UNUSED int result)
{
}

static struct helper checker = { "fork", try_one, NULL, tried };

void fork_check_start(void)
{
	helper_keep_ready(&checker);
	started = true;
}

bool forks_are_blocked(void)
{
	return checker.busy;
}

bool forks_work(void)
{
	if (!started || checker.busy)
		return !checker.busy;
	/* To replace the checker takes a fork that nothing can check. */
	started = false;
	(void)helper_call(&checker, NULL, 0, 0);
	started = true;
	for (int looks = 0; looks < LOOKS && checker.busy; looks++)
		helper_await(&checker, LOOK_MS);
	return !checker.busy;
}
