// SPDX-License-Identifier: GPL-2.0-only
/* A card's virtual functions, and whether any part of the card belongs to a VM. */
#include <linux/slab.h>

#include "accelward.h"

struct aw_function *aw_function_find(const struct aw_card *card, u64 device)
{
	struct aw_function *function;

	list_for_each_entry(function, &card->functions, link)
		if (function->device == device)
			return function;
	return NULL;
}

/* The card that has a virtual function at this address, or NULL. */
struct aw_card *aw_function_owner(u64 device)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i)
		if (aw_function_find(card, device))
			return card;
	return NULL;
}

static bool is_on_vfio(const struct pci_dev *pdev)
{
	return strstr(dev_driver_string(&pdev->dev), "vfio");
}

static int is_mediated(struct device *dev, void *unused)
{
	return dev->bus && !strcmp(dev->bus->name, "mdev");
}

static bool belongs_to_a_vm(struct pci_dev *pdev, bool on_vfio)
{
	return on_vfio || device_for_each_child(&pdev->dev, NULL, is_mediated);
}

/* Nothing tells of a mediated device that comes or goes, so each poll calls this too. */
void aw_card_find_owner(struct aw_card *card)
{
	bool assigned = card->pdev && belongs_to_a_vm(card->pdev, card->on_vfio);
	struct aw_function *function;

	list_for_each_entry(function, &card->functions, link)
		assigned = assigned || belongs_to_a_vm(function->pdev, function->on_vfio);
	raw_spin_lock_irq(&aw_lock);
	card->assigned = assigned;
	raw_spin_unlock_irq(&aw_lock);
}

static struct aw_function *add(struct aw_card *card, struct pci_dev *pdev)
{
	struct aw_function *function = kzalloc(sizeof(*function), GFP_KERNEL);

	if (!function) {
		pr_err_ratelimited("no room to watch function %s\n", pci_name(pdev));
		return NULL;
	}
	function->device = aw_device_of(pdev);
	function->pdev = pci_dev_get(pdev);
	raw_spin_lock_irq(&aw_lock);
	list_add_tail(&function->link, &card->functions);
	raw_spin_unlock_irq(&aw_lock);
	if ((aw_polls_cards() || aw_has_answered(card)) && !aw_reach(card, true))
		aw_reporter_attach(pdev);
	return function;
}

static void drop(struct aw_function *function)
{
	raw_spin_lock_irq(&aw_lock);
	list_del(&function->link);
	raw_spin_unlock_irq(&aw_lock);
	pci_dev_put(function->pdev);
	kfree(function);
}

/* Looks at a virtual function afresh, and returns the card that it is a share of, or NULL. */
struct aw_card *aw_function_attach(struct pci_dev *pdev, bool bound, bool reached)
{
	struct aw_card *card = aw_card_find(aw_device_of(pci_physfn(pdev)));
	struct aw_function *function;

	if (!card || card->pdev != pci_physfn(pdev))
		return NULL;
	raw_spin_lock_irq(&aw_lock);
	if (reached)
		aw_doubt_heard(card);
	raw_spin_unlock_irq(&aw_lock);
	function = aw_function_find(card, aw_device_of(pdev));
	if (function && function->pdev != pdev) {
		drop(function);
		function = NULL;
	}
	function = function ?: add(card, pdev);
	if (!function)
		return NULL;
	function->on_vfio = bound && is_on_vfio(pdev);
	aw_streams_read(&pdev->dev, &function->streams);
	aw_card_find_owner(card);
	return card;
}

void aw_function_detach(struct aw_card *card, u64 device)
{
	drop(aw_function_find(card, device));
	aw_card_find_owner(card);
}

/* Those that the kernel has deleted, or all of them once the card itself is gone. */
void aw_functions_prune(struct aw_card *card)
{
	struct aw_function *function, *next;

	list_for_each_entry_safe(function, next, &card->functions, link)
		if (!card->pdev || !device_is_registered(&function->pdev->dev))
			drop(function);
	aw_card_find_owner(card);
}
