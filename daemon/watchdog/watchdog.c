// SPDX-License-Identifier: GPL-2.0-only
/* Sees that pingers run when the settings want them. The pings do not depend on this part. */
#include "watchdog/watchdog.h"

#include "base/clock.h"
#include "base/helper.h"
#include "base/loop.h"
#include "service/service.h"

#define SETTLE_DEADLINE_MS MINUTE_MS
#define LEAVE_MS (3 * SECOND_MS)
/* The install script makes this while it stops a daemon that it is about to replace. */
#define UPGRADING_PATH RUN_FOLDER "/upgrading"
/* Drivers come late in a boot, so look often at first. */
#define RETRY_FIRST_MS SECOND_MS
#define RETRY_LONGEST_MS MINUTE_MS
/* The kernel itself calls a grace period stalled after 21 s. */
#define LIFE_ALERT_MS (30 * SECOND_MS)

static struct helper helper;
static struct pingers pingers;
static struct watchdog_plan plan = { .coverage = { COVERAGE_NONE, _("not armed yet") } };
static struct coverage coverage;
static bool settled, unsettled;
static int64_t retry_ms, retry_at_ms, settled_ms;

static bool is_pinged(void)
{
	return pingers.armed && pingers.alive > 0;
}

int watchdog_armed_s(void)
{
	if (is_pinged())
		return pingers.timeout_s;
	return plan.foreign ? -1 : 0;
}

bool watchdog_is_bmcs(void)
{
	return is_pinged() && str_equal(pingers.order.device.identity, "IPMI");
}

bool watchdog_bmc_ping_is_late(void)
{
	int64_t period_ms = pingers_period_ms(&pingers);

	return watchdog_is_bmcs() &&
	       clock_monotonic_ms() - pingers.ping_ms > period_ms + MAX(period_ms / 2, SECOND_MS);
}

bool watchdog_is_wanted(void)
{
	return !watchdog_ruled_out(&service_core()->config);
}

const char *watchdog_why_not(void)
{
	return settled && !plan.arm ? plan.coverage.reason : NULL;
}

int64_t life_alert_ms(const struct config *config)
{
	return MIN(config->dead_after_ms ? config->dead_after_ms / 2 : LIFE_ALERT_MS,
		   LIFE_ALERT_MS);
}

static void look(void)
{
	const char *ruled_out = watchdog_ruled_out(&service_core()->config);
	struct coverage now = ruled_out ? (struct coverage){ COVERAGE_NONE } : plan.coverage;

	pingers = pingers_find();
	/* Pingers that are being replaced are not news. */
	if (coverage.reason[0] && !helper_is_idle(&helper))
		return;
	if (is_pinged())
		now = pingers_coverage(&pingers, clock_monotonic_ms());
	else if (ruled_out || plan.arm)
		STR_SET(now.reason,
			ruled_out ?: _("its pingers have gone, and are being started again"));
	if (str_equal(now.reason, coverage.reason))
		return;
	coverage = now;
	if (settled)
		service_log(now.state == COVERAGE_FULL ? PRIORITY_INFO : PRIORITY_NOTICE,
			    "watchdog: %s", now.reason);
	service_status_changed();
}

/* Pingers never fork once they run, so only new ones can bring new testers. */
static bool lacks_testers(void)
{
	struct pingers now = pingers_find();
	struct life life;

	return now.armed && now.alive > 0 && !now.unstoppable && !pingers_life(&life);
}

static int settle(const void *config, UNUSED size_t size)
{
	struct watchdog_plan outcome;

	if (lacks_testers())
		(void)pingers_stop();
	outcome = watchdog_settle(config);
	helper_send(&outcome, sizeof(outcome));
	return 0;
}

static void take_plan(UNUSED void *data, const void *message, size_t size)
{
	if (size == sizeof(plan))
		memcpy(&plan, message, size);
}

static void settle_done(UNUSED void *data, int result)
{
	if (result < 0) {
		plan = (struct watchdog_plan){ .arm = false };
		STR_ADD(plan.coverage.reason, _("could not be armed: %s"), strerror(-result));
	}
	settled = true;
	settled_ms = clock_monotonic_ms();
	look();
	helper_renew(&helper);
}

static bool needs_settling(const struct config *config)
{
	if (pingers.armed && pingers.unstoppable)
		return pingers.alive == 0;
	if (watchdog_ruled_out(config))
		return false;
	/* sbd may have been set up since. */
	if (clock_monotonic_ms() - settled_ms >= RETRY_LONGEST_MS)
		return true;
	return unsettled || !is_pinged() || pingers.alive < PINGER_COUNT ||
	       pingers.order.timeout_s != watchdog_wanted_s(config) || lacks_testers();
}

static void tick(void)
{
	const struct config *config = &service_core()->config;
	int64_t now_ms = clock_monotonic_ms();

	look();
	if (watchdog_ruled_out(config) && pingers.alive > 0 && !pingers.unstoppable)
		pingers_dismiss();
	if (!needs_settling(config)) {
		retry_ms = retry_at_ms = 0;
	} else if (now_ms >= retry_at_ms &&
		   helper_call(&helper, config, sizeof(*config), SETTLE_DEADLINE_MS) == 0) {
		unsettled = false;
		retry_ms = pingers.unstoppable
				   ? RETRY_FIRST_MS
				   : MIN(MAX(retry_ms * 3 / 2, RETRY_FIRST_MS), RETRY_LONGEST_MS);
		retry_at_ms = now_ms + retry_ms;
	}
}

static void reload(void)
{
	unsettled = true;
	retry_ms = retry_at_ms = 0;
	tick();
}

static int start(void)
{
	helper = (struct helper){ "arm", settle, take_plan, settle_done };
	reload();
	return 0;
}

static void status(json_t *snapshot)
{
	status_put_coverage(snapshot, "watchdog", coverage);
}

/* Whoever stops the service may want the device next, so wait until it is free. */
static void stop(void)
{
	int64_t end_ms = clock_monotonic_ms() + LEAVE_MS;

	if (file_exists(PATH(UPGRADING_PATH)))
		return;
	/* Pingers that cannot be stopped go on, but reset no host that still schedules. */
	pingers_set_policy(&(struct life_policy){ 0 });
	while (clock_monotonic_ms() < end_ms) {
		pingers = pingers_find();
		if (helper_is_idle(&helper) && (pingers.alive == 0 || pingers.unstoppable))
			break;
		if (helper_is_idle(&helper))
			pingers_dismiss();
		loop_step(20);
	}
	/* systemd may still be starting them. */
	pingers_dismiss();
	if (!is_pinged())
		coverage =
			(struct coverage){ COVERAGE_NONE, _("disarmed when the daemon stopped") };
}

const struct part watchdog_part = {
	.start = start, .reload = reload, .tick = tick, .status = status, .stop = stop
};
