// SPDX-License-Identifier: GPL-2.0-only
/*
 * Raises AER errors as hardware does: status bits on the reporter, a message in its root port, and
 * the root port's interrupt. The kernel's own AER driver does the rest. Unlike aer_inject, this
 * is there on every kernel, obeys the masks, and leaves the registers working afterwards.
 */
#include <linux/aer.h>
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdesc.h>

#include "standin.h"

#define HANDLED_WAIT_MS 2000
#define STUCK_WAIT_MS 50

static u32 aer_read(struct pci_dev *pdev, int reg)
{
	u32 value;

	pci_read_config_dword(pdev, pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR) + reg,
			      &value);
	return value;
}

static int set_status(struct pci_dev *pdev, int reg, u32 bits)
{
	return config_patch(pdev, pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR) + reg, bits,
			    bits, true);
}

static struct irqaction *aer_action(struct pci_dev *root)
{
	struct irq_data *data = irq_get_irq_data(pci_irq_vector(root, 0));
	struct irqaction *action =
		data ? container_of(data, struct irq_desc, irq_data)->action : NULL;

	while (action && strcmp(action->name, "aerdrv"))
		action = action->next;
	return action;
}

/* Returns whether anything in the kernel was listening. */
static bool send_message(struct pci_dev *pdev, int severity)
{
	u32 source = PCI_DEVID(pdev->bus->number, pdev->devfn);
	u32 status = PCI_ERR_ROOT_COR_RCV;
	struct pci_dev *root = pdev;
	struct irqaction *action;
	unsigned long flags;
	int source_at;

	/* For what plays a virtual function, pci_upstream_bridge() gives another slot's port. */
	while (root->bus->self)
		root = root->bus->self;
	action = aer_action(root);
	if (!action)
		return false;
	if (severity == AER_FATAL)
		status = PCI_ERR_ROOT_UNCOR_RCV | PCI_ERR_ROOT_FIRST_FATAL | PCI_ERR_ROOT_FATAL_RCV;
	else if (severity == AER_NONFATAL)
		status = PCI_ERR_ROOT_UNCOR_RCV | PCI_ERR_ROOT_NONFATAL_RCV;

	source_at = pci_find_ext_capability(root, PCI_EXT_CAP_ID_ERR) + PCI_ERR_ROOT_ERR_SRC;
	disable_irq(action->irq);
	config_patch(root, source_at, ~0U, source << 16 | source, false);
	set_status(root, PCI_ERR_ROOT_STATUS, status);
	local_irq_save(flags);
	if (action->handler(action->irq, action->dev_id) == IRQ_WAKE_THREAD)
		irq_wake_thread(action->irq, action->dev_id);
	local_irq_restore(flags);
	config_unpatch(root, source_at);
	enable_irq(action->irq);
	return true;
}

/*
 * Makes the bits of an uncorrectable error as severe as it is meant to be, and returns the Severity
 * register. The kernel clears only those status bits whose severity is the one it was told.
 */
u32 aer_prepare(struct pci_dev *pdev, int severity, u32 bits, unsigned int options)
{
	int aer = pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR);
	u32 severe = aer ? aer_read(pdev, PCI_ERR_UNCOR_SEVER) : 0;

	severe = severity == AER_FATAL ? severe | bits : severe & ~bits;
	if (!aer)
		return severe;
	config_unpatch(pdev, aer + PCI_ERR_UNCOR_STATUS);
	pci_write_config_dword(pdev, aer + PCI_ERR_UNCOR_SEVER, severe);
	if (options & AER_STICKS)
		config_stick_bits(pdev, aer + PCI_ERR_UNCOR_STATUS, bits);
	return severe;
}

int aer_raise(struct pci_dev *pdev, int severity, u32 bits, unsigned int options)
{
	bool correctable = severity == AER_CORRECTABLE;
	int status = correctable ? PCI_ERR_COR_STATUS : PCI_ERR_UNCOR_STATUS;
	u16 control, enable = correctable	      ? PCI_EXP_DEVCTL_CERE
			      : severity == AER_FATAL ? PCI_EXP_DEVCTL_FERE
						      : PCI_EXP_DEVCTL_NFERE;
	unsigned long deadline;
	bool stuck;
	int err;

	/* The message was the last thing that it sent. */
	if (severity == AER_FATAL && config_is_dead(pdev)) {
		send_message(pdev, severity);
		return 0;
	}
	if (!pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR))
		return -ENXIO;
	if (!correctable)
		aer_prepare(pdev, severity, bits, options);
	err = set_status(pdev, status, bits);
	if (err)
		return err;

	bits &= ~aer_read(pdev, correctable ? PCI_ERR_COR_MASK : PCI_ERR_UNCOR_MASK);
	pcie_capability_read_word(pdev, PCI_EXP_DEVCTL, &control);
	if (!bits || !(control & enable) || !send_message(pdev, severity) || severity == AER_FATAL)
		return 0;

	/* Two errors that share one status bit would otherwise count as one. */
	stuck = !correctable && (bits & config_stuck_bits(pdev));
	deadline = jiffies + msecs_to_jiffies(stuck ? STUCK_WAIT_MS : HANDLED_WAIT_MS);
	while (aer_read(pdev, status) & bits && time_before(jiffies, deadline))
		usleep_range(200, 400);
	return 0;
}
