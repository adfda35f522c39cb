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

#include "base/macro.h"

#define HELPER_MESSAGE_MAX (4 * MIB)

struct helper_ops {
	const char *name; /* the process is called aw-NAME */
	/* In the helper. Its result, 0 or a negative errno value, goes to done(). */
	int (*serve)(const void *request, size_t size);
	/* In the daemon, for each helper_send(). May be NULL. */
	void (*message)(void *data, const void *message, size_t size);
	/* In the daemon, once a call. -ETIMEDOUT: deadline missed. -ECHILD: the helper died. */
	void (*done)(void *data, int result);
};

struct helper;

/* No process starts until the first call. A helper lasts as long as the daemon. */
struct helper *helper_new(const struct helper_ops *ops, void *data);

/* -EBUSY unless idle. A deadline of 0 means none. May be called from done(). */
int helper_call(struct helper *helper, const void *request, size_t size, int64_t deadline_ms);
/* Who the callbacks of the next call are for. */
void helper_set_data(struct helper *helper, void *data);
bool helper_is_idle(const struct helper *helper);
/* Killed for a missed deadline, and still there. */
bool helper_is_stuck(const struct helper *helper);
/* The next call gets a new process, with the daemon's memory as it is then. */
void helper_renew(struct helper *helper);
/* Its process ends whenever it has been idle this long, to save memory. 0, the default: never. */
void helper_rest_after(struct helper *helper, int64_t idle_ms);
/* For one that must work while a CPU is stuck: it starts now, stays, and wakes on our CPU. */
void helper_keep_ready(struct helper *helper);
/* While held, no process is started, and none is ended for a deadline or a rest. */
void helpers_hold(bool hold);

/* In the helper: sends a message to the daemon. */
void helper_send(const void *message, size_t size);
/* In the helper: notes what it is about to touch, at no cost. 0 at the start of each call. */
void helper_mark(int64_t mark);
int64_t helper_last_mark(const struct helper *helper);
