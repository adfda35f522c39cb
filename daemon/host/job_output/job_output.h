/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads faults from the output of the processes that use the cards. The logs stay open in the
 * calling process, so that one which is deleted can still be read. All of it can block on a job's
 * file system: call it in a helper.
 */
#pragma once
#include "base/macro.h"
#include "model/event.h"
#include "model/holder.h"

struct output_holder {
	uint64_t serial;
	pid_t pid;
	enum aw_vendor vendor;
	struct identity identity;
	bool exited;
};

/* The pid that the process itself would print. */
static inline pid_t output_holder_own_pid(const struct output_holder *holder)
{
	return holder->identity.container_pid ? holder->identity.container_pid : holder->pid;
}

/* Notes where its output goes, and returns why some is out of reach, or "". Repeat every few
 * seconds. */
const char *job_output_watch(const struct output_holder *holder, int64_t now_ms);

/*
 * Sends the faults in what is unread, each with the host pid of the process that it belongs to,
 * which may be another that shares the log. If there are none, and some of the output is out of
 * reach, sends an EVENT_NOTE that says why.
 */
void job_output_read(const struct output_holder *holder, int64_t now_ms, event_sink *sink,
		     void *data);

#define JOB_OUTPUT_SWEEP_MS (5 * SECOND_MS)

/*
 * Reads what is new in all logs, within a budget, and returns how many bytes that was. A fault is
 * sent by the next sweep or the one after, unless job_output_read() takes it first. What a log held
 * before it was found counts only for a job that started after since_wall_ms. The helper's mark is
 * the serial of the holder whose files are being touched.
 */
size_t job_output_sweep(int64_t now_ms, int64_t since_wall_ms, event_sink *sink, void *data);

/* Closes its logs. */
void job_output_forget(const struct output_holder *holder);

void job_output_send_gap(pid_t pid, const char *reason, event_sink *sink, void *data);
