// SPDX-License-Identifier: GPL-2.0-only
/*
 * One helper for each card reads its link from config space. Where the module does not watch the
 * card, the helper also polls for a dropout, and makes and holds the fence.
 */
#include <errno.h>

#include "act/fence.h"
#include "base/helper.h"
#include "base/loop.h"
#include "host/pci_config.h"
#include "model/cause.h"
#include "service/service.h"

#define LINK_EVERY_MS (3 * SECOND_MS)

struct question {
	struct card_place place;
	bool ask_card, check_slot;
	bool assigned; /* to a VM, whose driver alone may turn its DMA on */
	bool link, check, fence, unfence;
};

struct answer {
	int cause; /* as pci_check() gives it */
	int fence; /* as fence_set() gives it */
	struct link link;
};

static struct poller {
	struct card *card;
	struct helper *helper;
	struct timer timer;
	struct question asked;
	int64_t link_ms;
	struct link best; /* that the card's own hop has shown */
	int bad_polls;
	bool for_core, for_operator, clear; /* requests that wait for their answer */
	bool owed; /* the core's fence has failed, and is tried at each poll */
} pollers[CARDS_MAX];

static int serve(const void *request, UNUSED size_t size)
{
	const struct question *question = request;
	struct answer answer = { .fence = -ENXIO };

	if (question->check)
		answer.cause = pci_check(&question->place, question->ask_card || question->unfence,
					 question->check_slot);
	if ((question->fence || question->unfence) && answer.cause == AW_CAUSE_NONE)
		answer.fence = question->unfence && question->assigned
				       ? 0
				       : fence_set(question->place.device, question->fence);
	if (question->link && answer.cause == AW_CAUSE_NONE)
		answer.link = pci_link(&question->place, question->ask_card, question->check_slot);
	helper_send(&answer, sizeof(answer));
	return 0;
}

static void take_link(struct poller *poller, struct link link)
{
	if (link.width > 0 && link.width_max == 0) {
		link.width_max = poller->best.width = MAX(poller->best.width, link.width);
		link.speed_max = poller->best.speed = MAX(poller->best.speed, link.speed);
	}
	if (link.width > 0)
		poller->card->link = link;
}

static void take_check(struct poller *poller, int cause)
{
	struct core *core = service_core();
	struct event event = event_new(EVENT_CARD_LOST);

	poller->bad_polls = cause > 0 ? MIN(poller->bad_polls + 1, core->config.dropout_polls) : 0;
	core_card_answers(core, poller->card, cause == AW_CAUSE_NONE);
	if (poller->bad_polls < core->config.dropout_polls || poller->card->state == AW_STATE_LOST)
		return;
	/* A fatal error or a reset that explains the silence is in the log by now. */
	kernel_log_drain();
	if (core_card_is_resetting(poller->card))
		return;
	event_set_cause(&event, (enum aw_cause)cause);
	event.origin = ORIGIN_DAEMON;
	event.effect = EFFECT_SILENT;
	event.device = poller->card->place.device;
	event.vendor = poller->card->place.vendor;
	service_event(&event);
}

static void take_fence(struct poller *poller, int result)
{
	bool held = result == 0 || result == -ENXIO;

	if (poller->for_core) {
		poller->owed = !held && result != -EPERM;
		core_fence_result(service_core(), poller->card, held ? RESULT_DONE : RESULT_FAILED,
				  result == 0 ? ""
				  : held      ? FENCE_AWAITS_CARD
					      : pci_write_error(result));
	}
	if (poller->for_operator && held)
		operator_fenced(poller->card, result == 0, false);
	else if (poller->for_operator)
		operator_refused(poller->card, pci_write_error(result));
	poller->for_core = poller->for_operator = false;
}

static void take_clear(struct poller *poller, const struct answer *answer)
{
	poller->clear = false;
	poller->bad_polls = 0;
	if (answer->cause == AW_CAUSE_NONE && answer->fence < 0 && poller->card->fenced)
		operator_refused(poller->card, pci_write_error(answer->fence));
	else
		operator_cleared(poller->card,
				 answer->cause < 0 ? AW_CAUSE_SURPRISE_REMOVAL
						   : (enum aw_cause)answer->cause,
				 false);
}

static void take_answer(void *data, const void *message, size_t size)
{
	struct poller *poller = data;
	const struct answer *answer = message;

	if (size != sizeof(*answer))
		return;
	take_link(poller, answer->link);
	if (poller->asked.fence)
		take_fence(poller, answer->fence);
	if (poller->asked.unfence && poller->clear)
		take_clear(poller, answer);
	else if (poller->asked.check && !module_link_watches(poller->card))
		take_check(poller, answer->cause);
}

static void ask(void *data);

static void ask_later(struct poller *poller)
{
	int64_t delay_ms =
		module_link_watches(poller->card) ? LINK_EVERY_MS : service_core()->config.poll_ms;

	timer_start(&poller->timer, delay_ms, ask, poller);
}

static void finished(void *data, int result)
{
	struct poller *poller = data;

	if (result < 0)
		take_fence(poller, result);
	if (result == 0 && (poller->for_core || poller->for_operator || poller->clear))
		ask(poller);
	else
		ask_later(poller);
}

static bool wants_fence(struct poller *poller)
{
	const struct card *card = poller->card;

	poller->owed = poller->owed && card->state >= AW_STATE_FAILED && !poller->clear &&
		       !module_link_watches(card) && !recovery_is_resetting(&card->recovery);
	poller->for_core = poller->for_core || (poller->owed && core_acts(service_core()));
	return poller->for_core || poller->for_operator;
}

static void ask(void *data)
{
	struct poller *poller = data;
	const struct core *core = service_core();
	const struct card *card = poller->card;
	bool ours = !module_link_watches(card) && !card_is_assigned(card);
	bool fence = wants_fence(poller) || (ours && card->fenced && !poller->clear);
	struct question question = {
		.place = card->place,
		.ask_card = pci_may_ask_card(core->config.poll_card),
		.check_slot = core->config.check_slot,
		.assigned = card_is_assigned(card),
		.link = card->state <= AW_STATE_DEGRADED && core->now_ms >= poller->link_ms &&
			!card_is_assigned(card),
		.check = ours || fence || poller->clear,
		.fence = fence,
		.unfence = poller->clear && !fence,
	};
	int result = question.link || question.check
			     ? helper_call(poller->helper, &question, sizeof(question),
					   core->config.helper_deadline_ms)
			     : -EAGAIN;

	if (result == 0) {
		poller->asked = question;
		poller->link_ms =
			question.link ? core->now_ms + LINK_EVERY_MS / 2 : poller->link_ms;
		return;
	}
	if (helper_is_stuck(poller->helper))
		take_fence(poller, -ETIMEDOUT);
	ask_later(poller);
}

static struct poller *poller_of(const struct card *card)
{
	static const struct helper_ops ops = { "config", serve, take_answer, finished };
	struct poller *poller = &pollers[core_card_index(service_core(), card)];

	poller->card = (struct card *)card;
	if (!poller->helper) {
		poller->helper = helper_new(&ops, poller);
		if (poller->helper)
			timer_start(&poller->timer, 0, ask, poller);
	}
	return poller->helper ? poller : NULL;
}

int poller_request(const struct card *card, enum aw_operation operation)
{
	struct poller *poller = poller_of(card);

	if (!poller)
		return -ENOMEM;
	if (helper_is_stuck(poller->helper))
		return -ETIMEDOUT;
	/* A clear that still waits was meant for an earlier failure. */
	if (operation == AW_OP_LATCH && poller->clear) {
		poller->clear = false;
		operator_refused(card, "it has failed meanwhile");
	}
	poller->for_core = poller->for_core || operation == AW_OP_LATCH;
	poller->for_operator = poller->for_operator || operation == AW_OP_FENCE;
	poller->clear = poller->clear || operation == AW_OP_CLEAR;
	timer_start(&poller->timer, 0, ask, poller);
	return 0;
}

static void card_changed(const struct card *card)
{
	poller_of(card);
}

static void fence(const struct decision *decision)
{
	int result;

	if (decision->kind != DECISION_FENCE || module_link_watches(decision->card))
		return;
	result = poller_request(decision->card, AW_OP_LATCH);
	if (result < 0)
		core_fence_result(service_core(), (struct card *)decision->card, RESULT_FAILED,
				  "its config space cannot be read");
}

const struct part poller_part = { .card = card_changed, .decision = fence };
