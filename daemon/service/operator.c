// SPDX-License-Identifier: GPL-2.0-only
/* Serves an operator's fence and clear, whether they come through our socket or through sysfs. */
#include "model/cause.h"
#include "model/vendor.h"
#include "service/control.h"
#include "service/service.h"

#define TOO_LATE "The card's config space has not answered. The request stands."

static void conclude(const struct card *card, bool ok, const char *outcome)
{
	char message[768];

	card_title(card, message, sizeof(message));
	STR_ADD(message, " %s", outcome);
	service_log(PRIORITY_NOTICE, "On an operator's request: %s", message);
	if (service_is_ready())
		status_write(true);
	control_answer_all("fence,clear", card, ok, message);
}

static void tell_core(const struct card *card, enum effect effect, bool past)
{
	struct event event = event_new(EVENT_OPERATOR);

	event.origin = ORIGIN_DAEMON;
	event.device = card->place.device;
	event.effect = effect;
	event.past = past;
	STR_SET(event.meaning,
		effect == EFFECT_NONE ? "fenced by an operator" : "cleared by an operator");
	service_event(&event);
}

void operator_fenced(const struct card *card, bool reachable, bool past)
{
	tell_core(card, EFFECT_NONE, past);
	conclude(card, true,
		 reachable ? "is fenced: it can do no DMA. Its jobs were not signalled."
			   : "does not answer. The fence is held, and applies as soon as it does.");
}

void operator_cleared(const struct card *card, enum aw_cause still_wrong, bool past)
{
	const struct vendor_traits *traits = vendor_traits(card->place.vendor);
	bool was_dead =
		card->state >= AW_STATE_FAILED || card->chips[0].lost || card->chips[1].lost;
	char outcome[512] = "";

	tell_core(card, still_wrong ? EFFECT_SILENT : EFFECT_ALL_CLEAR, past);
	if (still_wrong)
		STR_ADD(outcome, "is no longer fenced, but does not answer, and is %s. %s",
			state_name(card->state),
			still_wrong == AW_CAUSE_FATAL ? traits->advice_failed
						      : traits->advice_lost);
	else
		STR_ADD(outcome, "is cleared: no fence, state %s.%s", state_name(card->state),
			was_dead ? " It answers on the bus, which does not prove that its chips "
				   "work: try a job on it."
				 : "");
	conclude(card, !still_wrong, outcome);
}

void operator_refused(const struct card *card, const char *reason)
{
	char outcome[256] = "";

	STR_ADD(outcome, "is unchanged: %s.", reason);
	conclude(card, false, outcome);
}

static void operate(const struct card *card, enum aw_operation operation)
{
	int result = module_link_watches(card) ? module_link_request(card, operation)
					       : poller_request(card, operation);

	if (result < 0)
		operator_refused(card, strerror(-result));
}

static void serve_fence(UNUSED ticket_t ticket, UNUSED const json_t *message,
			const struct card *card)
{
	if (card_is_assigned(card))
		operator_refused(card, "it belongs to a VM, and is only observed");
	else
		operate(card, AW_OP_FENCE);
}

static void serve_clear(UNUSED ticket_t ticket, UNUSED const json_t *message,
			const struct card *card)
{
	operate(card, AW_OP_CLEAR);
}

static const struct request fence_request = {
	.command = "fence",
	.names_card = true,
	.too_late = TOO_LATE,
	.serve = serve_fence,
};
REGISTER(requests, fence_request);

static const struct request clear_request = {
	.command = "clear",
	.names_card = true,
	.too_late = TOO_LATE,
	.serve = serve_clear,
};
REGISTER(requests, clear_request);
