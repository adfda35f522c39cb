// SPDX-License-Identifier: GPL-2.0-only
/* Errors that firmware handles first: its records as GHES passes them on, and HiSilicon's own. */
#include <linux/acpi.h>
#include <linux/aer.h>
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/ratelimit.h>

#include "standin.h"

#define HISI_PREFIX "hisi-pcie-error-handler HISI0361:00: "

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

void firmware_exit(void)
{
	if (pool_probed)
		unregister_kprobe(&pool_probe);
}

#ifdef CONFIG_ACPI_APEI_PCIEAER
static const char *port_type_name(const struct pci_dev *pdev)
{
	switch (pci_pcie_type(pdev)) {
	case PCI_EXP_TYPE_ROOT_PORT:
		return "root port";
	case PCI_EXP_TYPE_UPSTREAM:
		return "upstream switch port";
	case PCI_EXP_TYPE_DOWNSTREAM:
		return "downstream switch port";
	default:
		return "PCIe end point";
	}
}

#define SAY(format, ...)                                                                  \
	(corrected ? pr_warn("{%d}[Hardware Error]: " format "\n", number, ##__VA_ARGS__) \
		   : pr_err("{%d}[Hardware Error]: " format "\n", number, ##__VA_ARGS__))

/* The kernel prints two records of each kind in five seconds, and hands over all of them. */
static void print_record(const struct pci_dev *pdev, bool corrected)
{
	static DEFINE_RATELIMIT_STATE(corrected_limit, 5 * HZ, 2);
	static DEFINE_RATELIMIT_STATE(uncorrected_limit, 5 * HZ, 2);
	static atomic_t printed;
	const char *severity = corrected ? "corrected" : "recoverable";
	int number;

	if (!___ratelimit(corrected ? &corrected_limit : &uncorrected_limit, "ghes_print_estatus"))
		return;
	number = atomic_inc_return(&printed);
	SAY("Hardware error from APEI Generic Hardware Error Source: 4");
	if (corrected)
		SAY("It has been corrected by h/w and requires no further action");
	SAY("event severity: %s", severity);
	SAY(" Error 0, type: %s", severity);
	SAY("  section_type: PCIe error");
	SAY("  port_type: %d, %s", pci_pcie_type(pdev), port_type_name(pdev));
	SAY("  version: 4.0");
	SAY("  command: 0x0546, status: 0x0010");
	SAY("  device_id: %s", pci_name(pdev));
	SAY("  slot: 0");
	SAY("  secondary_bus: 0x%02x", pdev->subordinate ? pdev->subordinate->number : 0);
	SAY("  vendor_id: 0x%04x, device_id: 0x%04x", pdev->vendor, pdev->device);
	SAY("  class_code: %06x", swab32(pdev->class) >> 8);
}

/*
 * A record that is fatal as a whole panics the host. So an error that the host survives is labelled
 * recoverable whatever its bits, and GHES queues it as non-fatal unless it has the reset flag.
 */
int firmware_raise(struct pci_dev *pdev, int severity, u32 bits, unsigned int options)
{
	/* The kernel keeps the pointer until its work item has run. */
	static struct aer_capability_regs records[64];
	static unsigned int next, pool_sought;
	struct aer_capability_regs *regs = &records[next++ % ARRAY_SIZE(records)];
	bool corrected = severity == AER_CORRECTABLE;

	if (!xchg(&pool_sought, 1))
		pool_probed = register_kprobe(&pool_probe) == 0;
	memset(regs, 0, sizeof(*regs));
	if (corrected) {
		regs->cor_status = bits;
	} else {
		regs->uncor_severity = aer_prepare(pdev, severity, bits, options);
		regs->uncor_status = bits | config_stuck_bits(pdev);
		severity = AER_NONFATAL;
	}
	print_record(pdev, corrected);
	/* Firmware cannot copy the registers of a dead card. */
	if (!(options & AER_NO_REGISTERS) && !config_is_dead(pdev))
		aer_recover_queue(pci_domain_nr(pdev->bus), pdev->bus->number, pdev->devfn,
				  options & AER_RESET_FLAG ? AER_FATAL : severity, regs);
	usleep_range(2000, 3000);
	return 0;
}
#else
int firmware_raise(struct pci_dev *pdev, int severity, u32 bits, unsigned int options)
{
	return -EOPNOTSUPP;
}
#endif

/* What Kunpeng's kernel does on a recoverable error of the controller. It raises no AER event. */
void firmware_reset_port(struct pci_dev *pdev)
{
	struct pci_dev *top = pdev;
	struct pci_bus *bus;

	while (pdev->bus->self) {
		top = pdev;
		pdev = pdev->bus->self;
	}
	/* Without ACPI the kernel would give the port new bus numbers, so there the port stays. */
	if (!acpi_disabled)
		top = pdev;
	bus = top->bus;
	pr_info(HISI_PREFIX "\nHISI : HIP : PCIe controller error\n");
	pr_info(HISI_PREFIX "Table version = 1\n");
	pr_info(HISI_PREFIX "Socket ID = 0\n");
	pr_info(HISI_PREFIX "Nimbus ID = 0\n");
	pr_info(HISI_PREFIX "Sub Module = DL Layer\n");
	pr_info(HISI_PREFIX "Core ID = core%d\n", PCI_SLOT(pdev->devfn) >> 3);
	pr_info(HISI_PREFIX "Port ID = port%d\n", (PCI_SLOT(pdev->devfn) & 7) << 1);
	pr_info(HISI_PREFIX "Error severity = recoverable\n");
	pr_info(HISI_PREFIX "Error type = 0x2\n");
	pr_info(HISI_PREFIX "Reg Dump:\n");
	pci_stop_and_remove_bus_device_locked(top);
	ssleep(1);
	pci_lock_rescan_remove();
	pci_rescan_bus(bus);
	pci_unlock_rescan_remove();
}
