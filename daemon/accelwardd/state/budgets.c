// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the core's budgets on disk, and tells it when a change has got there. */
#include <errno.h>

#include "accelwardd/state/state.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/loop.h"
#include "store/budgets.h"

#define RETRY_MS (10 * SECOND_MS)
#define FLUSH_MS (5 * SECOND_MS)

static struct helper *helper;
static struct timer soon;
static uint64_t sent, stored;
static int load_error;

static const char *error_text(int error)
{
	if (error == -EBADMSG)
		return BUDGETS_PATH " is damaged; remove it and restart the daemon";
	return error == -EPROTO ? "a later release wrote " BUDGETS_PATH : strerror(-error);
}

static int save(const void *budgets, UNUSED size_t size)
{
	return budgets_save(budgets);
}

static void saved(void *data, int result);

static void send_budgets(UNUSED void *data)
{
	const struct budgets *budgets = &service_core()->budgets;
	int error;

	if (budgets->revision == stored)
		return;
	if (!helper_is_idle(helper)) {
		timer_start(&soon, SECOND_MS / 10, send_budgets, NULL);
		return;
	}
	sent = budgets->revision;
	/* What could not be read may have used up the budget. */
	error = load_error ?: helper_call(helper, budgets, sizeof(*budgets), 0);
	if (error)
		saved(NULL, error);
}

static void saved(UNUSED void *data, int result)
{
	static int last_result;

	if (result < 0 && result != last_result)
		service_log(PRIORITY_ERROR, "Cannot store the reset budgets, fences and links: %s.",
			    error_text(result));
	last_result = result;
	if (result == 0)
		stored = sent;
	core_budgets_stored(service_core(), sent, result ? error_text(result) : NULL);
	helper_renew(helper);
	timer_start(&soon, result ? RETRY_MS : 0, send_budgets, NULL);
}

void budgets_store(void)
{
	timer_start(&soon, 0, send_budgets, NULL);
}

static int start(void)
{
	static const struct helper_ops ops = { "budget", save, NULL, saved };
	AUTO_FREE struct budgets *budgets = calloc(1, sizeof(*budgets));

	if (!budgets)
		return -ENOMEM;
	load_error = budgets_load(budgets);
	core_budgets_loaded(service_core(), budgets);
	if (load_error)
		service_log(PRIORITY_ERROR,
			    "No card is reset unless forced, and no operator's fence outlives a "
			    "reboot: %s.",
			    error_text(load_error));
	helper = helper_new(&ops, NULL);
	return helper ? 0 : -ENOMEM;
}

static void report_gap(void)
{
	struct gap gap = { GAP_STATE, "budgets", BDF_NONE,
			   .what = "the state in budgets.json could not be read",
			   .advice =
				   "Remove " BUDGETS_PATH ", restart the service, and fence again "
				   "any card that an operator had fenced." };

	if (!load_error)
		return;
	STR_ADD(gap.detail,
		"No card is reset unless forced, and no operator's fence outlives a reboot: %s.",
		unread_reason(load_error));
	gap_report(&gap);
}

static void stop(void)
{
	int64_t end_ms = service_core()->now_ms + FLUSH_MS;

	while ((sent != service_core()->budgets.revision || !helper_is_idle(helper)) &&
	       service_core()->now_ms < end_ms)
		loop_step(20);
}

const struct part budgets_part = { .start = start, .gaps = report_gap, .stop = stop };
