// SPDX-License-Identifier: GPL-2.0-only
/* Tells systemd that the start is over when it takes too long, as it does on a disk that hangs. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "accelwardd/accelwardd.h"
#include "base/notify.h"

#define DEADLINE_S 10

static pid_t child;

void start_deadline_begin(void)
{
	pid_t parent = getpid();

	child = getenv("NOTIFY_SOCKET") ? fork() : -1;
	if (child != 0)
		return;
	(void)prctl(PR_SET_NAME, "aw-start");
	(void)prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_SUCCESS);
	sleep(DEADLINE_S);
	(void)notify_manager("READY=1");
	/* systemd takes a message only from a process that is still there. */
	for (;;)
		pause();
}

void start_deadline_end(void)
{
	if (child > 0 && kill(child, SIGKILL) == 0)
		(void)waitpid(child, NULL, 0);
}
