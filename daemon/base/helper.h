/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Helper processes, for work that can block in the kernel.
 *
 * A helper is a fork of the daemon that serves one request at a time and stays for the next, so it
 * may keep caches in static variables. It starts with no descriptor but standard I/O. One that
 * misses its deadline is killed, and is not replaced until it has been reaped: stuck helpers cannot
 * pile up.
 */
#pragma once

#include "base/loop.h"

#define HELPER_MESSAGE_MAX (4 * MIB)

struct frame {
	uint32_t size; /* of the body that follows */
	int32_t result;
	uint32_t last;
};

/* Set those up to rest_ms, and zero the rest. No process starts until the first call. */
struct helper {
	const char *name; /* the process is called aw-NAME */
	/* In the helper. Its result, 0 or a negative errno value, goes to done(). */
	int (*serve)(const void *request, size_t size);
	/* In the daemon, for each helper_send(). May be NULL. */
	void (*message)(void *data, const void *message, size_t size);
	/* In the daemon, once a call. -ETIMEDOUT: deadline missed. -ECHILD: the helper died. */
	void (*done)(void *data, int result);
	void *data;
	int64_t rest_ms; /* its process ends when it has been idle this long, to save memory; or 0
			  */

	pid_t pid;
	bool busy, overdue, renew, near;
	volatile int64_t *mark; /* shared with the process */
	struct watch channel;
	struct timer deadline, reaper, rest;
	int64_t reap_ms;
	char *out; /* the request, until it is sent */
	size_t out_size, out_done;
	struct frame frame; /* the reply that is being read */
	char *body;
	size_t in_done;
};

/* -EBUSY unless idle. A deadline of 0 means none. May be called from done(). */
int helper_call(struct helper *helper, const void *request, size_t size, int64_t deadline_ms);
/* Waits at most this long for a reply, and takes it, while the loop stands still. */
void helper_await(struct helper *helper, int limit_ms);
bool helper_is_idle(const struct helper *helper);
/* Killed for a missed deadline, and still there. */
bool helper_is_stuck(const struct helper *helper);
/* The next call gets a new process, with the daemon's memory as it is then. */
void helper_renew(struct helper *helper);
/* For one that must work while a CPU is stuck: it starts now, stays, and wakes on our CPU. */
void helper_keep_ready(struct helper *helper);
/* While held, no process is started, and none is ended for a deadline or a rest. */
void helpers_hold(bool hold);

/* In the helper: sends a message to the daemon. */
void helper_send(const void *message, size_t size);
/* In the helper: its call is to end only when the program that it becomes does. */
void helper_stay_busy_after_exec(void);
/* In the helper: notes what it is about to touch, at no cost. 0 at the start of each call. */
void helper_mark(int64_t mark);
int64_t helper_last_mark(const struct helper *helper);
