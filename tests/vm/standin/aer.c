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
#include <linux/kprobes.h>

#include "standin.h"

#define HANDLED_WAIT_MS 2000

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

	while (pci_upstream_bridge(root))
		root = pci_upstream_bridge(root);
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

/* The kernel clears only those status bits whose severity is the one it was told. */
static void set_severity(struct pci_dev *pdev, u32 bits, bool fatal)
{
	int aer = pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR);
	u32 severe = aer_read(pdev, PCI_ERR_UNCOR_SEVER);

	config_unpatch(pdev, aer + PCI_ERR_UNCOR_STATUS);
	pci_write_config_dword(pdev, aer + PCI_ERR_UNCOR_SEVER,
			       fatal ? severe | bits : severe & ~bits);
}

int aer_raise(struct pci_dev *pdev, int severity, u32 bits)
{
	bool correctable = severity == AER_CORRECTABLE;
	int status = correctable ? PCI_ERR_COR_STATUS : PCI_ERR_UNCOR_STATUS;
	u16 control, enable = correctable	      ? PCI_EXP_DEVCTL_CERE
			      : severity == AER_FATAL ? PCI_EXP_DEVCTL_FERE
						      : PCI_EXP_DEVCTL_NFERE;
	unsigned long deadline;
	int err;

	if (!pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_ERR))
		return -ENXIO;
	if (!correctable)
		set_severity(pdev, bits, severity == AER_FATAL);
	err = set_status(pdev, status, bits);
	if (err)
		return err;

	bits &= ~aer_read(pdev, correctable ? PCI_ERR_COR_MASK : PCI_ERR_UNCOR_MASK);
	pcie_capability_read_word(pdev, PCI_EXP_DEVCTL, &control);
	if (!bits || !(control & enable) || !send_message(pdev, severity) || severity == AER_FATAL)
		return 0;

	/* Two errors that share one status bit would otherwise count as one. */
	deadline = jiffies + msecs_to_jiffies(HANDLED_WAIT_MS);
	while (aer_read(pdev, status) & bits && time_before(jiffies, deadline))
		usleep_range(200, 400);
	return 0;
}

static void free_nothing(void)
{
}

static int skip_free(struct kprobe *probe, struct pt_regs *regs)
{
	instruction_pointer_set(regs, (unsigned long)free_nothing);
	return 1;
}

/* A probe that has one of these may change the path. */
static void after_skip(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

/* Newer kernels give each record back to the pool of GHES, which a guest does not have. */
static struct kprobe pool_probe = {
	.symbol_name = "ghes_estatus_pool_region_free",
	.pre_handler = skip_free,
	.post_handler = after_skip,
};
static bool pool_probed;

void aer_exit(void)
{
	if (pool_probed)
		unregister_kprobe(&pool_probe);
}

int aer_raise_firmware_first(struct pci_dev *pdev, int severity, u32 bits)
{
#ifdef CONFIG_ACPI_APEI_PCIEAER
	/* The kernel keeps the pointer until its work item has run. */
	static struct aer_capability_regs records[64];
	static unsigned int next, pool_sought;
	struct aer_capability_regs *regs = &records[next++ % ARRAY_SIZE(records)];

	if (!xchg(&pool_sought, 1))
		pool_probed = register_kprobe(&pool_probe) == 0;
	regs->cor_status = severity == AER_CORRECTABLE ? bits : 0;
	regs->uncor_status = severity == AER_CORRECTABLE ? 0 : bits;
	aer_recover_queue(pci_domain_nr(pdev->bus), pdev->bus->number, pdev->devfn, severity, regs);
	usleep_range(2000, 3000);
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}
