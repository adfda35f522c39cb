// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sits under the kernel's config space accessors, to show what QEMU cannot: error status bits, a
 * narrower link, Link Disable, or a function that reads all-ones while its port looks healthy.
 */
#include <linux/delay.h>

#include "standin.h"

/* What a function's config space shows on top of QEMU's. */
struct overlay {
	unsigned int bus, devfn;
	bool silent, dead;
	unsigned long silent_until; /* jiffies; 0 is for ever */
	int stuck_offset;
	u32 stuck_bits;
	/* Of a port: where its PCI Express capability is, and what was written to it. */
	int express;
	bool link_disabled, powered_off, in_reset;
	struct patch {
		int offset;
		u32 mask, value;
		bool write_clears;
	} patches[8];
};

static struct pci_ops *real_ops, overlay_ops;
static struct overlay overlays[32];
static unsigned int overlay_count;
static DEFINE_RAW_SPINLOCK(overlay_lock);

static struct overlay *find(const struct pci_bus *bus, unsigned int devfn)
{
	unsigned int i;

	for (i = 0; i < overlay_count; i++)
		if (overlays[i].bus == bus->number && overlays[i].devfn == devfn)
			return &overlays[i];
	return NULL;
}

static struct overlay *find_or_add(const struct pci_dev *pdev)
{
	struct overlay *overlay = find(pdev->bus, pdev->devfn);

	if (overlay || overlay_count == ARRAY_SIZE(overlays))
		return overlay;
	overlay = &overlays[overlay_count++];
	overlay->bus = pdev->bus->number;
	overlay->devfn = pdev->devfn;
	return overlay;
}

static bool is_silent(const struct overlay *overlay)
{
	return overlay && (overlay->dead ||
			   (overlay->silent && (!overlay->silent_until ||
						time_before(jiffies, overlay->silent_until))));
}

static const struct overlay *port_above(const struct pci_bus *bus)
{
	return bus->self ? find(bus->parent, bus->self->devfn) : NULL;
}

static bool is_behind_disabled_link(const struct pci_bus *bus)
{
	for (; bus->parent; bus = bus->parent)
		if (port_above(bus) && port_above(bus)->link_disabled)
			return true;
	return false;
}

/* Whether an access to a card would get no completion. */
static bool is_out_of_reach(const struct pci_bus *bus, const struct overlay *overlay)
{
	if (overlay && overlay->express)
		return false;
	for (; bus->parent; bus = bus->parent) {
		const struct overlay *port = port_above(bus);

		if (port &&
		    (is_silent(port) || port->link_disabled || port->powered_off || port->in_reset))
			return true;
	}
	return is_silent(overlay);
}

/* What the overlay itself holds of the dword at offset. */
static u32 show_own_bits(const struct overlay *overlay, int offset, u32 value)
{
	if (overlay->link_disabled && offset == overlay->express + PCI_EXP_LNKCTL)
		return (value | PCI_EXP_LNKCTL_LD) & ~(PCI_EXP_LNKSTA_DLLLA << 16);
	return offset == overlay->stuck_offset ? value | overlay->stuck_bits : value;
}

static void watch_port(struct overlay *port, int offset, int size, u32 value)
{
	if (offset == port->express + PCI_EXP_LNKCTL)
		port->link_disabled = value & PCI_EXP_LNKCTL_LD;
	else if (offset == port->express + PCI_EXP_SLTCTL && size > 1)
		port->powered_off = value & PCI_EXP_SLTCTL_PCC;
	else if (offset == PCI_BRIDGE_CONTROL)
		port->in_reset = value & PCI_BRIDGE_CTL_BUS_RESET;
	else if (offset == PCI_INTERRUPT_LINE && size == 4)
		port->in_reset = value >> 16 & PCI_BRIDGE_CTL_BUS_RESET;
}

static struct patch *patch_at(struct overlay *overlay, int offset)
{
	unsigned int i;

	for (i = 0; overlay && i < ARRAY_SIZE(overlay->patches); i++)
		if (overlay->patches[i].mask && overlay->patches[i].offset == (offset & ~3))
			return &overlay->patches[i];
	return NULL;
}

static int overlay_read(struct pci_bus *bus, unsigned int devfn, int offset, int size, u32 *value)
{
	int err = real_ops->read(bus, devfn, offset, size, value);
	unsigned int shift = (offset & 3) * 8;
	struct overlay *overlay;
	struct patch *patch;
	unsigned long flags;
	bool aborts;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	overlay = find(bus, devfn);
	patch = patch_at(overlay, offset);
	aborts = is_out_of_reach(bus, overlay);
	if (overlay)
		*value = show_own_bits(overlay, offset & ~3, *value << shift) >> shift;
	if (is_silent(overlay) || is_behind_disabled_link(bus))
		*value = ~0U;
	else if (patch)
		*value = (*value & ~(patch->mask >> shift)) | (patch->value & patch->mask) >> shift;
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
	if (aborts)
		aborts_note(bus, devfn);
	*value &= ~0U >> (32 - size * 8);
	return err;
}

static int overlay_write(struct pci_bus *bus, unsigned int devfn, int offset, int size, u32 value)
{
	struct overlay *overlay;
	struct patch *patch;
	unsigned long flags;
	bool silent, aborts;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	overlay = find(bus, devfn);
	patch = patch_at(overlay, offset);
	aborts = is_out_of_reach(bus, overlay);
	silent = is_silent(overlay) || is_behind_disabled_link(bus);
	if (!silent && overlay && overlay->express)
		watch_port(overlay, offset, size, value);
	if (!silent && patch && patch->write_clears)
		patch->mask &= ~(value << (offset & 3) * 8);
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
	if (aborts)
		aborts_note(bus, devfn);
	return silent ? PCIBIOS_SUCCESSFUL : real_ops->write(bus, devfn, offset, size, value);
}

/* Shows value in the masked bits of the dword at offset. */
int config_patch(struct pci_dev *pdev, int offset, u32 mask, u32 value, bool write_clears)
{
	struct overlay *overlay;
	struct patch *patch;
	unsigned long flags;
	unsigned int i;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	overlay = find_or_add(pdev);
	patch = patch_at(overlay, offset);
	for (i = 0; overlay && !patch && i < ARRAY_SIZE(overlay->patches); i++)
		if (!overlay->patches[i].mask)
			patch = &overlay->patches[i];
	if (patch) {
		patch->offset = offset;
		patch->mask |= mask;
		patch->value = (patch->value & ~mask) | value;
		patch->write_clears = write_clears;
	}
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
	return patch ? 0 : -ENOSPC;
}

void config_unpatch(struct pci_dev *pdev, int offset)
{
	struct patch *patch;
	unsigned long flags;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	patch = patch_at(find(pdev->bus, pdev->devfn), offset);
	if (patch)
		patch->mask = 0;
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
}

/* Zero ms is until config_revive(). */
int config_silence(struct pci_dev *pdev, unsigned int ms)
{
	struct overlay *overlay;
	unsigned long flags;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	overlay = find_or_add(pdev);
	if (overlay) {
		overlay->silent = true;
		overlay->silent_until = ms ? (jiffies + msecs_to_jiffies(ms)) | 1 : 0;
	}
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
	return overlay ? 0 : -ENOSPC;
}

/* Also revives whatever is directly below a port, which the kernel may have deleted meanwhile. */
void config_revive(struct pci_dev *pdev)
{
	struct overlay *own, *below;
	unsigned long flags;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	own = find(pdev->bus, pdev->devfn);
	below = pdev->subordinate ? find(pdev->subordinate, 0) : NULL;
	if (own) {
		own->silent = false;
		own->dead = false;
		own->stuck_bits = 0;
		memset(own->patches, 0, sizeof(own->patches));
	}
	if (below) {
		below->silent = false;
		below->dead = false;
	}
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
}

bool config_is_silent(struct pci_dev *pdev)
{
	unsigned long flags;
	bool silent;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	silent = is_silent(find(pdev->bus, pdev->devfn));
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
	return silent;
}

/* Until config_revive(). */
int config_kill(struct pci_dev *pdev)
{
	struct overlay *overlay;

	raw_spin_lock_irq(&overlay_lock);
	overlay = find_or_add(pdev);
	if (overlay)
		overlay->dead = true;
	raw_spin_unlock_irq(&overlay_lock);
	return overlay ? 0 : -ENOSPC;
}

/* Unlike one that is only silent, such a card does no DMA, and its driver gives it up. */
bool config_is_dead(struct pci_dev *pdev)
{
	const struct overlay *overlay;
	bool dead;

	raw_spin_lock_irq(&overlay_lock);
	overlay = find(pdev->bus, pdev->devfn);
	dead = (overlay && overlay->dead) || is_behind_disabled_link(pdev->bus);
	raw_spin_unlock_irq(&overlay_lock);
	return dead;
}

/* No write clears these bits of the dword at offset; only config_revive() does. */
void config_stick_bits(struct pci_dev *pdev, int offset, u32 bits)
{
	struct overlay *overlay;

	raw_spin_lock_irq(&overlay_lock);
	overlay = find_or_add(pdev);
	if (overlay) {
		overlay->stuck_offset = offset;
		overlay->stuck_bits |= bits;
	}
	raw_spin_unlock_irq(&overlay_lock);
}

u32 config_stuck_bits(struct pci_dev *pdev)
{
	const struct overlay *overlay;
	u32 bits;

	raw_spin_lock_irq(&overlay_lock);
	overlay = find(pdev->bus, pdev->devfn);
	bits = overlay ? overlay->stuck_bits : 0;
	raw_spin_unlock_irq(&overlay_lock);
	return bits;
}

static void set_ops(struct pci_bus *bus, struct pci_ops *ops)
{
	struct pci_bus *child;

	pci_bus_set_ops(bus, ops);
	list_for_each_entry(child, &bus->children, node)
		set_ops(child, ops);
}

void config_init(void)
{
	struct pci_bus *root = pci_find_bus(0, 0);
	struct pci_dev *pdev = NULL;

	for_each_pci_dev(pdev) {
		struct overlay *port = pdev->subordinate ? find_or_add(pdev) : NULL;

		if (port)
			port->express = pci_pcie_cap(pdev);
	}
	real_ops = root->ops;
	overlay_ops = *real_ops;
	overlay_ops.read = overlay_read;
	overlay_ops.write = overlay_write;
	set_ops(root, &overlay_ops);
}

void config_exit(void)
{
	set_ops(pci_find_bus(0, 0), real_ops);
	/* x86 calls the accessors without a lock, so one may still be running. */
	msleep(200);
}
