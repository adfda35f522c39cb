// SPDX-License-Identifier: GPL-2.0-only
/* Carries out the steps of a reset for the core. */

#include "accelwardd/action/action.h"
#include "accelwardd/input/runner.h"
#include "base/file.h"
#include "vendor/vendor.h"

#define POLL_MS 50
/* For the fence to be lifted, and for a vendor's library to let go. */
#define LET_GO_MS 300

enum task {
	TASK_NONE,
	TASK_STEP,
	TASK_FIND_AGENT,
	TASK_REBOOT,
};

struct reset_job {
	enum task task;
	enum step step;
	int64_t attempt, not_before_ms;
};

struct message {
	struct reset_job job;
	struct reset_order order;
};

/* A reset that hangs must not keep the checks, or a reboot, from running. */
static struct reset_worker {
	struct helper helper;
	struct card *card;
	struct reset_job job;
	struct reset_outcome outcome;
} resetter, checker, rebooter;

static struct reset_job waiting[CARDS_MAX];
static struct timer soon;

static int serve(const void *request, UNUSED size_t size)
{
	const struct message *message = request;
	const struct reset_order *order = &message->order;
	struct reset_outcome outcome = { 0 };

	if (message->job.task == TASK_REBOOT)
		outcome = reboot_host();
	else if (message->job.task == TASK_FIND_AGENT)
		outcome.ok =
			vendor_agent_find(order->request.cards[order->request.card].place.vendor,
					  outcome.detail, sizeof(outcome.detail));
	else if (message->job.step == STEP_SURVEY)
		outcome = reset_survey(order);
	else
		outcome = message->job.step == STEP_RESET ? reset_make(order) : reset_check(order);
	helper_send(&outcome, sizeof(outcome));
	return 0;
}

/* A vendor's code has run in the helper. */
static void take_outcome(void *data, const void *message, size_t size)
{
	struct reset_outcome *outcome = &((struct reset_worker *)data)->outcome;

	if (size != sizeof(*outcome))
		return;
	memcpy(outcome, message, size);
	outcome->detail[sizeof(outcome->detail) - 1] = '\0';
	message_clean(outcome->detail);
	if (outcome->need > NEED_REPLACEMENT)
		outcome->need = NEED_NOTHING;
}

static void report_step(struct card *card, const struct reset_job *job,
			const struct reset_outcome *outcome)
{
	struct step_result result = { job->step, job->attempt,
				      outcome->ok	 ? RESULT_DONE
				      : outcome->for_now ? RESULT_PENDING
							 : RESULT_FAILED,
				      outcome->need };

	STR_SET(result.detail, outcome->detail);
	/* What the reset made the kernel say must arrive while it is still expected. */
	kernel_log_drain();
	inventory_refresh(card->place.device, NULL);
	core_step_result(service_core(), card, &result);
}

static void describe_failure(struct reset_outcome *outcome, enum step step, int error)
{
	const char *task = step == STEP_SURVEY	? _("the survey")
			   : step == STEP_RESET ? _("the reset")
			   : step == STEP_CHECK ? _("the check")
						: _("the reboot command");

	if (error == -ETIMEDOUT)
		STR_ADD(outcome->detail, _("%s did not finish in time"), task);
	else if (error == -ECHILD)
		STR_ADD(outcome->detail, _("%s crashed"), task);
	else
		STR_ADD(outcome->detail, "%s %s", task, strerror(-error));
}

static void start_waiting(void *data);

static void finished(void *data, int result)
{
	struct reset_worker *worker = data;
	struct reset_outcome *outcome = &worker->outcome;
	enum step step = worker->job.step;

	helper_renew(&worker->helper);
	if (result < 0) {
		*outcome = (struct reset_outcome){ .for_now = step == STEP_CHECK,
						   .need = step == STEP_SURVEY ? NEED_OPERATOR
									       : NEED_NOTHING };
		describe_failure(outcome, step, result);
	}
	if (worker->job.task == TASK_STEP)
		report_step(worker->card, &worker->job, outcome);
	else if (worker->job.task == TASK_REBOOT)
		core_reboot_result(service_core(), outcome->ok ? NULL : outcome->detail);
	else if (outcome->ok)
		core_agent_found(service_core(), worker->card, outcome->detail);
	timer_start(&soon, 0, start_waiting, NULL);
}

static void begin(struct reset_worker *worker, struct card *card, struct reset_job job)
{
	const struct core *core = service_core();
	struct message *message = calloc(1, sizeof(*message));
	int error = -ENOMEM;

	worker->card = card;
	worker->job = job;
	worker->outcome = (struct reset_outcome){ 0 };
	if (message) {
		message->job = job;
		message->order.attempt = job.attempt;
		message->order.link_held = card->fence == FENCE_LINK_HELD;
		STR_SET(message->order.record, RUN_FOLDER "/reset");
		probes_request(card->place.vendor, card, &message->order.request);
		error = helper_call(&worker->helper, message, sizeof(*message),
				    worker == &resetter ? core->config.reset_ms
							: HEALTH_CHECK_DEADLINES *
								  core->config.helper_deadline_ms);
	}
	free(message);
	if (error)
		finished(worker, error);
}

static void start_waiting(UNUSED void *data)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++) {
		struct reset_job job = waiting[i];
		struct card *card = core->cards[i];
		struct reset_worker *worker = job.task == TASK_REBOOT  ? &rebooter
					      : job.step == STEP_RESET ? &resetter
								       : &checker;

		if (job.task == TASK_NONE)
			continue;
		waiting[i].task = TASK_NONE;
		if (job.task == TASK_STEP && job.step != card->repair.step)
			continue;
		/* It may have waited minutes for a helper, and been called off meanwhile. */
		if (job.task == TASK_REBOOT && !core_reboot_is_wanted(core)) {
			core_reboot_result(service_core(), _("the reboot was called off"));
		} else if ((job.step == STEP_SURVEY || job.step == STEP_RESET) &&
			   probes_are_stuck(card)) {
			report_step(
				card, &job,
				&(struct reset_outcome){
					.need = NEED_REBOOT,
					.detail = _("a read of its driver's files is stuck in the "
						    "kernel, and a reset would hang on it") });
		} else if (core->now_ms >= job.not_before_ms && helper_is_idle(&worker->helper) &&
			   (job.step != STEP_RESET || probes_are_closed(card))) {
			begin(worker, card, job);
		} else {
			waiting[i] = job;
			timer_start(&soon, POLL_MS, start_waiting, NULL);
		}
	}
}

static void queue(const struct card *card, struct reset_job job)
{
	waiting[core_card_index(service_core(), card)] = job;
	timer_start(&soon, 0, start_waiting, NULL);
}

void reset_queue_step(struct card *card, enum step step, int64_t attempt)
{
	if (step == STEP_TEST) {
		card_test_queue(card, attempt);
		return;
	}
	if (step == STEP_RESET)
		service_log(PRIORITY_NOTICE, "Resetting %s.", format_bdf(card->place.device).text);
	queue(card,
	      (struct reset_job){ TASK_STEP, step, attempt,
				  service_core()->now_ms + (step == STEP_RESET) * LET_GO_MS });
}

void reset_find_agent(struct card *card)
{
	queue(card, (struct reset_job){ TASK_FIND_AGENT });
}

void reset_reboot(struct card *card)
{
	service_log(PRIORITY_CRITICAL, "Rebooting the host for %s.",
		    format_bdf(card->place.device).text);
	queue(card, (struct reset_job){ TASK_REBOOT });
}

static int start(void)
{
	resetter.helper = (struct helper){ "reset", serve, take_outcome, finished, &resetter };
	checker.helper = (struct helper){ "check", serve, take_outcome, finished, &checker };
	rebooter.helper = (struct helper){ "reboot", serve, take_outcome, finished, &rebooter };
	return 0;
}

const struct part reset_part = { .start = start };
