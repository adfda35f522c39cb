// SPDX-License-Identifier: GPL-2.0-only
/* Carries out the steps of a reset for the core, and takes an operator's request for one. */
#include "act/reset.h"

#include <errno.h>

#include "model/vendor.h"
#include "report/json.h"
#include "service/control.h"
#include "service/runner.h"
#include "store/snapshot.h"
#include "vendor/rival.h"

#define POLL_MS 50
/* For a fence that the poller was just renewing, and for a vendor's library to let go. */
#define LET_GO_MS 300
#define CHECK_DEADLINES 6
#define PATIENCE_MS (3 * HOUR_MS)

enum task {
	TASK_NONE,
	TASK_STEP,
	TASK_FIND_AGENT,
	TASK_REBOOT,
};

struct errand {
	enum task task;
	enum step step;
	int64_t attempt, not_before_ms;
};

struct message {
	struct errand errand;
	struct reset_order order;
};

/* A reset that hangs must not keep the checks, or a reboot, from running. */
static struct worker {
	struct helper *helper;
	struct card *card;
	struct errand errand;
	struct reset_outcome outcome;
} resetter, checker, rebooter;

static struct errand waiting[CARDS_MAX];
static struct timer soon;

static int serve(const void *request, UNUSED size_t size)
{
	const struct message *message = request;
	const struct reset_order *order = &message->order;
	struct reset_outcome outcome = { 0 };

	if (message->errand.task == TASK_REBOOT)
		outcome = reboot_host();
	else if (message->errand.task == TASK_FIND_AGENT)
		outcome.ok = rival_find(order->request.cards[order->request.card].place.vendor,
					outcome.detail, sizeof(outcome.detail));
	else if (message->errand.step == STEP_SURVEY)
		outcome = reset_survey(order);
	else
		outcome =
			message->errand.step == STEP_RESET ? reset_make(order) : reset_check(order);
	helper_send(&outcome, sizeof(outcome));
	return 0;
}

/* A vendor's code has run in the helper. */
static void take_outcome(void *data, const void *message, size_t size)
{
	struct reset_outcome *outcome = &((struct worker *)data)->outcome;

	if (size != sizeof(*outcome))
		return;
	memcpy(outcome, message, size);
	outcome->detail[sizeof(outcome->detail) - 1] = '\0';
	str_clean(outcome->detail);
	if (outcome->need > NEED_REPAIR)
		outcome->need = NEED_NOTHING;
}

static void report_step(struct card *card, const struct errand *errand,
			const struct reset_outcome *outcome)
{
	struct step_result result = { errand->step, errand->attempt,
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

static void start_waiting(void *data);

static void finished(void *data, int result)
{
	struct worker *worker = data;
	struct reset_outcome *outcome = &worker->outcome;
	enum step step = worker->errand.step;

	helper_renew(worker->helper);
	if (result < 0) {
		*outcome = (struct reset_outcome){ .for_now = step == STEP_CHECK,
						   .need = step == STEP_SURVEY ? NEED_OPERATOR
									       : NEED_NOTHING };
		STR_ADD(outcome->detail, "the %s %s", step_name(step) ?: "reboot command",
			result == -ETIMEDOUT ? "did not finish in time"
			: result == -ECHILD  ? "crashed"
					     : strerror(-result));
	}
	if (worker->errand.task == TASK_STEP)
		report_step(worker->card, &worker->errand, outcome);
	else if (worker->errand.task == TASK_REBOOT)
		core_reboot_result(service_core(), outcome->ok ? NULL : outcome->detail);
	else if (outcome->ok)
		core_agent_found(service_core(), worker->card, outcome->detail);
	timer_start(&soon, 0, start_waiting, NULL);
}

static void begin(struct worker *worker, struct card *card, struct errand errand)
{
	const struct core *core = service_core();
	struct message *message = calloc(1, sizeof(*message));
	int error = -ENOMEM;

	*worker = (struct worker){ worker->helper, card, errand };
	if (message) {
		message->errand = errand;
		message->order.attempt = errand.attempt;
		message->order.lift_fence = !module_link_watches(card) &&
					    !vendor_traits(card->place.vendor)->resets_bus;
		STR_SET(message->order.record, RUN_FOLDER "/reset");
		probes_request(card->place.vendor, card, &message->order.request);
		error = helper_call(worker->helper, message, sizeof(*message),
				    worker == &resetter
					    ? core->config.reset_ms
					    : CHECK_DEADLINES * core->config.helper_deadline_ms);
	}
	free(message);
	if (error)
		finished(worker, error);
}

static void start_waiting(UNUSED void *data)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++) {
		struct errand errand = waiting[i];
		struct card *card = core->cards[i];
		struct worker *worker = errand.task == TASK_REBOOT  ? &rebooter
					: errand.step == STEP_RESET ? &resetter
								    : &checker;

		if (errand.task == TASK_NONE)
			continue;
		waiting[i].task = TASK_NONE;
		if (errand.task == TASK_STEP && errand.step != card->recovery.step)
			continue;
		if (errand.step == STEP_CLEAR) {
			operator_own_clear(card);
		} else if ((errand.step == STEP_SURVEY || errand.step == STEP_RESET) &&
			   probes_are_stuck(card)) {
			report_step(card, &errand,
				    &(struct reset_outcome){
					    .need = NEED_REBOOT,
					    .detail =
						    "a read of its driver's files is stuck in the "
						    "kernel, and a reset would hang on it" });
		} else if (core->now_ms >= errand.not_before_ms && helper_is_idle(worker->helper) &&
			   (errand.step != STEP_RESET || probes_are_closed(card))) {
			begin(worker, card, errand);
		} else {
			waiting[i] = errand;
			timer_start(&soon, POLL_MS, start_waiting, NULL);
		}
	}
}

static void queue(const struct decision *decision, enum task task)
{
	const struct core *core = service_core();

	waiting[core_card_index(core, decision->card)] =
		(struct errand){ task, decision->step, decision->attempt,
				 core->now_ms + (decision->step == STEP_RESET) * LET_GO_MS };
	timer_start(&soon, 0, start_waiting, NULL);
}

/* Where the reset ends in a probe, Bus Master can stay off until the driver turns it on. */
static void unfence(const struct card *card)
{
	if (module_link_watches(card))
		(void)module_link_request(card, vendor_traits(card->place.vendor)->resets_bus
							? AW_OP_RELEASE
							: AW_OP_UNFENCE);
}

static void answer(const struct decision *decision)
{
	char message[768];

	card_title(decision->card, message, sizeof(message));
	STR_ADD(message, " %s", decision->text);
	service_log(PRIORITY_NOTICE, "On an operator's request: %s", message);
	status_write(true);
	control_answer_all("reset", decision->card, decision->ok, message);
}

static void journal(const struct action *action)
{
	struct word about = { "" };

	if (action->pid > 0)
		STR_ADD(about.text, "pid %d", action->pid);
	else
		about = bdf_word(action->device);
	service_log(action->result == RESULT_FAILED ? PRIORITY_WARNING : PRIORITY_INFO,
		    "Step %s, %s: %s%s%s.", action_name(action->kind), about.text,
		    action_result_name(action->result), action->detail[0] ? ": " : "",
		    action->detail);
}

static void decided(const struct decision *decision)
{
	switch (decision->kind) {
	case DECISION_ACTED:
		journal(decision->deed);
		break;
	case DECISION_STEP:
		if (decision->step == STEP_RESET)
			service_log(PRIORITY_NOTICE, "Resetting %s.",
				    bdf_word(decision->card->place.device).text);
		queue(decision, TASK_STEP);
		break;
	case DECISION_FIND_AGENT:
		queue(decision, TASK_FIND_AGENT);
		break;
	case DECISION_REBOOT:
		service_log(PRIORITY_CRITICAL, "Rebooting the host for %s.",
			    bdf_word(decision->card->place.device).text);
		queue(decision, TASK_REBOOT);
		break;
	case DECISION_UNFENCE:
		unfence(decision->card);
		break;
	case DECISION_ANSWER:
		answer(decision);
		break;
	default:
		break;
	}
}

static int start(void)
{
	static const struct helper_ops ops[] = { { "reset", serve, take_outcome, finished },
						 { "check", serve, take_outcome, finished },
						 { "reboot", serve, take_outcome, finished } };

	resetter.helper = helper_new(&ops[0], &resetter);
	checker.helper = helper_new(&ops[1], &checker);
	rebooter.helper = helper_new(&ops[2], &rebooter);
	return resetter.helper && checker.helper && rebooter.helper ? 0 : -ENOMEM;
}

const struct part reset_part = { .start = start, .decision = decided };

static void serve_request(UNUSED ticket_t ticket, const json_t *message, const struct card *card)
{
	core_reset_ask(service_core(), (struct card *)card,
		       json_is_true(json_object_get(message, "force")));
}

const struct request reset_request = {
	.command = "reset",
	.names_card = true,
	.patience_ms = PATIENCE_MS,
	.serve = serve_request,
};
