// SPDX-License-Identifier: GPL-2.0-only
/* The loop, and the traffic between the core and the parts. */
#include "service/service.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "accelwardd/ops.h"
#include "base/clock.h"
#include "base/loop.h"
#include "base/notify.h"

#define BUSY_STEP_MS 50

#define CALL_PARTS(hook, ...)                                                           \
	for (const struct part *const *part = parts; part < parts + part_count; part++) \
		if ((*part)->hook)                                                      \
	(*part)->hook(__VA_ARGS__)

static struct core *core;

static int64_t started_ms;
static bool ready, announced, stopping;

struct core *service_core(void)
{
	core_set_time(core, clock_monotonic_ms(), clock_wall_ms());
	return core;
}

bool service_is_ready(void)
{
	return ready;
}

int64_t service_started_ms(void)
{
	return started_ms;
}

void service_event(const struct event *event)
{
	struct event timed = *event;
	bdf_t cards[CARDS_MAX];

	service_core();
	if (timed.time_ms == TIME_UNKNOWN || timed.time_ms > core->now_ms)
		timed.time_ms = core->now_ms;
	if (timed.wall_ms == TIME_UNKNOWN)
		timed.wall_ms = core->wall_ms - (core->now_ms - timed.time_ms);
	if (core_cards_of(core, &timed, cards) < 0)
		return;
	CALL_PARTS(event, &timed);
	core_event(core, &timed);
}

void service_process_changed(const struct process *process)
{
	CALL_PARTS(process, process);
}

void service_card_changed(const struct card *card)
{
	CALL_PARTS(card, card);
}

void service_card_cleared(const struct card *card, bool by_operator)
{
	CALL_PARTS(cleared, card, by_operator);
}

void service_collect_status(json_t *status)
{
	CALL_PARTS(status, status);
	if (!core->maintenance)
		return;
	json_object_set_new(status, "mode", json_string(mode_name(core->mode)));
	maintenance_amend_status(status);
}

void service_collect_gaps(void)
{
	CALL_PARTS(gaps);
}

/* The module must have the new mode before the core asks it for a fence. */
static void apply_settings(void)
{
	if (!ready)
		return;
	CALL_PARTS(reload);
	core_resume(service_core());
}

void service_set_maintenance(bool on)
{
	core_maintenance(service_core(), on);
	apply_settings();
}

static void reload(void)
{
	struct config config = core->config;
	bool good;

	config.mode = (int)core->mode;
	good = config_again(&config);
	core_configure(service_core(), &config);
	apply_settings();
	if (good)
		service_log(PRIORITY_INFO, "Config reloaded. Mode: %s.", mode_name(core->mode));
}

static void take_signal(void *data)
{
	const struct watch *watch = data;
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGHUP)
		reload();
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
	timer_start(data, SECOND_MS, tick, data);
	announced = announced || notify_manager("READY=1");
	if (ticks++ % 4 == 0)
		(void)notify_manager("WATCHDOG=1");
	CALL_PARTS(tick);
}

static int start(void)
{
	int result = loop_init() ?: watch_signals();

	for (size_t i = 0; i < part_count && result == 0; i++)
		result = parts[i]->start ? parts[i]->start() : 0;
	if (result < 0)
		return result;
	ready = true;
	core_resume(service_core());
	CALL_PARTS(ready);
	status_write(true);
	service_log(PRIORITY_INFO, "accelwardd " ACCELWARD_VERSION " is ready: %d card%s, mode %s.",
		    core->card_count, core->card_count == 1 ? "" : "s", mode_name(core->mode));
	announced = notify_manager("READY=1");
	start_deadline_end();
	return 0;
}

int service_run(const struct config *config)
{
	static struct timer ticker;
	int result;

	started_ms = clock_monotonic_ms();
	core = core_new(config, &service_ops);
	result = core ? start() : -ENOMEM;
	if (result < 0)
		return result;
	timer_start(&ticker, SECOND_MS, tick, &ticker);
	while (!stopping) {
		core_tick(service_core());
		loop_step(core_is_busy(core) ? BUSY_STEP_MS : SECOND_MS);
	}
	(void)notify_manager("STOPPING=1");
	core_resume_paused(service_core());
	core_flush(core);
	for (size_t i = part_count; i-- > 0;)
		if (parts[i]->stop)
			parts[i]->stop();
	return 0;
}
