// SPDX-License-Identifier: GPL-2.0-only
/* A Hygon DCU's own files, and its driver's resets. */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "standin.h"

#define IDLE_USE SZ_2M

static struct dentry *dri_folder;

static ssize_t render_total(const struct vendor_file *file, char *page)
{
	return sprintf(page, "%llu\n", file->card->chip_memory);
}

static ssize_t render_used(const struct vendor_file *file, char *page)
{
	u64 used;

	mutex_lock(&jobs_lock);
	used = chip_used(&file->card->chips[0]);
	mutex_unlock(&jobs_lock);
	return sprintf(page, "%llu\n", min(used + IDLE_USE, file->card->chip_memory));
}

static ssize_t render_serial(const struct vendor_file *file, char *page)
{
	return sprintf(page, "TS%012llu\n", file->card->serial);
}

static ssize_t render_unique_id(const struct vendor_file *file, char *page)
{
	return sprintf(page, "%016llx\n", file->card->serial);
}

static const struct vendor_file device_files[] = {
	{ .name = "mem_info_vram_total", .render = render_total },
	{ .name = "mem_info_vram_used", .render = render_used },
	{ .name = "serial_number", .render = render_serial },
	{ .name = "unique_id", .render = render_unique_id },
	{ .name = "gpu_busy_percent", .text = "0", .firmware = true },
	{ .name = "pp_dpm_sclk", .text = "0: 600Mhz\n1: 1500Mhz *", .firmware = true },
	{ .name = "pcie_bw", .forbidden = true },
};

static const struct vendor_file hwmon_files[] = {
	{ .name = "name", .text = "hycu" },
	{ .name = "temp1_input", .text = "45000", .firmware = true },
	{ .name = "temp2_input", .text = "50000", .firmware = true },
	{ .name = "temp3_input", .text = "48000", .firmware = true },
	{ .name = "power1_average", .text = "95000000", .firmware = true },
	{ .name = "freq1_input", .text = "1500000000", .firmware = true },
};

static const struct vendor_file ras_files[] = {
	{ .name = "umc_err_count", .forbidden = true },
	{ .name = "gfx_err_count", .forbidden = true },
};

static int recover_open(struct inode *inode, struct file *file)
{
	forbidden_note("gpu_recover");
	return -EIO;
}

static const struct file_operations recover_fops = { .owner = THIS_MODULE, .open = recover_open };

static void silence(struct card *card, unsigned int ms)
{
	card->resetting = true;
	if (ms)
		config_silence(card->pdev, ms);
}

static void begin_reset(struct card *card, unsigned int ms)
{
	dev_info(&card->pdev->dev, "hycu: HCU reset begin!\n");
	silence(card, ms);
}

static void end_reset(struct card *card)
{
	while (config_is_silent(card->pdev) && !config_is_dead(card->pdev) && card->resetting)
		msleep(20);
	card_restore(card);
	if (card->resetting && config_is_dead(card->pdev))
		dev_info(&card->pdev->dev, "hycu: HCU reset(1) failed\n");
	else if (card->resetting)
		dev_info(&card->pdev->dev, "hycu: HCU reset(1) succeeded!\n");
	card->resetting = false;
}

static void end_own_reset(struct work_struct *work)
{
	struct card *card = container_of(work, struct card, reset_end);

	end_reset(card);
	card_boot(card);
}

/* Only the card that asked announces the reset of a hive. */
void hygon_reset(struct card *card, unsigned int ms)
{
	unsigned int i;

	begin_reset(card, ms);
	queue_work(system_long_wq, &card->reset_end);
	for_each_set_bit(i, &card->hive, MAX_CARDS)
	{
		if (&cards[i] == card || !cards[i].pdev || cards[i].vendor != &hygon_vendor)
			continue;
		silence(&cards[i], ms);
		queue_work(system_long_wq, &cards[i].reset_end);
	}
}

static void hygon_error_detected(struct card *card, pci_channel_state_t state)
{
	pr_info("[drm] PCI error: detected callback, state(%d)!!\n", (__force int)state);
	if (state == pci_channel_io_frozen)
		begin_reset(card, card->recovery_ms);
}

static void hygon_slot_reset(struct card *card)
{
	pr_info("[drm] PCI error: slot reset callback!!\n");
	end_reset(card);
}

static int hygon_bind(struct card *card)
{
	struct kobject *device = &card->pdev->dev.kobj, *folder;
	char name[16];

	INIT_WORK(&card->reset_end, end_own_reset);
	card_files_add(card, device, device_files, ARRAY_SIZE(device_files));
	snprintf(name, sizeof(name), "hwmon%u", card->index + 2);
	folder = folder_add(&card->files, folder_add(&card->files, device, "hwmon"), name);
	card_files_add(card, folder, hwmon_files, ARRAY_SIZE(hwmon_files));
	folder = folder_add(&card->files, device, "ras");
	card_files_add(card, folder, ras_files, ARRAY_SIZE(ras_files));

	if (!dri_folder)
		dri_folder = debugfs_create_dir("dri", NULL);
	snprintf(name, sizeof(name), "%u", card->index + 1);
	card->debugfs = debugfs_create_dir(name, dri_folder);
	debugfs_create_file("gpu_recover", 0444, card->debugfs, NULL, &recover_fops);
	return kfd_add_card(card);
}

static void hygon_unbind(struct card *card)
{
	card->resetting = false;
	cancel_work_sync(&card->reset_end);
	debugfs_remove_recursive(card->debugfs);
	node_remove(&card->chips[0].node);
	node_remove(&card->primary_node);
}

static void hygon_exit(void)
{
	debugfs_remove_recursive(dri_folder);
	kfd_exit();
}

const struct vendor hygon_vendor = {
	.driver = "hycu",
	.bind = hygon_bind,
	.unbind = hygon_unbind,
	.error_detected = hygon_error_detected,
	.slot_reset = hygon_slot_reset,
	.job_start = kfd_job_start,
	.job_end = kfd_job_end,
	.exit = hygon_exit,
};
