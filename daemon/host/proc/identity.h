/* SPDX-License-Identifier: GPL-2.0-only */
/* Who a process is, from /proc and the container runtimes' state files. No runtime is called. */
#pragma once

#include "model/holder.h"

/*
 * All but the command and the model. It does not touch the process's memory, but reads files that
 * may be on a hung disk: run it in a helper. -ESRCH if the process is gone; a zombie is still read.
 */
int identity_read(pid_t pid, struct identity *ret);

/* The command and the model. It blocks for as long as the process's address space is locked. */
void identity_read_command(pid_t pid, struct identity *identity);

/* Only /proc/PID/stat: comm, parent, group, start_ticks and kernel_thread. It cannot block on a
 * disk. */
int identity_read_stat(pid_t pid, struct identity *ret);
