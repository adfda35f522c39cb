// SPDX-License-Identifier: GPL-2.0-only
/*
 * Devices and drivers that come and go. The caller may hold the rescan lock and the device's lock.
 * The driver leaves before its device is deleted, and either can be orderly or a surprise.
 */
#include "accelward.h"

/* The line or the error that explains a removal may be only microseconds old. */
static void catch_up(void)
{
	aw_log_read();
	aw_aer_run();
}

/* Kunpeng's kernel removes a root port to reset it, which looks orderly and raises no AER event. */
static int check_departure(struct aw_card *card)
{
	if (aw_log_has_port_reset()) {
		raw_spin_lock_irq(&aw_lock);
		aw_doubt_link_reset(card);
		aw_judge_fatal(card, AW_CAUSE_PORT_RESET);
		raw_spin_unlock_irq(&aw_lock);
	}
	aw_storms_end(card);
	return aw_reach(card, aw_polls_cards());
}

static void on_unbind(struct aw_card *card)
{
	bool orderly = !aw_is_dead(check_departure(card));

	raw_spin_lock_irq(&aw_lock);
	card->changing_driver = true;
	if (orderly) {
		card->expected.unbound_ns = aw_recovery_deadline_ns();
		aw_recovery_begin(card, AW_SILENCE_UNBOUND);
	}
	raw_spin_unlock_irq(&aw_lock);
}

static void on_delete(struct aw_card *card)
{
	bool dead = aw_is_dead(check_departure(card));

	raw_spin_lock_irq(&aw_lock);
	if (!dead)
		aw_recovery_begin(card, AW_SILENCE_UNBOUND);
	else if (aw_silence_is_expected(card))
		aw_recovery_join_peer(card);
	else if (card->latch != AW_STATE_LOST)
		aw_fail_card(card, AW_STATE_LOST, AW_CAUSE_SURPRISE_REMOVAL);
	raw_spin_unlock_irq(&aw_lock);
	if (READ_ONCE(card->fence.due))
		aw_fence(card, 0);
	aw_card_detach(card);
}

/* What happened until now is judged first, while the card still belongs to whom it did. */
static void on_departure(struct pci_dev *pdev, unsigned long action)
{
	u64 device = aw_device_of(pdev);
	struct aw_card *owner = aw_function_owner(device), *card = aw_card_find(device);

	if (!owner && (!card || card->pdev != pdev))
		return;
	catch_up();
	if (owner && action == BUS_NOTIFY_DEL_DEVICE)
		aw_function_detach(owner, device);
	else if (!owner && action == BUS_NOTIFY_UNBIND_DRIVER)
		on_unbind(card);
	else if (!owner)
		on_delete(card);
}

static void follow_driver(struct aw_card *card, unsigned long action)
{
	bool probing = action == BUS_NOTIFY_BIND_DRIVER;

	raw_spin_lock_irq(&aw_lock);
	card->changing_driver = probing;
	card->expected.probe_ns = probing ? aw_recovery_deadline_ns() : 0;
	if (action == BUS_NOTIFY_BOUND_DRIVER) {
		card->expected.unbound_ns = 0;
		if (card->recovery.reason == AW_SILENCE_UNBOUND)
			aw_recovery_end(card);
	}
	raw_spin_unlock_irq(&aw_lock);
	if (probing)
		aw_storms_end(card);
}

/* A fence is put back before the driver's probe starts, and again as soon as it ends. */
static void on_change(struct pci_dev *pdev, unsigned long action)
{
	bool bound = action == BUS_NOTIFY_BOUND_DRIVER;
	bool reached = bound || action == BUS_NOTIFY_ADD_DEVICE;
	struct aw_card *card;

	/* A deleted device has more notifications to come. */
	if (!device_is_registered(&pdev->dev))
		return;
	card = aw_card_attach(pdev, bound, reached);
	if (card)
		follow_driver(card, action);
	else if (pdev->is_virtfn)
		card = aw_function_attach(pdev, bound, reached);
	if (!card)
		return;
	/* The daemon may have released the fence for this very probe. */
	aw_requests_run();
	aw_fence_expect_driver(card);
	aw_fence_hold(card);
	aw_watch_kick();
}

static int on_bus_event(struct notifier_block *block, unsigned long action, void *dev)
{
	mutex_lock(&aw_hardware);
	if (action == BUS_NOTIFY_UNBIND_DRIVER || action == BUS_NOTIFY_DEL_DEVICE)
		on_departure(to_pci_dev(dev), action);
	else if (action == BUS_NOTIFY_ADD_DEVICE || action == BUS_NOTIFY_BIND_DRIVER ||
		 action == BUS_NOTIFY_BOUND_DRIVER || action == BUS_NOTIFY_UNBOUND_DRIVER)
		on_change(to_pci_dev(dev), action);
	mutex_unlock(&aw_hardware);
	return NOTIFY_DONE;
}

/* Last in the chain, after the IOMMU's driver has given the device its stream ids. */
static struct notifier_block notifier = { .notifier_call = on_bus_event, .priority = INT_MIN };

int aw_bus_init(void)
{
	struct pci_dev *pdev = NULL;
	struct aw_card *card;
	int err = bus_register_notifier(&pci_bus_type, &notifier);

	if (err)
		return err;
	for_each_pci_dev(pdev) {
		mutex_lock(&aw_hardware);
		card = aw_card_attach(pdev, true, false);
		if (card)
			card->fence.inherited = true;
		mutex_unlock(&aw_hardware);
	}
	for_each_pci_dev(pdev) {
		mutex_lock(&aw_hardware);
		if (pdev->is_virtfn)
			aw_function_attach(pdev, true, false);
		mutex_unlock(&aw_hardware);
	}
	aw_watch_kick();
	return 0;
}

void aw_bus_exit(void)
{
	bus_unregister_notifier(&pci_bus_type, &notifier);
}
