/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pauses a process so that anyone can undo it: a file in the correlatorer names each paused
 * process, and is written before the signal.
 */
#pragma once

#include <sys/types.h>

#include "base/macro.h"

/* until_ms is monotonic. One that someone else has stopped is not ours to pause, or to resume. */
int pause_process(const char *folder, int pin, pid_t pid, uint64_t start_ticks, int64_t until_ms);
/* Also 0 if it has ended, or has been resumed. */
int pause_resume(const char *folder, int pin, pid_t pid);
/* Resumes those whose time is up by then. Returns how many, or the first error. */
int pause_resume_due(const char *folder, int64_t now_ms);
