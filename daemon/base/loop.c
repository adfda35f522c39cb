// SPDX-License-Identifier: GPL-2.0-only
#include "base/loop.h"

#include "base/clock.h"

static int epoll_fd = -1;
static struct timer *timers; /* soonest first */

int loop_init(void)
{
	if (epoll_fd < 0)
		epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return epoll_fd < 0 ? -errno : 0;
}

int watch_start(struct watch *watch, int fd, uint32_t events, loop_callback *ready, void *data)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };

	if (epoll_ctl(epoll_fd, watch->active ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, &event) < 0)
		return -errno;
	*watch = (struct watch){ .fd = fd, .active = true, .ready = ready, .data = data };
	return 0;
}

void watch_close(struct watch *watch)
{
	if (!watch->active)
		return;
	(void)epoll_ctl(epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
	close(watch->fd);
	watch->active = false;
}

void timer_stop(struct timer *timer)
{
	for (struct timer **link = &timers; timer->active && *link; link = &(*link)->next)
		if (*link == timer) {
			*link = timer->next;
			break;
		}
	timer->active = false;
}

void timer_start(struct timer *timer, int64_t delay_ms, loop_callback *expired, void *data)
{
	int64_t due_ms = clock_monotonic_ms() + MAX(delay_ms, 0);
	struct timer **link = &timers;

	timer_stop(timer);
	while (*link && (*link)->due_ms <= due_ms)
		link = &(*link)->next;
	*timer = (struct timer){ due_ms, true, expired, data, *link };
	*link = timer;
}

void timer_start_aligned(struct timer *timer, int64_t period_ms, loop_callback *expired, void *data)
{
	timer_start(timer, period_ms - clock_monotonic_ms() % period_ms, expired, data);
}

bool loop_step(int64_t limit_ms)
{
	struct epoll_event event;
	int64_t now_ms = clock_monotonic_ms();
	bool was_due = timers && timers->due_ms <= now_ms, ready;

	if (timers)
		limit_ms = MIN(limit_ms, MAX(timers->due_ms - now_ms, 0));
	/* One at a time: a callback may close any other watch. epoll takes them in turn. */
	ready = epoll_wait(epoll_fd, &event, 1, (int)limit_ms) == 1;
	if (ready) {
		const struct watch *watch = event.data.ptr;

		watch->ready(watch->data);
	}
	now_ms = clock_monotonic_ms();
	/* What a callback has put off waits for the next step, so that an alert can go first. */
	while ((was_due || !ready) && timers && timers->due_ms <= now_ms) {
		struct timer *timer = timers;

		timer_stop(timer);
		timer->expired(timer->data);
	}
	return ready;
}
