// SPDX-License-Identifier: GPL-2.0-only
/* Decides what to do about the watchdog, and does it. */
#include "watchdog/watchdog.h"

#include <glob.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/str.h"

const char *watchdog_ruled_out(const struct config *config)
{
	if (config->mode == AW_MODE_OBSERVE || path_has_root())
		return "observe mode arms no watchdog";
	return config->watchdog ? NULL : "switched off by [watchdog] enabled";
}

static bool has_crash_kernel(void)
{
	uint64_t loaded;

	return file_read_u64(PATH("/sys/kernel/kexec_crash_loaded"), 10, &loaded) == 0 && loaded;
}

int watchdog_wanted_s(const struct config *config)
{
	return (int)(MAX(config->watchdog_timeout_ms,
			 has_crash_kernel() ? config->watchdog_kdump_ms : 0) /
		     SECOND_MS);
}

static PRINTF(3, 4) void decline(struct watchdog_plan *plan, enum coverage_state state,
				 const char *format, ...)
{
	va_list args;

	plan->arm = false;
	plan->coverage.state = state;
	va_start(args, format);
	(void)vsnprintf(plan->coverage.reason, sizeof(plan->coverage.reason), format, args);
	va_end(args);
}

static void leave_to_owner(struct watchdog_plan *plan)
{
	const struct watchdog_device *device = &plan->order.device;
	int pid = watchdog_holder(device);
	char owner[64] = "another program";
	char comm[32];

	if (pid && file_read_line(PATH("/proc/%d/comm", pid), comm, sizeof(comm)) == 0)
		(void)snprintf(owner, sizeof(owner), "%s (pid %d)", str_clean(comm), pid);
	plan->foreign = true;
	decline(plan, COVERAGE_PARTIAL,
		"%s keeps %s (%s), so its settings decide when a hung host is reset; accelward "
		"reports the reset afterwards",
		owner, device->node, device->identity);
}

/* watchdog(8) starts after us, and would find its device taken. */
static bool has_watchdog_service(void)
{
	glob_t links;

	if (glob(PATH("/etc/systemd/system/*.wants/watchdog.service"), 0, NULL, &links))
		return false;
	globfree(&links);
	return true;
}

static void decline_for_no_device(struct watchdog_plan *plan, const struct config *config,
				  int error)
{
	if (config->watchdog_device[0])
		decline(plan, COVERAGE_NONE, "[watchdog] device: %s %s", config->watchdog_device,
			error == -ENOTTY ? "is not a watchdog" : "does not exist");
	else if (file_exists(PATH("/dev/ipmi0")))
		decline(plan, COVERAGE_NONE,
			"no hardware watchdog is loaded, so a hung host stays hung; the BMC has "
			"one: modprobe ipmi_watchdog");
	else if (config->watchdog_softdog)
		decline(plan, COVERAGE_NONE,
			"no hardware watchdog, and softdog could not be loaded");
	else
		decline(plan, COVERAGE_NONE,
			"no hardware watchdog, so a hung host stays hung; [watchdog] softdog = on "
			"resets one whose tasks no longer run, but not one whose CPUs have all "
			"stopped");
}

struct watchdog_plan watchdog_plan(const struct config *config, const struct pingers *ours)
{
	struct watchdog_plan plan = { .arm = true };
	const struct watchdog_device *device = &plan.order.device;
	bool named = config->watchdog_device[0];
	int error = watchdog_choose(config->watchdog_device, &plan.order.device);
	bool is_ours = ours->armed && str_equal(ours->order.device.node, device->node);

	plan.order.timeout_s = watchdog_wanted_s(config);
	plan.order.pretimeout_s = (int)(config->watchdog_pretimeout_ms / SECOND_MS);
	if (error || (device->software && !device->active && !named && !config->watchdog_softdog))
		decline_for_no_device(&plan, config, error);
	/* Where sysfs has no state, this saves starting the unit at each try. */
	else if (device->active ? !is_ours : ours->error == -EBUSY && watchdog_holder(device))
		leave_to_owner(&plan);
	else if (!named && has_watchdog_service())
		decline(&plan, COVERAGE_NONE,
			"%s is left to watchdog.service, which is enabled but has not started it; "
			"to take it, set [watchdog] device",
			device->node);
	else if (device->software && !named && !config->watchdog_softdog)
		decline_for_no_device(&plan, config, 0);
	else if (device->nowayout != NOWAYOUT_NO && !config->watchdog_nowayout)
		decline(&plan, COVERAGE_NONE,
			"%s (%s) %s nowayout: once started it cannot be stopped, so it is left "
			"alone; to arm it, set [watchdog] nowayout = on",
			device->node, device->identity,
			device->nowayout == NOWAYOUT_YES ? "is" : "may be");
	return plan;
}

static bool fulfils(const struct pingers *pingers, const struct pinger_order *order)
{
	return pingers->armed && pingers->alive == PINGER_COUNT &&
	       str_equal(pingers->order.device.node, order->device.node) &&
	       pingers->order.timeout_s == order->timeout_s &&
	       pingers->order.pretimeout_s == order->pretimeout_s;
}

static void start(struct watchdog_plan *plan)
{
	int error = pingers_start(&plan->order);

	if (error == -EBUSY)
		leave_to_owner(plan);
	else if (error)
		decline(plan, COVERAGE_NONE, "%s is not armed: %s", plan->order.device.node,
			error == -ERANGE     ? "its timeout is too short to be safe"
			: error == -EALREADY ? "the last pingers have not gone yet"
					     : strerror(-error));
}

struct watchdog_plan watchdog_settle(const struct config *config)
{
	static char *const modprobe[] = { "modprobe", "-q", "softdog", NULL };
	struct pingers pingers = pingers_find();
	struct watchdog_plan plan = { .arm = true, .order = pingers.order };
	struct watchdog_device device;
	pid_t child;

	/* Once we have started a timer that cannot be stopped, no setting may end its pings. */
	if (pingers.armed && pingers.unstoppable && !path_has_root()) {
		if (pingers.alive == 0)
			start(&plan);
		return plan;
	}
	if (watchdog_ruled_out(config)) {
		decline(&plan, COVERAGE_NONE, "%s", watchdog_ruled_out(config));
		return plan;
	}
	if (config->watchdog_softdog && watchdog_choose("", &device) == -ENODEV &&
	    posix_spawn(&child, "/sbin/modprobe", NULL, NULL, modprobe, environ) == 0)
		(void)waitpid(child, NULL, 0);
	plan = watchdog_plan(config, &pingers);
	if (!plan.arm)
		pingers_dismiss();
	else if (!fulfils(&pingers, &plan.order))
		start(&plan);
	return plan;
}

struct coverage pingers_coverage(const struct pingers *pingers, int64_t now_ms)
{
	const struct watchdog_device *device = &pingers->order.device;
	struct coverage coverage = { COVERAGE_PARTIAL };
	const char *gap = NULL;

	if (pingers->alarm_only)
		gap = "it only raises an alarm";
	else if (now_ms - pingers->ping_ms > pingers->timeout_s * SECOND_MS / 2)
		gap = "it is not taking pings";
	else if (device->software)
		gap = "it is a kernel timer, and cannot reset a host whose CPUs have all stopped";
	else if (pingers->alive < PINGER_COUNT)
		gap = "one of its two pingers has gone";
	else if (has_crash_kernel() && pingers->reach_s < pingers->order.timeout_s * 9 / 10)
		gap = "it may cut a kdump short, unless the crash kernel loads this driver";
	else
		coverage.state = COVERAGE_FULL;
	STR_ADD(coverage.reason, "%s (%s) is armed at %d s", device->node, device->identity,
		pingers->timeout_s);
	if (pingers->pretimeout_s > 0)
		STR_ADD(coverage.reason, ", with a pretimeout of %d s", pingers->pretimeout_s);
	if (pingers->unstoppable)
		STR_ADD(coverage.reason, ", and cannot be stopped until a reboot");
	if (gap)
		STR_ADD(coverage.reason, "; %s", gap);
	return coverage;
}
