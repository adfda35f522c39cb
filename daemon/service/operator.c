// SPDX-License-Identifier: GPL-2.0-only
/* Serves an operator's fence and clear, whether they come through our socket or through sysfs. */
#include "model/cause.h"
#include "model/vendor.h"
#include "service/control.h"
#include "service/service.h"

#define TOO_LATE "The card's config space has not answered. The request stands."

static bool own_clears[CARDS_MAX];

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

/* Whether the answer in hand is to a clear of our own. A reset's may be an earlier daemon's. */
static bool take_own_clear(const struct card *card)
{
	bool *waits = &own_clears[core_card_index(service_core(), card)], own = *waits;

	*waits = false;
	return own || card->recovery.step == STEP_CLEAR;
}

static void tell_core(const struct card *card, enum effect effect, bool past, bool own)
{
	struct event event = event_new(EVENT_OPERATOR);

	event.origin = ORIGIN_DAEMON;
	event.device = card->place.device;
	event.effect = effect;
	event.past = past;
	STR_SET(event.signature, own ? OWN_CLEAR_SIGNATURE : "");
	STR_SET(event.meaning, own		       ? "cleared after a reset or maintenance"
			       : effect == EFFECT_NONE ? "fenced by an operator"
						       : "cleared by an operator");
	service_event(&event);
}

void operator_fenced(const struct card *card, bool reachable, bool past)
{
	tell_core(card, EFFECT_NONE, past, false);
	conclude(card, true,
		 reachable ? "is fenced: it can do no DMA. Its jobs were not signalled."
			   : "does not answer. The fence is held, and applies as soon as it does.");
}

void operator_cleared(const struct card *card, enum aw_cause still_wrong, bool past)
{
	const struct vendor_traits *traits = vendor_traits(card->place.vendor);
	bool was_dead =
		card->state >= AW_STATE_FAILED || card->chips[0].lost || card->chips[1].lost;
	bool own = take_own_clear(card);
	char outcome[512] = "";

	tell_core(card, still_wrong ? EFFECT_SILENT : EFFECT_ALL_CLEAR, past, own);
	if (own)
		return;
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

	if (take_own_clear(card)) {
		service_log(PRIORITY_ERROR, "Cannot clear %s: %s.",
			    bdf_word(card->place.device).text, reason);
		return;
	}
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

void operator_own_clear(const struct card *card)
{
	own_clears[core_card_index(service_core(), card)] = true;
	operate(card, AW_OP_CLEAR);
}

bool operator_is_clearing(void)
{
	return memchr(own_clears, true, sizeof(own_clears));
}

static void serve_fence(UNUSED ticket_t ticket, UNUSED const json_t *message,
			const struct card *card)
{
	if (card_is_assigned(card))
		operator_refused(card, "it belongs to a VM, and is only observed");
	else
		operate(card, AW_OP_FENCE);
}

static void serve_clear(ticket_t ticket, UNUSED const json_t *message, const struct card *card)
{
	if (recovery_is_resetting(&card->recovery))
		control_answer(ticket, false,
			       "The card is being reset, and is cleared if that succeeds.", NULL);
	else
		operate(card, AW_OP_CLEAR);
}

static void decided(const struct decision *decision)
{
	if (decision->kind == DECISION_REFENCE)
		operate(decision->card, AW_OP_FENCE);
}

const struct part operator_part = { .decision = decided };

const struct request fence_request = {
	.command = "fence",
	.names_card = true,
	.too_late = TOO_LATE,
	.serve = serve_fence,
};

const struct request clear_request = {
	.command = "clear",
	.names_card = true,
	.too_late = TOO_LATE,
	.serve = serve_clear,
};
