// SPDX-License-Identifier: GPL-2.0-only
/* Runs the core's health checks, each card's in a helper of its own, so that none holds up another.
 */
#include "vendor/vendor.h"

#include "accelwardd/action/action.h"
#include "accelwardd/input/runner.h"

#define POLL_MS 50

static struct checker {
	struct card *card;
	struct helper helper;
	struct timer timer;
	uint64_t wanted, running;
	struct health_report report;
} checkers[CARDS_MAX];

static int serve(const void *request, UNUSED size_t size)
{
	struct health_report report = health_check(request);

	helper_send(&report, sizeof(report));
	return 0;
}

static void take_report(void *data, const void *message, size_t size)
{
	struct checker *checker = data;

	(void)health_report_read(message, size, &checker->report);
}

static void finished(void *data, int result)
{
	struct checker *checker = data;

	helper_renew(&checker->helper);
	if (result < 0)
		checker->report = health_report_of_error(result);
	core_health_result(service_core(), checker->card, checker->running, &checker->report);
}

static void run(void *data)
{

	static struct probe_request request;
	struct checker *checker = data;
	int error;

	if (!helper_is_idle(&checker->helper) && !helper_is_stuck(&checker->helper)) {
		timer_start(&checker->timer, POLL_MS, run, checker);
		return;
	}
	checker->running = checker->wanted;
	checker->report = health_report_of_error(-ECHILD);
	memset(&request, 0, sizeof(request));
	probes_request(checker->card->place.vendor, checker->card, &request);
	error = helper_call(&checker->helper, &request, sizeof(request),
			    HEALTH_CHECK_DEADLINES * service_core()->config.helper_deadline_ms);
	if (error)
		finished(checker, error);
}

void health_check_begin(struct card *card, uint64_t check)
{
	struct checker *checker = &checkers[core_card_index(service_core(), card)];

	if (!checker->card)
		checker->helper =
			(struct helper){ "health", serve, take_report, finished, checker };
	checker->card = card;
	checker->wanted = check;
	timer_start(&checker->timer, 0, run, checker);
}
