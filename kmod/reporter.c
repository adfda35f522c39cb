// SPDX-License-Identifier: GPL-2.0-only
/*
 * What is known of each function that reports uncorrectable errors: the status bits that it has
 * shown already, and which errors its Severity register calls fatal. It is kept by address.
 */
#include "accelward.h"

#define REPORTERS_MAX (8 * AW_CARDS_MAX)

/* Under aw_lock. */
static struct aw_reporter reporters[REPORTERS_MAX];
static unsigned int reporter_count;

struct aw_reporter *aw_reporter_find(u64 device)
{
	struct aw_reporter *reporter;

	for (reporter = reporters; reporter < reporters + reporter_count; reporter++)
		if (reporter->device == device)
			return reporter;
	return NULL;
}

/* Once the table is full, newcomers take turns in its last entry. */
struct aw_reporter *aw_reporter_of(u64 device)
{
	struct aw_reporter *reporter = aw_reporter_find(device);

	if (reporter)
		return reporter;
	if (reporter_count < REPORTERS_MAX)
		reporter_count++;
	reporter = &reporters[reporter_count - 1];
	memset(reporter, 0, sizeof(*reporter));
	reporter->device = device;
	return reporter;
}

static bool read_register(struct pci_dev *pdev, int aer, int offset, u32 *ret)
{
	return aer && !pci_read_config_dword(pdev, aer + offset, ret) && *ret != U32_MAX;
}

/* In a virtual function the register is reserved, and the physical function's applies. */
static bool read_severity(struct pci_dev *pdev, u32 *ret)
{
	struct pci_dev *physical = pci_physfn(pdev);

	if (pdev != physical &&
	    read_register(pdev, pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR),
			  PCI_ERR_UNCOR_SEVER, ret) &&
	    *ret)
		return true;
	return read_register(physical, pci_find_ext_capability(physical, PCI_EXT_CAP_ID_ERR),
			     PCI_ERR_UNCOR_SEVER, ret);
}

/*
 * Takes the bits that are stuck already as seen. The caller knows that the function may be read.
 * Which of them was the last error is unknown, so the mildest is what a record without news
 * repeats.
 */
void aw_reporter_attach(struct pci_dev *pdev)
{
	int aer = pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR);
	struct aw_reporter *reporter;
	u32 status, mask, severity;

	if (!read_register(pdev, aer, PCI_ERR_UNCOR_STATUS, &status) ||
	    !read_register(pdev, aer, PCI_ERR_UNCOR_MASK, &mask) || !read_severity(pdev, &severity))
		return;
	status &= ~mask;
	raw_spin_lock_irq(&aw_lock);
	reporter = aw_reporter_of(aw_device_of(pdev));
	reporter->severity = severity;
	if (reporter->memory.status != status) {
		reporter->memory.status = status;
		reporter->memory.error =
			status & ~severity & PCI_ERR_UNC_UNSUP ?: status & ~severity;
	}
	raw_spin_unlock_irq(&aw_lock);
}

/* Of a card that has just been found, and of the ports above it that are new. */
void aw_reporters_attach(const struct aw_card *card)
{
	struct pci_dev *port = card->pdev;
	bool known;

	while ((port = pci_upstream_bridge(port))) {
		raw_spin_lock_irq(&aw_lock);
		known = aw_reporter_find(aw_device_of(port));
		raw_spin_unlock_irq(&aw_lock);
		if (!known && !aw_reach_device(port, false))
			aw_reporter_attach(port);
	}
	if ((aw_polls_cards() || aw_has_answered(card)) && !aw_reach(card, true))
		aw_reporter_attach(card->pdev);
}

/* Reads the Severity register again, if the reporter can be reached. card is NULL for a port. */
void aw_reporter_refresh(u64 device, const struct aw_card *card)
{
	struct pci_dev *pdev;
	u32 severity;

	if (card && !aw_polls_cards() && !aw_has_answered(card))
		return;
	pdev = aw_device_get(device);
	if (!aw_reach_device(pdev, false) && read_severity(pdev, &severity)) {
		raw_spin_lock_irq(&aw_lock);
		aw_reporter_of(device)->severity = severity;
		raw_spin_unlock_irq(&aw_lock);
	}
	pci_dev_put(pdev);
}
