// SPDX-License-Identifier: GPL-2.0-only
/* Runs the hooks: each in a helper of its own, one alert at a time, so that none waits for another.
 */
#include <sched.h>

#include "base/clock.h"
#include "base/fork_check.h"
#include "base/helper.h"
#include "base/json.h"
#include "base/loop.h"
#include "hooks/private.h"

#define PAUSE_FIRST_MS (2 * SECOND_MS)
#define PAUSE_LONGEST_MS MINUTE_MS
#define STOP_WAIT_MS (3 * SECOND_MS)
/* A hook that reboots the host or restarts the daemon must not do so for ever. */
#define UNFINISHED_MAX 3
#define MARKS_ROOM 32
/* A hook's output may hold its secret, so it goes neither to the journal nor into the status. */
#define ERRORS_PATH RUN_FOLDER "/hook-errors"

struct hook_request {
	enum language language;
	struct path path;
	int64_t timeout_ms;
	struct delivery delivery;
	struct hook_limits limits;
	char alert[];
};

static struct hook_runner {
	char hook[HOOK_NAME_MAX]; /* or, while it is free, the last that had it */
	bool taken, in_place;
	struct helper helper;
	uint64_t serial, incident; /* of the alert that it is running on; else 0 */
	int64_t left_out;	   /* the count of dropped alerts that this run was given */
	int64_t ended_ms;	   /* its last run */
	int64_t hold_ms;	   /* it has asked not to be run before this */
	/* After a failure. */
	uint64_t failed_serial;
	int64_t pause_ms, retry_ms;
	bool second_turn; /* is due, or under way */
	struct hook_outcome trouble;
} runners[HOOKS_MAX];

static bool stopping;
static struct hook_limits limits;

static void send_outcome(const struct hook_outcome *outcome)
{
	helper_send(outcome, sizeof(*outcome));
}

static void stay_on(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	(void)sched_setaffinity(0, sizeof(only), &only);
}

static int serve(const void *request, UNUSED size_t size)
{
	const struct hook_request *order = request;
	AUTO_JSON json_t *alert = json_restore_messages(json_loads(order->alert, 0, NULL));
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *line = NULL;
	struct hook_environment environment;
	struct hook_job job = { order->path.text, NULL, environment.list, order->timeout_ms };

	if (order->limits.one_cpu)
		stay_on(order->limits.cpu);
	hook_add_delivery(alert, &order->delivery);
	hook_environment_fill(&environment, alert);
	json_put_text(alert, "language", language_name(order->language));
	text = json_dump_worded(alert, JSON_STORED, order->language);
	if (!text || asprintf(&line, "%s\n", text) < 0)
		return -ENOMEM;
	job.input = line;
	if (order->limits.no_fork) {
		helper_stay_busy_after_exec();
		hook_run_in_place(&job);
	}
	hook_run(&job, send_outcome);
	return 0;
}

static void write_errors(void)
{
	char text[HOOKS_MAX * (HOOK_NAME_MAX + sizeof(struct hook_outcome))] = "";

	for (const struct hook_runner *runner = runners; runner < runners + HOOKS_MAX; runner++)
		if (runner->trouble.detail[0])
			STR_ADD(text, "%s: %s: %s\n", runner->hook, runner->trouble.detail,
				runner->trouble.output);
	message_english(text);
	(void)file_replace(PATH(ERRORS_PATH), text, strlen(text), 0600, false);
}

static void note_failure(struct hook_runner *runner, struct pending_run *pending,
			 const struct hook_outcome *outcome)
{
	bool had_second_turn = runner->second_turn;

	/* A hook that names its own pause has refused the moment, and not the alert. */
	if (outcome->retry_after_ms)
		runner->pause_ms = 0;
	else if (!had_second_turn)
		runner->pause_ms = MIN(MAX(2 * runner->pause_ms, PAUSE_FIRST_MS), PAUSE_LONGEST_MS);
	runner->retry_ms = runner->ended_ms + runner->pause_ms;
	runner->hold_ms = runner->ended_ms + outcome->retry_after_ms;
	runner->second_turn =
		!had_second_turn && pending && pending->tries > 0 && !outcome->retry_after_ms;
	runner->failed_serial = runner->serial;
	runner->trouble = *outcome;
	write_errors();
	if (!pending)
		return;
	pending->unfinished = 0;
	if (pending->tries++ == 0)
		service_log(PRIORITY_WARNING, "Hook %s failed on incident %llu: %s%s", runner->hook,
			    (unsigned long long)runner->incident, outcome->detail,
			    outcome->output[0] ? "; its last line is in " ERRORS_PATH : "");
}

/* Only root can ask for a drill. */
static void tell_drill(const struct hook_runner *runner, const struct hook_outcome *outcome)
{
	static const char *const results[] = { N_("done"), N_("failed"), N_("skipped") };
	char detail[sizeof(outcome->detail) + MARKS_ROOM] = "";

	STR_ADD(detail, "%s%s%s", outcome->detail,
		outcome->detail[0] && outcome->output[0] ? _(": ") : "", outcome->output);
	drill_note(runner->incident, runner->hook, results[outcome->result], message_clean(detail));
}

static void conclude(struct hook_runner *runner, const struct hook_outcome *outcome)
{
	struct spooled *alert = hook_queue.first;
	struct pending_run *pending;

	while (alert && alert->serial != runner->serial)
		alert = alert->next;
	pending = alert ? pending_run_find(alert, runner->hook) : NULL;
	if (pending && pending->tries == 0)
		tell_drill(runner, outcome);
	if (pending && pending->tries > 0 && outcome->result == HOOK_DONE)
		service_log(PRIORITY_INFO, "Hook %s took incident %llu at try %d.", runner->hook,
			    (unsigned long long)runner->incident, pending->tries + 1);
	runner->ended_ms = clock_monotonic_ms();
	if (outcome->result == HOOK_FAILED) {
		note_failure(runner, pending, outcome);
	} else {
		runner->pause_ms = 0;
		runner->second_turn = false;
		runner->trouble.detail[0] = '\0';
		/* If more alerts were dropped during the run, the hook gets this one again, to
		 * count them. */
		if (pending && outcome->result == HOOK_DONE && alert->left_out > runner->left_out)
			pending->unfinished = 0;
		else if (pending)
			pending_run_remove(alert, pending);
	}
	runner->serial = 0;
	hook_queue_changed();
	service_status_changed();
}

static void take_outcome(void *runner, const void *message, size_t size)
{
	if (size == sizeof(struct hook_outcome))
		conclude(runner, message);
}

static void finished(void *data, UNUSED int result)
{
	static const struct hook_outcome died = { HOOK_FAILED, _("the process that ran it died") };
	static const struct hook_outcome unknown = {
		HOOK_FAILED, _("it ran while no process could start, so its result is not known")
	};
	struct hook_runner *runner = data;

	if (runner->serial)
		conclude(runner, runner->in_place ? &unknown : &died);
	hook_runs_start();
}

static void keep_ready(struct hook_runner *runner)
{
	if (!runner->helper.name)
		runner->helper = (struct helper){ "hook", serve, take_outcome, finished, runner };
	helper_keep_ready(&runner->helper);
}

void hook_runs_prepare(int hooks)
{
	for (struct hook_runner *runner = runners; runner < runners + HOOKS_MAX; runner++) {
		if (runner < runners + hooks) {
			keep_ready(runner);
		} else if (!runner->taken && !limits.one_cpu && !limits.no_fork) {
			runner->hook[0] = '\0';
			helper_renew(&runner->helper);
		}
	}
}

void hook_runs_limit(struct hook_limits now)
{
	limits = now;
}

static void run(struct hook_runner *runner, struct spooled *alert, struct pending_run *pending)
{
	const struct core *core = service_core();
	const struct card *card = core_card(core, alert->device);
	size_t size = sizeof(struct hook_request) + strlen(alert->text) + 1;
	struct hook_request *order = calloc(1, size);

	keep_ready(runner);
	if (!order)
		return;
	order->limits = limits;
	order->language = core->config.language;
	runner->in_place = limits.no_fork;
	order->path = path_of("%s/%s", core->config.hooks_folder, runner->hook);
	order->timeout_ms = core->config.hooks_timeout_ms;
	order->delivery = (struct delivery){
		pending->tries + pending->unfinished + 1, core->now_ms - alert->since_ms,
		core->now_ms - MAX(runner->ended_ms, service_started_ms()), alert->left_out
	};
	STR_SET(order->delivery.state_now, card ? state_name(card->state) : "");
	memcpy(order->alert, alert->text, size - sizeof(*order));
	pending->tried_ms = core->now_ms;
	pending->unfinished++;
	hook_queue_changed();
	/* No deadline: the helper keeps the timeout, and stays while a killed hook is stuck. */
	if (helper_call(&runner->helper, order, size, 0) == 0) {
		runner->serial = alert->serial;
		runner->left_out = alert->left_out;
		runner->incident = alert->incident;
	} else {
		pending->unfinished--;
	}
	free(order);
}

/* Lower goes first; NOT_NOW waits. */
#define NOT_NOW INT64_MAX

/*
 * The most severe goes first. While the hook fails, only a first try does not wait for the pause.
 * When a retry fails, the alert that has waited longest gets a second turn, so that one which the
 * hook cannot take holds up no other.
 */
static int64_t rank_of(const struct hook_runner *runner, const struct spooled *alert,
		       const struct pending_run *pending)
{
	bool pausing = clock_monotonic_ms() < runner->retry_ms,
	     just_failed = alert->serial == runner->failed_serial;

	if (limits.wait || (limits.no_fork && alert->priority != PRIORITY_CRITICAL))
		return NOT_NOW;
	if (!runner->pause_ms)
		return pausing && just_failed ? NOT_NOW : alert->priority;
	if (pending->tries == 0)
		return alert->priority;
	if (runner->second_turn)
		return just_failed ? NOT_NOW : PRIORITY_INFO + 1 + pending->tried_ms;
	return pausing ? NOT_NOW : PRIORITY_INFO + alert->priority;
}

static void advance(struct hook_runner *runner)
{
	struct spooled *best = NULL;
	int64_t best_rank = NOT_NOW;
	bool owes = false;

	if (clock_monotonic_ms() < runner->hold_ms)
		return;
	for (struct spooled *alert = hook_queue.first; alert; alert = alert->next) {
		const struct pending_run *pending =
			alert->addressed ? pending_run_find(alert, runner->hook) : NULL;
		int64_t rank = pending && !hook_queue_holds_back(alert, runner->hook)
				       ? rank_of(runner, alert, pending)
				       : NOT_NOW;

		owes = owes || pending;
		if (rank < best_rank) {
			best = alert;
			best_rank = rank;
		}
	}
	if (best) {
		/* A runner that is stuck in a fork has lost its one chance to run without. */
		if (limits.one_cpu || limits.no_fork || forks_work())
			run(runner, best, pending_run_find(best, runner->hook));
		return;
	}
	runner->second_turn = false;
	if (owes)
		return;
	runner->taken = false;
	runner->pause_ms = 0;
	runner->trouble.detail[0] = '\0';
}

static bool is_better_free(const struct hook_runner *a, const struct hook_runner *b)
{
	return !a->helper.pid != !b->helper.pid ? a->helper.pid : a->ended_ms < b->ended_ms;
}

/* Its own, else the free one that has a process, or has been idle longest. */
static struct hook_runner *runner_for(const char *hook)
{
	struct hook_runner *free_runner = NULL;

	for (struct hook_runner *runner = runners; runner < runners + HOOKS_MAX; runner++) {
		if (str_equal(runner->hook, hook))
			return runner;
		if (!runner->taken && (!free_runner || is_better_free(runner, free_runner)))
			free_runner = runner;
	}
	return free_runner;
}

/* Gives the hook a runner, unless it has been tried for long enough. */
static bool take_on(const struct spooled *alert, const struct pending_run *pending)
{
	const struct core *core = service_core();
	struct hook_runner *runner = runner_for(pending->hook);
	bool running = runner && runner->serial == alert->serial;

	if (!running && (pending->unfinished >= UNFINISHED_MAX ||
			 (pending->tries > 0 &&
			  core->now_ms - alert->since_ms >= core->config.hooks_retry_ms))) {
		service_log(PRIORITY_ERROR, "Gave up on hook %s for incident %llu: %s.",
			    pending->hook, (unsigned long long)alert->incident,
			    pending->unfinished >= UNFINISHED_MAX
				    ? "the daemon or the host stopped during each of its last runs"
				    : "it has failed for as long as retry_for allows");
		return false;
	}
	if (runner && !runner->taken) {
		STR_SET(runner->hook, pending->hook);
		runner->taken = true;
	}
	return true;
}

void hook_runs_start(void)
{
	bool changed = false;

	if (stopping)
		return;
	for (struct spooled *alert = hook_queue.first; alert; alert = alert->next) {
		for (int i = alert->pending_count - 1; alert->addressed && i >= 0; i--) {
			if (take_on(alert, &alert->pending_runs[i]))
				continue;
			pending_run_remove(alert, &alert->pending_runs[i]);
			changed = true;
		}
	}
	if (changed)
		hook_queue_changed();
	for (struct hook_runner *runner = runners; runner < runners + HOOKS_MAX; runner++)
		if (runner->taken && helper_is_idle(&runner->helper))
			advance(runner);
}

void hook_runs_stop(void)
{
	int64_t end_ms = clock_monotonic_ms() + STOP_WAIT_MS;

	stopping = true;
	for (const struct hook_runner *runner = runners; runner < runners + HOOKS_MAX; runner++)
		while (runner->serial && clock_monotonic_ms() < end_ms)
			loop_step(MAX(end_ms - clock_monotonic_ms(), 0));
}

/* Gives the failure without its reason, which a drill shows. */
static void add_trouble(struct coverage *coverage, const struct hook_runner *runner)
{
	const char *detail = runner->trouble.detail;
	const char *end = message_find(detail, ":") ?: detail + strlen(detail);

	STR_ADD(coverage->reason, "%s" _("%s fails (%.*s)"), coverage->reason[0] ? _("; ") : "",
		runner->hook, (int)(end - detail), detail);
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
		STR_ADD(coverage.reason, _("their folder cannot be listed: %s"),
			strerror(-hook_queue_error()));

	for (const struct hook_runner *runner = runners; runner < runners + HOOKS_MAX; runner++)
		if (runner->trouble.detail[0])
			add_trouble(&coverage, runner);
	if (!coverage.reason[0])
		return;
	STR_ADD(coverage.reason, _("; alerts wait, and accelwardctl drill says more"));
	status_put_coverage(status, N_("hooks"), coverage);
}

const struct part hook_runs_part = { .tick = hook_runs_start, .status = add_status };
