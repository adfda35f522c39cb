/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pauses a process so that anyone can undo it: a file in the folder names each paused process, and
 * is written before the signal.
 */
#pragma once

#include <sys/types.h>

#include "base/macro.h"

/* until_ms is monotonic. -EALREADY: someone else has stopped it, so it is not ours to resume. */
int pause_process(const char *folder, int pin, pid_t pid, int64_t until_ms);
/* Also 0 if it has ended, or its pid is another's by now. */
int pause_resume(const char *folder, pid_t pid);
/* Resumes those whose time is up by then. Returns how many, or the first error. */
int pause_resume_due(const char *folder, int64_t now_ms);
