// SPDX-License-Identifier: GPL-2.0-only
/* Who serves each of the core's operations, and in which order. */
#include "accelwardd/accelwardd.h"
#include "recorder/recorder.h"

static struct fence_result fence(struct card *card, const struct fence_order *order)
{
	return module_link_watches(card) ? module_link_fence(card, order)
					 : pci_poll_fence(card, order);
}

static void unfence(struct card *card, bool restore_dma)
{
	if (module_link_watches(card))
		module_link_unfence(card, restore_dma);
	else
		pci_poll_unfence(card, restore_dma);
}

static const char *clear(struct card *card, bool force)
{
	return module_link_watches(card) ? module_link_clear(card, force)
					 : pci_poll_clear(card, force);
}

static void list_holders(struct card *card)
{
	probes_hurry(card->place.vendor);
}

static void forget(const struct process *process)
{
	holders_forget(process);
	jobs_forget(process);
}

const struct core_ops daemon_ops = {
	.list_holders = list_holders,
	.ask_card = probes_ask_card,
	.check_health = health_check_begin,
	.find_agent = reset_find_agent,
	.fence = fence,
	.unfence = unfence,
	.clear = clear,
	.signal = holders_signal,
	.reset_step = reset_queue_step,
	.reboot = reset_reboot,
	.publish = service_card_changed,
	.cleared = service_card_cleared,
	.forget = forget,
	.store = alerts_store,
	.alert = alerts_raise,
	.keep_open = open_incidents_keep,
	.close = open_incidents_close,
	.store_budgets = budgets_store,
	.log_action = log_action,
	.record = recorder_take_event,
	.answer = operator_answer,
};
