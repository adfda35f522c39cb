// SPDX-License-Identifier: GPL-2.0-only
/*
 * Link Disable at the port directly above a card. A card whose link is dead does no DMA, and this
 * keeps it so without any access to the card. Cutting a link that has stayed up would make the
 * driver's next read the one that aborts, so that is never done.
 */
#include <linux/delay.h>
#include <linux/pm_runtime.h>

#include "accelward.h"

#define WAKE_MS 1000
#define STEP_MS 10

/* The caller puts the port. The kernel may have deleted the card, so it is found by address. */
static struct pci_dev *get_port(const struct aw_card *card)
{
	struct pci_dev *port = card->path[0] == AW_NO_DEVICE ? NULL : aw_device_get(card->path[0]);

	if (port && aw_leads_to_a_link(port))
		return port;
	pci_dev_put(port);
	return NULL;
}

static bool is_disabled(struct pci_dev *port)
{
	u16 control;

	return !pcie_capability_read_word(port, PCI_EXP_LNKCTL, &control) && control != U16_MAX &&
	       (control & PCI_EXP_LNKCTL_LD);
}

static enum aw_link_hold state_of(struct pci_dev *port)
{
	if (aw_reach_device(port, false))
		return AW_LINK_UNKNOWN;
	switch (aw_reach_link(port)) {
	case AW_CAUSE_NONE:
		return is_disabled(port) ? AW_LINK_DISABLED : AW_LINK_UP;
	case AW_CAUSE_ALL_ONES:
		return AW_LINK_UNKNOWN;
	default:
		return is_disabled(port) ? AW_LINK_DISABLED : AW_LINK_DEAD;
	}
}

enum aw_link_hold aw_link_state(const struct aw_card *card)
{
	struct pci_dev *port = get_port(card);
	enum aw_link_hold state = state_of(port);

	pci_dev_put(port);
	return state;
}

/* Returns whether the bit reads back. */
bool aw_link_disable(const struct aw_card *card)
{
	struct pci_dev *port = get_port(card);
	bool disabled = !aw_reach_device(port, false) &&
			!pcie_capability_set_word(port, PCI_EXP_LNKCTL, PCI_EXP_LNKCTL_LD) &&
			is_disabled(port);

	pci_dev_put(port);
	return disabled;
}

/* A resume may take the bus semaphore, so it is left to the kernel's worker. */
static void wake_port(struct pci_dev *port)
{
	u64 deadline = aw_now_ns() + aw_ms_to_ns(WAKE_MS);

	pm_runtime_get(&port->dev);
	while (aw_reach_device(port, false) == AW_ASLEEP && aw_now_ns() < deadline)
		msleep(STEP_MS);
}

/* Returns whether it was disabled. A port goes to sleep once the kernel has deleted its card. */
bool aw_link_enable(const struct aw_card *card)
{
	struct pci_dev *port = get_port(card);
	bool wake = !card->pdev && aw_reach_device(port, false) == AW_ASLEEP, disabled;

	if (wake)
		wake_port(port);
	disabled = state_of(port) == AW_LINK_DISABLED;
	if (disabled)
		pcie_capability_clear_word(port, PCI_EXP_LNKCTL, PCI_EXP_LNKCTL_LD);
	if (wake)
		pm_runtime_put(&port->dev);
	pci_dev_put(port);
	return disabled;
}
