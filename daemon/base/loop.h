/* SPDX-License-Identifier: GPL-2.0-only */
/* The process's one event loop. Watches and timers belong to the caller, and start zeroed. */
#pragma once

#include <sys/epoll.h>

#include "base/macro.h"

typedef void loop_callback(void *data);

struct watch {
	int fd;
	bool active;
	loop_callback *ready;
	void *data;
};

struct timer {
	int64_t due_ms;
	bool active;
	loop_callback *expired;
	void *data;
	struct timer *next;
};

int loop_init(void);

/* Starts to watch a descriptor, or changes the events of a watch. */
int watch_start(struct watch *watch, int fd, uint32_t events, loop_callback *ready, void *data);
/* Stops an active watch and closes its descriptor. */
void watch_close(struct watch *watch);

/* Fires once. Starting an active timer moves it. */
void timer_start(struct timer *timer, int64_t delay_ms, loop_callback *expired, void *data);
/* The same at the next multiple of the period, so that all that is periodic wakes the host once. */
void timer_start_aligned(struct timer *timer, int64_t period_ms, loop_callback *expired,
			 void *data);
void timer_stop(struct timer *timer);

/* Waits at most this long, then serves one ready descriptor and the timers that are due. False if
 * no descriptor was ready. */
bool loop_step(int64_t limit_ms);
