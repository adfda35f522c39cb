// SPDX-License-Identifier: GPL-2.0-only
/* Gives each device its card's ids, and binds it under that vendor's driver name. */
#include <linux/delay.h>
#include <linux/module.h>

#include "standin.h"

#define RNG_VENDOR 0x1af4
#define RNG_DEVICE 0x1044
#define RNG_BAR 4
#define BOOT_MS 200
#define BOOT_DMA_MS 20000

static const struct vendor plain_vendor = { .driver = "standin" };
static const struct vendor *const vendors[] = { &ascend_vendor, &hygon_vendor, &plain_vendor };
static struct pci_driver drivers[ARRAY_SIZE(vendors)];
/* One row for each card, with the ids that it has now. */
static struct pci_device_id card_ids[MAX_CARDS + 1];

struct card cards[MAX_CARDS];
static unsigned int card_count;
/* Keeps a card bound while a command uses it. */
static DEFINE_MUTEX(bind_lock);

struct card *card_find(const char *address)
{
	unsigned int i;

	for (i = 0; i < card_count; i++)
		if (!strcmp(cards[i].address, address))
			return &cards[i];
	return NULL;
}

int card_lock_bound(struct card *card)
{
	mutex_lock(&bind_lock);
	if (card && card->pdev)
		return 0;
	mutex_unlock(&bind_lock);
	return -ENODEV;
}

void card_unlock(void)
{
	mutex_unlock(&bind_lock);
}

/* Work needs a card that lives, answers and may do DMA. */
int card_work(struct card *card)
{
	u16 command = 0;
	int err = card_lock_bound(card);

	if (err)
		return err;
	if (!card->dead && !config_is_dead(card->pdev) && !config_is_silent(card->pdev))
		pci_read_config_word(card->pdev, PCI_COMMAND, &command);
	card_unlock();
	return command != 0xffff && command & PCI_COMMAND_MASTER ? 0 : -EIO;
}

/* Until it is told otherwise, a device is a network card from Ascend's maker. */
static struct card *card_add(struct pci_dev *pdev)
{
	struct card *card = &cards[card_count];
	u32 ids;

	/* The kernel's copy of them may be disguised by an earlier load. */
	pci_read_config_dword(pdev, PCI_VENDOR_ID, &ids);
	if (ids != (RNG_DEVICE << 16 | RNG_VENDOR) || card_count == MAX_CARDS)
		return NULL;
	snprintf(card->address, sizeof(card->address), "%s", pci_name(pdev));
	INIT_LIST_HEAD(&card->files);
	card->vendor = &plain_vendor;
	card->vendor_id = 0x19e5;
	card->device_id = 0xa222;
	card->class = 0x020000;
	card->index = card_count++;
	return card;
}

/* QEMU cannot present the vendors' ids, so change the kernel's copy of them. */
static void disguise(struct pci_dev *pdev)
{
	struct card *card = card_find(pci_name(pdev)) ?: card_add(pdev);

	if (!card)
		return;
	pdev->vendor = card->vendor_id;
	pdev->device = card->device_id;
	pdev->subsystem_vendor = card->vendor_id;
	pdev->subsystem_device = card->subsystem_id;
	pdev->class = card->class;
	card_ids[card->index] = (struct pci_device_id){ PCI_DEVICE(pdev->vendor, pdev->device) };
}

static int on_bus_event(struct notifier_block *nb, unsigned long action, void *dev)
{
	if (action == BUS_NOTIFY_ADD_DEVICE)
		disguise(to_pci_dev(dev));
	else if (action == BUS_NOTIFY_DEL_DEVICE)
		shares_remove(to_pci_dev(dev));
	return NOTIFY_DONE;
}

static struct notifier_block bus_nb = { .notifier_call = on_bus_event, .priority = INT_MAX };

/* A driver name that is not one of ours leaves the card unbound. */
int card_plug(struct pci_dev *pdev, const char *driver, const struct card *model)
{
	struct card *card = card_find(pci_name(pdev));
	unsigned int i;

	if (!card || model->chip_count > CARD_CHIPS)
		return -EINVAL;
	device_release_driver(&pdev->dev);
	card->vendor = NULL;
	for (i = 0; i < ARRAY_SIZE(vendors); i++)
		if (!strcmp(vendors[i]->driver, driver))
			card->vendor = vendors[i];
	card->vendor_id = model->vendor_id;
	card->device_id = model->device_id;
	card->subsystem_id = model->subsystem_id;
	card->class = model->class;
	card->serial = model->serial;
	card->chip_memory = model->chip_memory;
	card->chip_count = model->chip_count;
	for (i = 0; i < CARD_CHIPS; i++) {
		card->chips[i].card = card;
		card->chips[i].id = model->chips[i].id;
	}
	disguise(pdev);
	kobject_uevent(&pdev->dev.kobj, KOBJ_CHANGE);
	return !card->vendor || device_attach(&pdev->dev) == 1 ? 0 : -EIO;
}

static void set_config_bits(struct pci_dev *pdev, int offset, u16 bits)
{
	u16 value;

	pci_read_config_word(pdev, offset, &value);
	pci_write_config_word(pdev, offset, value | bits);
}

/* Firmware does this on a server; without it an error message is dropped on its way up. */
static void enable_error_reporting(struct pci_dev *pdev)
{
	for (; pdev; pdev = pdev->bus->self) {
		pcie_capability_set_word(pdev, PCI_EXP_DEVCTL, 0xf);
		set_config_bits(pdev, PCI_COMMAND, PCI_COMMAND_SERR);
		if (pdev->subordinate)
			set_config_bits(pdev, PCI_BRIDGE_CONTROL, PCI_BRIDGE_CTL_SERR);
	}
}

static void standin_remove(struct pci_dev *pdev)
{
	struct card *card = pci_get_drvdata(pdev);

	mutex_lock(&bind_lock);
	if (card->vendor->unbind)
		card->vendor->unbind(card);
	files_remove(&card->files);
	card->pdev = NULL;
	mutex_unlock(&bind_lock);
}

static void standin_shutdown(struct pci_dev *pdev)
{
	const struct card *card = pci_get_drvdata(pdev);

	driver_sleep(card->shutdown_ms);
}

/* As a driver loads its firmware: late enough that a fence has had its turn. */
int card_boot(struct card *card)
{
	u16 command;

	if (!card->mortal)
		return 0;
	msleep(BOOT_MS);
	pci_read_config_word(card->pdev, PCI_COMMAND, &command);
	if (!(command & PCI_COMMAND_MASTER) || dma_probe(card, BOOT_DMA_MS)) {
		pr_info("standin: %s cannot boot without DMA\n", card->address);
		return -EIO;
	}
	pr_info("standin: %s booted\n", card->address);
	card->dead = card->beyond_repair;
	return 0;
}

static int standin_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct card *card = card_find(pci_name(pdev));
	int err;

	if (!card || !card->vendor || strcmp(card->vendor->driver, pdev->dev.driver->name))
		return -ENODEV;
	if (config_is_dead(pdev))
		return -EIO;
	/* As a driver that starts by resetting its card. */
	if (card->probe_ms && !config_silence(pdev, card->probe_ms))
		while (config_is_silent(pdev) && !config_is_dead(pdev))
			msleep(20);
	err = pcim_enable_device(pdev);
	if (err)
		return err;
	card->bar = pcim_iomap(pdev, RNG_BAR, 0);
	if (!card->bar)
		return -ENOMEM;
	pci_set_drvdata(pdev, card);
	enable_error_reporting(pdev);
	pci_set_master(pdev);
	pci_save_state(pdev);

	mutex_lock(&bind_lock);
	card->pdev = pdev;
	err = card_boot(card);
	if (err) {
		card->pdev = NULL;
		mutex_unlock(&bind_lock);
		return err;
	}
	err = card->vendor->bind ? card->vendor->bind(card) : 0;
	mutex_unlock(&bind_lock);
	if (err)
		standin_remove(pdev);
	return err;
}

/* As the vendors' drivers do, this turns DMA back on whoever turned it off. */
void card_restore(struct card *card)
{
	/* Saving again would record all-ones if the card is still dead. */
	card->pdev->state_saved = true;
	pci_restore_state(card->pdev);
	pci_set_master(card->pdev);
}

static pci_ers_result_t error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct card *card = pci_get_drvdata(pdev);

	if (card->vendor->error_detected)
		card->vendor->error_detected(card, state);
	if (state == pci_channel_io_perm_failure)
		return PCI_ERS_RESULT_DISCONNECT;
	return state == pci_channel_io_normal ? PCI_ERS_RESULT_CAN_RECOVER
					      : PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t slot_reset(struct pci_dev *pdev)
{
	struct card *card = pci_get_drvdata(pdev);

	if (card->vendor->slot_reset)
		card->vendor->slot_reset(card);
	if (config_is_dead(pdev))
		return PCI_ERS_RESULT_DISCONNECT;
	card_restore(card);
	return PCI_ERS_RESULT_RECOVERED;
}

static const struct pci_error_handlers error_handlers = {
	.error_detected = error_detected,
	.slot_reset = slot_reset,
};

static void unregister_drivers(unsigned int count)
{
	while (count--) {
		pci_unregister_driver(&drivers[count]);
		if (vendors[count]->exit)
			vendors[count]->exit();
	}
	bus_unregister_notifier(&pci_bus_type, &bus_nb);
}

int driver_init_all(void)
{
	struct pci_dev *pdev = NULL;
	unsigned int i;
	int err;

	err = bus_register_notifier(&pci_bus_type, &bus_nb);
	if (err)
		return err;
	for_each_pci_dev(pdev)
		disguise(pdev);
	for (i = 0; i < ARRAY_SIZE(vendors); i++) {
		drivers[i].name = vendors[i]->driver;
		drivers[i].id_table = card_ids;
		drivers[i].probe = standin_probe;
		drivers[i].remove = standin_remove;
		drivers[i].shutdown = standin_shutdown;
		drivers[i].err_handler = &error_handlers;
		err = pci_register_driver(&drivers[i]);
		if (err) {
			unregister_drivers(i);
			return err;
		}
	}
	return 0;
}

void driver_exit_all(void)
{
	unregister_drivers(ARRAY_SIZE(vendors));
}
