// SPDX-License-Identifier: GPL-2.0-only
/*
 * Devices and drivers that come and go. The caller may hold the rescan lock and the device's lock.
 * The driver leaves before its device is deleted, and either can be orderly or a surprise.
 */
#include "accelward.h"

static void set_changing_driver(struct aw_card *card, bool changing)
{
	raw_spin_lock_irq(&aw_lock);
	card->changing_driver = changing;
	raw_spin_unlock_irq(&aw_lock);
}

/* The DPC line that explains a removal may be only microseconds old. */
static int check_now(struct aw_card *card)
{
	aw_log_read();
	return aw_check(card, aw_polls_cards());
}

static void on_unbind(struct aw_card *card)
{
	bool orderly = !aw_is_dead(check_now(card));

	raw_spin_lock_irq(&aw_lock);
	card->changing_driver = true;
	if (orderly)
		aw_recovery_begin(card, AW_EXCUSE_UNBOUND);
	raw_spin_unlock_irq(&aw_lock);
}

static void on_bound(struct aw_card *card)
{
	raw_spin_lock_irq(&aw_lock);
	if (card->recovery.excuse == AW_EXCUSE_UNBOUND)
		aw_recovery_end(card);
	raw_spin_unlock_irq(&aw_lock);
}

static void on_delete(struct aw_card *card)
{
	bool dead = aw_is_dead(check_now(card));

	raw_spin_lock_irq(&aw_lock);
	if (!dead)
		aw_recovery_begin(card, AW_EXCUSE_UNBOUND);
	else if (!aw_is_excused(card) && card->latch != AW_STATE_LOST)
		aw_condemn(card, AW_STATE_LOST, AW_CAUSE_SURPRISE_REMOVAL);
	raw_spin_unlock_irq(&aw_lock);
	if (READ_ONCE(card->fence_due))
		aw_fence(card, 0);
	aw_card_detach(card);
}

static void on_departure(struct pci_dev *pdev, unsigned long action)
{
	struct aw_card *card = aw_card_find(aw_device_of(pdev));

	if (!card || card->pdev != pdev)
		return;
	aw_storms_end(card);
	if (action == BUS_NOTIFY_UNBIND_DRIVER)
		on_unbind(card);
	else
		on_delete(card);
}

/* A fence is put back before the driver's probe starts, and again as soon as it ends. */
static void on_change(struct pci_dev *pdev, unsigned long action)
{
	struct aw_card *card;

	/* A deleted device has more notifications to come. */
	if (!device_is_registered(&pdev->dev))
		return;
	card = aw_card_attach(pdev, action == BUS_NOTIFY_BOUND_DRIVER);
	if (!card)
		return;
	set_changing_driver(card, action == BUS_NOTIFY_BIND_DRIVER);
	if (action == BUS_NOTIFY_BIND_DRIVER)
		aw_storms_end(card);
	if (action == BUS_NOTIFY_BOUND_DRIVER)
		on_bound(card);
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
	int err = bus_register_notifier(&pci_bus_type, &notifier);

	if (err)
		return err;
	for_each_pci_dev(pdev) {
		mutex_lock(&aw_hardware);
		aw_card_attach(pdev, true);
		mutex_unlock(&aw_hardware);
	}
	aw_watch_kick();
	return 0;
}

void aw_bus_exit(void)
{
	bus_unregister_notifier(&pci_bus_type, &notifier);
}
