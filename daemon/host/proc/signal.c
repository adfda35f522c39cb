// SPDX-License-Identifier: GPL-2.0-only

#include <signal.h>
#include <sys/syscall.h>

#include "host/proc/proc.h"

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424 /* the same on x86-64 and arm64 */
#endif

int signal_pinned(int pin, pid_t pid, int signal)
{
	if (pid <= 1 || pid == getpid())
		return -EPERM;
	if (pin < 0 || pin_is_reaped(pin))
		return -ESRCH;
	if (syscall(SYS_pidfd_send_signal, pin, signal, NULL, 0) == 0)
		return 0;
	if (errno == ESRCH)
		return -ESRCH;
	/* Before Linux 5.1. The pid would have to be freed and reused between these two calls. */
	if (pin_is_reaped(pin))
		return -ESRCH;
	return kill(pid, signal) < 0 ? -errno : 0;
}
