// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether a card can be reached. The ports are read from the root down, and nothing is read behind
 * one that looks bad: such a read can stall a CPU or, on arm64, abort it.
 */
#include <linux/pm_runtime.h>

#include "accelward.h"

#define ALL_ONES 0xffff
/* The vendor id of a device that is still starting after a reset. */
#define RETRY_LATER 0x0001

bool aw_read_command(struct pci_dev *pdev, u16 *ret)
{
	return !pci_read_config_word(pdev, PCI_COMMAND, ret) && *ret != ALL_ONES;
}

/* A failed read stores 0, which would look like a link that is down. */
static s64 read_express(void *port, int offset, int size)
{
	u32 dword;
	u16 word;

	if (size == 4)
		return pcie_capability_read_dword(port, offset, &dword) ? -1 : (s64)dword;
	return pcie_capability_read_word(port, offset, &word) ? -1 : word;
}

bool aw_leads_to_a_link(struct pci_dev *port)
{
	return pci_is_pcie(port) && (pci_pcie_type(port) == PCI_EXP_TYPE_ROOT_PORT ||
				     pci_pcie_type(port) == PCI_EXP_TYPE_DOWNSTREAM);
}

enum aw_cause aw_reach_link(struct pci_dev *port)
{
	u16 control;

	if (pci_read_config_word(port, PCI_BRIDGE_CONTROL, &control))
		return AW_CAUSE_ALL_ONES;
	return aw_link_fault(read_express, port, control, aw_check_slot);
}

/*
 * Where the kernel numbers the buses itself, every rescan wipes every port's numbers for a moment.
 * A port that lost them in a reset has lost Memory Space too.
 */
static int check_route(struct pci_dev *port, const struct pci_bus *below)
{
	u16 command;
	u8 secondary;

	if (pci_read_config_byte(port, PCI_SECONDARY_BUS, &secondary))
		return AW_CAUSE_ALL_ONES;
	if (secondary == below->number)
		return AW_CAUSE_NONE;
	if (!aw_read_command(port, &command) || !(command & PCI_COMMAND_MEMORY))
		return AW_CAUSE_ALL_ONES;
	return AW_IN_RESET;
}

/* What the kernel knows without asking the device. */
static int check_kernel_view(struct pci_dev *pdev)
{
	if (pdev->error_state == pci_channel_io_perm_failure)
		return AW_CAUSE_ALL_ONES;
	if (!pm_runtime_active(&pdev->dev) || pdev->current_state == PCI_D3cold)
		return AW_ASLEEP;
	return pdev->block_cfg_access ? AW_IN_RESET : AW_CAUSE_NONE;
}

static struct pci_dev *ancestor(struct pci_dev *pdev, unsigned int generations)
{
	while (pdev && generations--)
		pdev = pci_upstream_bridge(pdev);
	return pdev;
}

static int check_ports(struct pci_dev *pdev)
{
	int finding = AW_CAUSE_NONE;
	unsigned int height = 0;

	while (ancestor(pdev, height + 1))
		height++;
	for (; height && !finding; height--) {
		struct pci_dev *port = ancestor(pdev, height);

		finding = check_kernel_view(port);
		if (!finding && aw_leads_to_a_link(port))
			finding = aw_reach_link(port);
		if (!finding)
			finding = check_route(port, ancestor(pdev, height - 1)->bus);
	}
	return finding;
}

static int check_answer(struct pci_dev *pdev)
{
	u16 vendor;

	if (pci_read_config_word(pdev, PCI_VENDOR_ID, &vendor) || vendor == ALL_ONES)
		return AW_CAUSE_ALL_ONES;
	return vendor == RETRY_LATER ? AW_IN_RESET : AW_CAUSE_NONE;
}

static int check_once(struct pci_dev *pdev, bool read_device)
{
	/* A card that sleeps or is being reset may take its link down with it. */
	int finding = check_kernel_view(pdev);

	if (finding && !aw_is_dead(finding))
		return finding;
	finding = check_ports(pdev) ?: finding;
	return finding || !read_device ? finding : check_answer(pdev);
}

/* A reset or a rescan that began after the ports were read shows the second time. */
int aw_reach_device(struct pci_dev *pdev, bool read_device)
{
	int finding = pdev ? check_once(pdev, read_device) : AW_ABSENT;

	return finding == AW_CAUSE_ALL_ONES ? check_once(pdev, read_device) : finding;
}

int aw_reach(const struct aw_card *card, bool read_card)
{
	return aw_reach_device(card->pdev, read_card);
}

static void add_hop(struct aw_link *worst, struct pci_dev *port, struct pci_dev *below)
{
	struct aw_link_end upper = { read_express(port, PCI_EXP_LNKCAP, 4),
				     read_express(port, PCI_EXP_LNKSTA, 2),
				     read_express(port, PCI_EXP_LNKCTL2, 2) };
	s64 lower = below && pci_is_pcie(below) ? read_express(below, PCI_EXP_LNKCAP, 4) : -1;

	/* All ones: it has gone since it was reached. */
	if (upper.status != ALL_ONES && lower != U32_MAX)
		aw_link_add_hop(worst, aw_device_of(port), &upper, lower);
}

struct aw_link aw_read_link(const struct aw_card *card, bool read_card)
{
	struct aw_link worst = { .port = AW_NO_DEVICE };
	unsigned int height;

	for (height = AW_PATH_MAX; height; height--) {
		struct pci_dev *port = ancestor(card->pdev, height);

		if (port && aw_leads_to_a_link(port))
			add_hop(&worst, port,
				height > 1 || read_card ? ancestor(card->pdev, height - 1) : NULL);
	}
	return worst;
}
