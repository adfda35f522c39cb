// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fence in the Command registers of a card and of its virtual functions: Bus Master off and INTx
 * disabled. Memory Space stays on, since the driver may still read the card. The callers have
 * checked that the card may be touched.
 */
#include "accelward.h"

/*
 * Nothing locks Command against its driver. With Bus Master off, the driver may be about to turn
 * Memory Space on, so that byte is not written back. took_intx is NULL where there is no INTx.
 */
static enum aw_outcome write_fence(struct pci_dev *pdev, bool *took_intx)
{
	u16 before, wanted, after;

	if (!aw_read_command(pdev, &before))
		return AW_OUT_OF_REACH;
	wanted = (before & ~PCI_COMMAND_MASTER) | (took_intx ? PCI_COMMAND_INTX_DISABLE : 0);
	if (wanted == before)
		return AW_WAS_OFF;
	if (took_intx)
		*took_intx |= !(before & PCI_COMMAND_INTX_DISABLE);
	if (!(before & PCI_COMMAND_MASTER)) {
		pci_write_config_byte(pdev, PCI_COMMAND + 1, wanted >> 8);
		return AW_WAS_OFF;
	}
	pci_write_config_word(pdev, PCI_COMMAND, wanted);
	if (!aw_read_command(pdev, &after) || (after & PCI_COMMAND_MASTER))
		return AW_OUT_OF_REACH;
	return AW_TURNED_OFF;
}

static enum aw_outcome fence_function(struct pci_dev *pdev, bool *took_intx)
{
	enum aw_outcome outcome;

	preempt_disable();
	outcome = write_fence(pdev, took_intx);
	preempt_enable();
	return outcome;
}

/* A virtual function that is being reset or disabled does not answer, and does no DMA. */
static bool is_in_service(const struct aw_function *function)
{
	return !function->pdev->block_cfg_access && function->pdev->current_state != PCI_D3cold;
}

enum aw_outcome aw_command_fence(struct aw_card *card)
{
	enum aw_outcome outcome = fence_function(card->pdev, &card->fence.took_intx);
	struct aw_function *function;

	if (outcome == AW_OUT_OF_REACH)
		return outcome;
	list_for_each_entry(function, &card->functions, link)
		if (is_in_service(function) &&
		    fence_function(function->pdev, NULL) == AW_TURNED_OFF)
			outcome = AW_TURNED_OFF;
	return outcome;
}

/*
 * Gives back only what the driver has asked the kernel for. Bus Master that is off against the
 * driver's wish is also the mark of a fence that an earlier load of the module left behind.
 */
static bool lift_function(struct pci_dev *pdev, bool took_intx)
{
	u16 before, wanted;

	if (!aw_read_command(pdev, &before))
		return false;
	wanted = before | (pdev->is_busmaster ? PCI_COMMAND_MASTER : 0);
	if ((took_intx || wanted != before) && !pdev->msi_enabled && !pdev->msix_enabled)
		wanted &= ~PCI_COMMAND_INTX_DISABLE;
	if (wanted != before)
		pci_write_config_word(pdev, PCI_COMMAND, wanted);
	return true;
}

bool aw_command_lift(struct aw_card *card)
{
	struct aw_function *function;

	if (!lift_function(card->pdev, card->fence.took_intx))
		return false;
	list_for_each_entry(function, &card->functions, link)
		if (is_in_service(function))
			lift_function(function->pdev, false);
	return true;
}
