// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sits under the kernel's config space accessors, to show what QEMU cannot: error status bits, a
 * narrower link, or a function that reads all-ones while its port looks healthy.
 */
#include <linux/delay.h>

#include "standin.h"

/* What a function's config space shows on top of QEMU's. */
struct overlay {
	unsigned int bus, devfn;
	bool silent;
	unsigned long silent_until; /* jiffies; 0 is for ever */
	struct patch {
		int offset;
		u32 mask, value;
		bool write_clears;
	} patches[8];
};

static struct pci_ops *real_ops, overlay_ops;
static struct overlay overlays[16];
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
	return overlay && overlay->silent &&
	       (!overlay->silent_until || time_before(jiffies, overlay->silent_until));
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

	raw_spin_lock_irqsave(&overlay_lock, flags);
	overlay = find(bus, devfn);
	patch = patch_at(overlay, offset);
	if (is_silent(overlay))
		*value = ~0U;
	else if (patch)
		*value = (*value & ~(patch->mask >> shift)) | (patch->value & patch->mask) >> shift;
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
	*value &= ~0U >> (32 - size * 8);
	return err;
}

static int overlay_write(struct pci_bus *bus, unsigned int devfn, int offset, int size, u32 value)
{
	struct overlay *overlay;
	struct patch *patch;
	unsigned long flags;
	bool silent;

	raw_spin_lock_irqsave(&overlay_lock, flags);
	overlay = find(bus, devfn);
	patch = patch_at(overlay, offset);
	silent = is_silent(overlay);
	if (!silent && patch && patch->write_clears)
		patch->mask &= ~(value << (offset & 3) * 8);
	raw_spin_unlock_irqrestore(&overlay_lock, flags);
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
		memset(own->patches, 0, sizeof(own->patches));
	}
	if (below)
		below->silent = false;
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
