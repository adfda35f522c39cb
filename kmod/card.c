// SPDX-License-Identifier: GPL-2.0-only
/* The list of cards, and which of the kernel's devices each one is at the moment. */
#include <linux/slab.h>

#include "accelward.h"

struct aw_card *aw_cards[AW_CARDS_MAX];
unsigned int aw_card_count;

u64 aw_device_of(const struct pci_dev *pdev)
{
	return (u64)(u32)pci_domain_nr(pdev->bus) << 16 | pdev->bus->number << 8 | pdev->devfn;
}

/* The caller puts it. */
struct pci_dev *aw_device_get(u64 device)
{
	return pci_get_domain_bus_and_slot(device >> 16, device >> 8 & 0xff, device & 0xff);
}

struct aw_card *aw_card_find(u64 device)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i)
		if (card->device == device)
			return card;
	return NULL;
}

/* A card that was taken away has no part in what happens at its old address. */
bool aw_card_is_at_or_below(const struct aw_card *card, u64 device)
{
	unsigned int i;

	if (!card->pdev && !card->recovery.under_way)
		return false;
	for (i = 0; i < AW_PATH_MAX; i++)
		if (card->path[i] == device)
			return true;
	return card->device == device;
}

static bool identify(const struct pci_dev *pdev, const char *driver, const struct aw_card *known,
		     struct aw_identity *ret)
{
	/* A virtual function is a share of a card, and its ids always read all-ones. */
	if (pdev->is_virtfn || pdev->hdr_type != PCI_HEADER_TYPE_NORMAL)
		return false;
	if (aw_identify(pdev->vendor, pdev->device, pdev->class, pdev->subsystem_device, driver,
			ret) ||
	    aw_ids_identify(&aw_ids, pdev->vendor, pdev->device, ret))
		return true;
	/* One that only its driver gave away is still a card without that driver. */
	if (!known || known->pci_vendor != pdev->vendor || known->pci_device != pdev->device)
		return false;
	*ret = known->identity;
	return true;
}

static struct aw_card *create(const struct pci_dev *pdev)
{
	struct aw_card *card =
		aw_card_count < AW_CARDS_MAX ? kzalloc(sizeof(*card), GFP_KERNEL) : NULL;

	if (card) {
		card->device = aw_device_of(pdev);
		card->fence.result = AW_FENCE_OBSERVED;
		card->announced_result = AW_FENCE_OBSERVED;
		INIT_LIST_HEAD(&card->functions);
		snprintf(card->name, sizeof(card->name), "%s", pci_name(pdev));
		if (!aw_sysfs_add(card))
			return card;
		kfree(card);
	}
	pr_err_ratelimited("no room to watch card %s\n", pci_name(pdev));
	return NULL;
}

/* Returns the topmost port. */
static struct pci_dev *trace_path(struct pci_dev *pdev, u64 *path)
{
	struct pci_dev *port;
	unsigned int i;

	for (i = 0; i < AW_PATH_MAX; i++)
		path[i] = AW_NO_DEVICE;
	for (i = 0; (port = pci_upstream_bridge(pdev)); i++) {
		if (i < AW_PATH_MAX)
			path[i] = aw_device_of(port);
		pdev = port;
	}
	return pdev;
}

static int is_aer_service(struct device *dev, void *unused)
{
	return !strcmp(dev_driver_string(dev), "aer");
}

static void take_over(struct aw_card *card, struct pci_dev *pdev,
		      const struct aw_identity *identity, bool bound, bool reached)
{
	const struct device_driver *driver = bound ? READ_ONCE(pdev->dev.driver) : NULL;
	struct aw_record record = { .type = AW_RECORD_ADD };
	bool is_new = !card->pdev;
	u64 path[AW_PATH_MAX];
	bool aer_native = device_for_each_child(&trace_path(pdev, path)->dev, NULL, is_aer_service);

	card->pci_vendor = pdev->vendor;
	card->pci_device = pdev->device;
	aw_streams_read(&pdev->dev, &card->streams);

	raw_spin_lock_irq(&aw_lock);
	card->identity = *identity;
	memcpy(card->path, path, sizeof(path));
	card->aer_native = aer_native;
	card->driver = driver ? driver->owner : NULL;
	card->on_vfio = driver && strstr(driver->name, "vfio");
	if (!aw_card_find(card->device))
		aw_cards[aw_card_count++] = card;
	if (reached)
		aw_doubt_reached(card);
	if (is_new) {
		card->pdev = pci_dev_get(pdev);
		if (card->published == AW_STATE_GONE)
			card->published = AW_STATE_OK;
		aw_card_record(card, &record);
	}
	raw_spin_unlock_irq(&aw_lock);
	aw_card_find_owner(card);
	if (is_new)
		aw_reporters_attach(card);
}

/*
 * Looks at a device afresh, and returns its card or NULL. A driver counts only once it is bound:
 * any driver may try a device. reached: its enumeration or a probe has just completed.
 */
struct aw_card *aw_card_attach(struct pci_dev *pdev, bool bound, bool reached)
{
	struct aw_card *card = aw_card_find(aw_device_of(pdev));
	struct aw_identity identity;
	bool is_card =
		identify(pdev, bound ? dev_driver_string(&pdev->dev) : NULL, card, &identity);

	if (card && card->pdev && (card->pdev != pdev || !is_card))
		aw_card_detach(card);
	if (!is_card)
		return NULL;
	card = card ?: create(pdev);
	if (card)
		take_over(card, pdev, &identity, bound, reached);
	return card;
}

static void forget_driver(struct aw_card *card)
{
	card->driver = NULL;
	card->on_vfio = false;
	card->changing_driver = false;
	/* A probe that failed may have turned Bus Master on first. */
	card->fence.undone |= card->expected.probe_ns != 0;
	card->expected.probe_ns = 0;
}

void aw_card_detach(struct aw_card *card)
{
	struct aw_record record = { .type = AW_RECORD_REMOVE };
	struct pci_dev *pdev = card->pdev;

	raw_spin_lock_irq(&aw_lock);
	card->pdev = NULL;
	forget_driver(card);
	card->silent = false;
	card->doubt.frozen = false;
	card->doubt.given_up = false;
	card->removed_ns = aw_now_ns();
	if (card->recovery.reason == AW_SILENCE_UNBOUND)
		aw_recovery_end(card);
	aw_card_record(card, &record);
	raw_spin_unlock_irq(&aw_lock);
	aw_functions_prune(card);
	card->bad_polls = 0;
	pci_dev_put(pdev);
}

/* The bus may not tell of a probe that failed, nor of a deletion that began before the load. */
void aw_card_catch_up(struct aw_card *card)
{
	if (!card->pdev)
		return;
	if (!device_is_registered(&card->pdev->dev)) {
		aw_card_detach(card);
		return;
	}
	if (!READ_ONCE(card->pdev->dev.driver)) {
		raw_spin_lock_irq(&aw_lock);
		forget_driver(card);
		raw_spin_unlock_irq(&aw_lock);
	}
	aw_functions_prune(card);
}

/* A fence stays in the hardware: unloading does not make a failed card safe. */
void aw_cards_free(void)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i) {
		pci_dev_put(card->pdev);
		card->pdev = NULL;
		aw_functions_prune(card);
		kfree(card);
	}
}
