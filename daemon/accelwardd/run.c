// SPDX-License-Identifier: GPL-2.0-only
/* The daemon's loop, its signals, and its word to systemd. */
#include <signal.h>
#include <sys/signalfd.h>

#include "accelwardd/accelwardd.h"
#include "base/clock.h"
#include "base/loop.h"
#include "base/notify.h"

#define BUSY_STEP_MS 50

static bool announced, stopping;

static void take_signal(void *data)
{
	const struct watch *watch = data;
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGHUP)
		config_reload();
	else
		stopping = true;
}

static int watch_signals(void)
{
	static struct watch watch;
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return fd < 0 ? -errno : watch_start(&watch, fd, EPOLLIN, take_signal, &watch);
}

static void tick(void *data)
{
	static unsigned int ticks;

	if (stopping)
		return;
	timer_start_aligned(data, SECOND_MS, tick, data);
	announced = announced || notify_manager("READY=1");
	if (ticks++ % 4 == 0)
		(void)notify_manager("WATCHDOG=1");
	service_tick();
}

/*
 * A tick goes through every card and process. So that ticks cannot crowd out the inputs on a large
 * host, those that wait are taken for four times as long as the last tick took.
 */
static void turn(struct core *core)
{
	int64_t began_ms = service_core()->now_ms, tick_ms, until_ms;

	core_tick(core);
	tick_ms = clock_monotonic_ms() - began_ms;
	if (!loop_step(core_is_busy(core) ? BUSY_STEP_MS : SECOND_MS) || tick_ms <= 1)
		return;
	until_ms = clock_monotonic_ms() + 4 * tick_ms;
	while (clock_monotonic_ms() < until_ms && loop_step(0))
		continue;
}

int daemon_run(const struct config *config)
{
	static struct timer ticker;
	struct core *core = core_new(config, &daemon_ops);
	int result = core ? loop_init() ?: watch_signals() ?: service_start(core, daemon_parts, daemon_part_count) : -ENOMEM;

	if (result < 0)
		return result;
	status_write(true);
	service_log(PRIORITY_INFO, "accelwardd " ACCELWARD_VERSION " is ready: %d card%s, mode %s.",
		    core->card_count, core->card_count == 1 ? "" : "s", mode_name(core->mode));
	announced = notify_manager("READY=1");
	start_deadline_end();
	timer_start(&ticker, SECOND_MS, tick, &ticker);
	while (!stopping)
		turn(core);
	(void)notify_manager("STOPPING=1");
	service_stop();
	return 0;
}
