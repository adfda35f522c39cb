// SPDX-License-Identifier: GPL-2.0-only
/* Runs the hooks: each in a helper of its own, one alert at a time, so that none waits for another.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/loop.h"
#include "report/hook_input.h"
#include "report/json.h"
#include "service/hooks.h"
#include "store/json_file.h"

#define PAUSE_FIRST_MS (2 * SECOND_MS)
#define PAUSE_LONGEST_MS MINUTE_MS
#define STOP_WAIT_MS (3 * SECOND_MS)
/* A hook that reboots the host or restarts the daemon must not do so for ever. */
#define UNFINISHED_MAX 3

struct order {
	struct path path;
	int64_t timeout_ms;
	struct delivery delivery;
	char alert[];
};

static struct lane {
	char hook[HOOK_NAME_MAX]; /* empty while the lane is free */
	struct helper *helper;
	uint64_t serial, incident; /* of the alert that it is running on; else 0 */
	int64_t pause_ms, retry_ms;
	char trouble[sizeof(((struct hook_outcome *)0)->detail)];
} lanes[HOOKS_MAX];

static bool stopping;

static void send_outcome(const struct hook_outcome *outcome)
{
	helper_send(outcome, sizeof(*outcome));
}

static int serve(const void *request, UNUSED size_t size)
{
	const struct order *order = request;
	AUTO_JSON json_t *alert = json_loads(order->alert, 0, NULL);
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *line = NULL;
	struct hook_environment environment;

	hook_add_delivery(alert, &order->delivery);
	hook_environment_fill(&environment, alert);
	text = json_dumps(alert, JSON_STORED);
	if (!text || asprintf(&line, "%s\n", text) < 0)
		return -ENOMEM;
	hook_run(&(struct hook_job){ order->path.text, line, environment.list, order->timeout_ms },
		 send_outcome);
	return 0;
}

static void note_failure(struct lane *lane, struct debt *debt, const char *detail)
{
	lane->pause_ms = MIN(MAX(2 * lane->pause_ms, PAUSE_FIRST_MS), PAUSE_LONGEST_MS);
	lane->retry_ms = clock_monotonic_ms() + lane->pause_ms;
	STR_SET(lane->trouble, detail);
	if (!debt)
		return;
	debt->unfinished = 0;
	if (debt->tries++ == 0)
		service_log(PRIORITY_WARNING, "Hook %s failed on incident %llu: %s", lane->hook,
			    (unsigned long long)lane->incident, detail);
}

static void conclude(struct lane *lane, const struct hook_outcome *outcome)
{
	static const char *const results[] = { "done", "failed", "skipped" };
	struct spooled *alert = hook_queue.first;
	struct debt *debt;

	while (alert && alert->serial != lane->serial)
		alert = alert->next;
	debt = alert ? debt_find(alert, lane->hook) : NULL;
	if (debt && debt->tries == 0)
		drill_note(lane->incident, lane->hook, results[outcome->result], outcome->detail);
	if (debt && debt->tries > 0 && outcome->result == HOOK_DONE)
		service_log(PRIORITY_INFO, "Hook %s took incident %llu at try %d.", lane->hook,
			    (unsigned long long)lane->incident, debt->tries + 1);
	if (outcome->result == HOOK_FAILED) {
		note_failure(lane, debt, outcome->detail);
	} else {
		lane->pause_ms = lane->retry_ms = 0;
		lane->trouble[0] = '\0';
		if (debt)
			debt_remove(alert, debt);
	}
	lane->serial = 0;
	hook_queue_changed();
	service_status_changed();
}

static void take_outcome(void *lane, const void *message, size_t size)
{
	if (size == sizeof(struct hook_outcome))
		conclude(lane, message);
}

static void finished(void *data, UNUSED int result)
{
	struct lane *lane = data;

	if (lane->serial)
		conclude(lane,
			 &(struct hook_outcome){ HOOK_FAILED, "the process that ran it died" });
	helper_renew(lane->helper);
	hook_runs_start();
}

static bool is_idle(const struct lane *lane)
{
	return !lane->helper || helper_is_idle(lane->helper);
}

static void run(struct lane *lane, struct spooled *alert, struct debt *debt)
{
	static const struct helper_ops ops = { "hook", serve, take_outcome, finished };
	const struct core *core = service_core();
	const struct card *card = core_card(core, alert->device);
	size_t size = sizeof(struct order) + strlen(alert->text) + 1;
	struct order *order;

	lane->helper = lane->helper ?: helper_new(&ops, lane);
	order = lane->helper ? calloc(1, size) : NULL;
	if (!order)
		return;
	order->path = path_of("%s/%s", core->config.hooks_folder, lane->hook);
	order->timeout_ms = core->config.hooks_timeout_ms;
	order->delivery = (struct delivery){ debt->tries + debt->unfinished + 1,
					     core->now_ms - alert->since_ms };
	STR_SET(order->delivery.state_now, card ? state_name(card->state) : "");
	memcpy(order->alert, alert->text, size - sizeof(*order));
	debt->tried_ms = core->now_ms;
	debt->unfinished++;
	hook_queue_changed();
	/* No deadline: the helper keeps the timeout, and stays while a killed hook is stuck. */
	if (helper_call(lane->helper, order, size, 0) == 0) {
		lane->serial = alert->serial;
		lane->incident = alert->incident;
	} else {
		debt->unfinished--;
	}
	free(order);
}

/*
 * A first try does not wait, and the gravest goes first. While the hook fails its retries take
 * turns, so that one alert which it cannot take holds up no other.
 */
static bool goes_before(const struct lane *lane, const struct spooled *alert,
			const struct debt *debt, const struct spooled *best,
			const struct debt *best_debt)
{
	if (debt->tries > 0 && clock_monotonic_ms() < lane->retry_ms)
		return false;
	if (!best || !debt->tries != !best_debt->tries)
		return !best || !debt->tries;
	return debt->tries && lane->pause_ms ? debt->tried_ms < best_debt->tried_ms
					     : alert->priority < best->priority;
}

static void advance(struct lane *lane)
{
	struct spooled *best = NULL;
	struct debt *best_debt = NULL;
	bool owes = false;

	for (struct spooled *alert = hook_queue.first; alert; alert = alert->next) {
		struct debt *debt = alert->addressed ? debt_find(alert, lane->hook) : NULL;

		owes = owes || debt;
		if (debt && goes_before(lane, alert, debt, best, best_debt)) {
			best = alert;
			best_debt = debt;
		}
	}
	if (best)
		run(lane, best, best_debt);
	else if (!owes)
		*lane = (struct lane){ .helper = lane->helper };
}

static struct lane *lane_of(const char *hook)
{
	for (struct lane *lane = lanes; lane < lanes + HOOKS_MAX; lane++)
		if (str_equal(lane->hook, hook))
			return lane;
	return NULL;
}

/* Gives the hook a lane, unless it has been tried for long enough. */
static bool take_on(const struct spooled *alert, const struct debt *debt)
{
	const struct core *core = service_core();
	struct lane *lane = lane_of(debt->hook) ?: lane_of("");
	bool running = lane && lane->serial == alert->serial;

	if (!running &&
	    (debt->unfinished >= UNFINISHED_MAX ||
	     (debt->tries > 0 && core->now_ms - alert->since_ms >= core->config.hooks_retry_ms))) {
		service_log(PRIORITY_ERROR, "Gave up on hook %s for incident %llu: %s.", debt->hook,
			    (unsigned long long)alert->incident,
			    debt->unfinished >= UNFINISHED_MAX
				    ? "the daemon or the host stopped during each of its last runs"
				    : "it has failed for as long as retry_for allows");
		return false;
	}
	if (lane && !lane->hook[0])
		STR_SET(lane->hook, debt->hook);
	return true;
}

void hook_runs_start(void)
{
	bool changed = false;

	if (stopping)
		return;
	for (struct spooled *alert = hook_queue.first; alert; alert = alert->next) {
		for (int i = alert->debt_count - 1; alert->addressed && i >= 0; i--) {
			if (take_on(alert, &alert->debts[i]))
				continue;
			debt_remove(alert, &alert->debts[i]);
			changed = true;
		}
	}
	if (changed)
		hook_queue_changed();
	for (struct lane *lane = lanes; lane < lanes + HOOKS_MAX; lane++)
		if (lane->hook[0] && is_idle(lane))
			advance(lane);
}

void hook_runs_stop(void)
{
	int64_t end_ms = clock_monotonic_ms() + STOP_WAIT_MS;

	stopping = true;
	for (const struct lane *lane = lanes; lane < lanes + HOOKS_MAX; lane++)
		while (lane->serial && clock_monotonic_ms() < end_ms)
			loop_step(MAX(end_ms - clock_monotonic_ms(), 0));
}

/* Hooks are optional, so they are in the coverage only when something is wrong with them. */
static void add_status(json_t *status)
{
	struct coverage coverage = { COVERAGE_PARTIAL };
	int waiting = 0;

	for (const struct spooled *alert = hook_queue.first; alert; alert = alert->next)
		waiting++;
	json_object_set_new(
		status, "hooks",
		json_pack("{sisI}", "waiting", waiting, "dropped", (json_int_t)hook_queue.dropped));
	if (hook_queue_error() < 0 && waiting > 0)
		STR_ADD(coverage.reason, "their folder cannot be listed: %s",
			strerror(-hook_queue_error()));
	/* Everybody can read the status, and a hook's output may hold its secret. */
	for (const struct lane *lane = lanes; lane < lanes + HOOKS_MAX; lane++)
		if (lane->trouble[0])
			STR_ADD(coverage.reason, "%s%s fails (%.*s)",
				coverage.reason[0] ? "; " : "", lane->hook,
				(int)strcspn(lane->trouble, ":"), lane->trouble);
	if (!coverage.reason[0])
		return;
	STR_ADD(coverage.reason, "; alerts wait, and accelwardctl drill says more");
	json_object_set_new(json_object_get(status, "coverage"), "hooks", coverage_json(&coverage));
}

const struct part hook_runs_part = { .tick = hook_runs_start, .status = add_status };
