// SPDX-License-Identifier: GPL-2.0-only
/* Runs the operator's test_command on a card that has been reset. */
#include <signal.h>

#include "accelwardd/action/action.h"
#include "base/helper.h"
#include "base/trust.h"
#include "hooks/hooks.h"

#define POLL_MS 100
/* For the command to be ended, once its time is up. */
#define ALLOWANCE_MS (10 * SECOND_MS)

struct test_order {
	char command[sizeof(((struct config *)NULL)->test_command)];
	int64_t timeout_ms;
	bdf_t device;
};

/* One at a time: a test may load every card, and only one soak can run. */
static struct helper tester;
static struct card *tested;
static struct step_result result;
static struct {
	bool waits;
	int64_t attempt;
} queue[CARDS_MAX];
static struct timer soon;

/* Its output may hold anything, so it goes to no incident and no journal. */
static void tell(const struct hook_outcome *outcome)
{
	char line[HOOK_LINE_MAX + 2] = "";

	STR_ADD(line, "%s\n", outcome->output);
	(void)file_replace(PATH(RUN_FOLDER "/test-output"), line, strlen(line), 0600, false);
	helper_send(outcome, sizeof(*outcome));
}

static int serve(const void *request, UNUSED size_t size)
{
	const struct test_order *order = request;
	struct hook_outcome refusal = { HOOK_FAILED };
	wordexp_t words;

	if (clearenv() || setenv("PATH", STANDARD_PATH, 1) ||
	    setenv("ACCELWARD_CARD", format_bdf(order->device).text, 1))
		return -ENOMEM;
	if (!command_split(order->command, &words, refusal.detail, sizeof(refusal.detail))) {
		tell(&refusal);
		return 0;
	}
	hook_run(&(struct hook_job){ words.we_wordv[0], "", environ, order->timeout_ms,
				     words.we_wordv },
		 tell);
	wordfree(&words);
	return 0;
}

static void take_outcome(UNUSED void *data, const void *message, size_t size)
{
	const struct hook_outcome *outcome = message;

	if (size != sizeof(*outcome) || !tested)
		return;
	result.result = outcome->result == HOOK_DONE ? RESULT_DONE : RESULT_FAILED;
	result.need = outcome->exited ? NEED_NOTHING : NEED_OPERATOR;
	STR_SET(result.detail, outcome->result == HOOK_GONE ? _("it is missing, or not executable")
							    : outcome->detail);
}

static void start_next(void *data);

static void finished(UNUSED void *data, int error)
{
	helper_renew(&tester);
	if (result.result == RESULT_PENDING) {
		result.result = RESULT_FAILED;
		STR_ADD(result.detail, _("its end is not known: %s"), strerror(-error));
	}
	if (tested)
		core_step_result(service_core(), tested, &result);
	tested = NULL;
	timer_start(&soon, 0, start_next, NULL);
}

/* A fork that fails says nothing of the card, which waits for another. */
static bool begin(struct card *card, int64_t attempt)
{
	const struct config *config = &service_core()->config;
	struct test_order order = { .timeout_ms = config->test_ms, .device = card->place.device };

	STR_SET(order.command, config->test_command);
	if (helper_call(&tester, &order, sizeof(order), order.timeout_ms + ALLOWANCE_MS) < 0)
		return false;
	tested = card;
	result = (struct step_result){ STEP_TEST, attempt, RESULT_PENDING, NEED_OPERATOR };
	service_log(PRIORITY_NOTICE, "Testing %s.", format_bdf(order.device).text);
	return true;
}

static bool is_wanted(const struct card *card)
{
	return card->repair.step == STEP_TEST && !service_core()->maintenance;
}

static void start_next(UNUSED void *data)
{
	const struct core *core = service_core();

	/* The helper takes the command with it. */
	if (tested && !is_wanted(tested)) {
		tested = NULL;
		(void)kill(tester.pid, SIGTERM);
	}
	for (int i = 0; i < core->card_count; i++) {
		queue[i].waits = queue[i].waits && is_wanted(core->cards[i]) &&
				 !begin(core->cards[i], queue[i].attempt);
		if (queue[i].waits || tested)
			timer_start(&soon, POLL_MS, start_next, NULL);
	}
}

void card_test_queue(struct card *card, int64_t attempt)
{
	int index = core_card_index(service_core(), card);

	if (!tester.name)
		tester = (struct helper){ "test", serve, take_outcome, finished };
	queue[index].waits = true;
	queue[index].attempt = attempt;
	timer_start(&soon, 0, start_next, NULL);
}
