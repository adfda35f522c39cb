// SPDX-License-Identifier: GPL-2.0-only
/* The shares of a card that a VM can be given: a virtual function, and a mediated device. */
#include <linux/slab.h>

#include "standin.h"

/* QEMU's device has no SR-IOV, so the device of another slot plays the virtual function. */
static struct share {
	struct pci_dev *function;
	struct device *mediated;
} shares[MAX_CARDS];

/* The PCI core looks here for whether a driver may probe a virtual function. */
static u64 sriov[64] = { [0 ... 63] = 0x0101010101010101 };

static struct bus_type mdev_bus = { .name = "mdev" };
static bool has_mdev_bus;

int share_add_function(struct card *card, struct pci_dev *pdev, struct pci_dev *function)
{
	struct share *share = &shares[card->index];

	if (share->function || function == pdev)
		return -EBUSY;
	device_release_driver(&function->dev);
	share->function = function;
	pdev->sriov = (void *)sriov;
	function->physfn = pdev;
	function->is_virtfn = 1;
	return sysfs_create_link(&function->dev.kobj, &pdev->dev.kobj, "physfn")
		       ?: sysfs_create_link(&pdev->dev.kobj, &function->dev.kobj, "virtfn0");
}

static void remove_function(struct share *share)
{
	struct pci_dev *function = share->function;

	sysfs_remove_link(&function->physfn->dev.kobj, "virtfn0");
	sysfs_remove_link(&function->dev.kobj, "physfn");
	function->is_virtfn = 0;
	share->function = NULL;
}

static void free_device(struct device *dev)
{
	kfree(dev);
}

static void remove_mediated(struct share *share)
{
	struct device *dev = xchg(&share->mediated, NULL);

	if (dev)
		device_unregister(dev);
}

int share_set_mediated(struct card *card, bool wanted)
{
	struct share *share = &shares[card->index];
	struct device *dev;
	int err;

	remove_mediated(share);
	if (!wanted)
		return 0;
	err = has_mdev_bus ? 0 : bus_register(&mdev_bus);
	if (err)
		return err;
	has_mdev_bus = true;
	dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	if (!dev)
		return -ENOMEM;
	dev->parent = &card->pdev->dev;
	dev->bus = &mdev_bus;
	dev->release = free_device;
	dev_set_name(dev, "5b1c0a52-7e0d-4c1f-9a63-%012u", card->index);
	err = device_register(dev);
	if (err)
		put_device(dev);
	else
		share->mediated = dev;
	return err;
}

/* Of a device that is being deleted, or with NULL of all. */
void shares_remove(const struct pci_dev *pdev)
{
	struct share *share;

	for (share = shares; share < shares + MAX_CARDS; share++) {
		if (share->function &&
		    (!pdev || share->function == pdev || share->function->physfn == pdev))
			remove_function(share);
		if (share->mediated && (!pdev || share->mediated->parent == &pdev->dev))
			remove_mediated(share);
	}
}

void shares_exit(void)
{
	shares_remove(NULL);
	if (has_mdev_bus)
		bus_unregister(&mdev_bus);
}
