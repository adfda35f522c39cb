// SPDX-License-Identifier: GPL-2.0-only
/* /dev/accelward. Reading takes records away, so it has one opener at a time. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "accelward.h"

static unsigned long opened;

static int on_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (test_and_set_bit_lock(0, &opened))
		return -EBUSY;
	aw_rescue_covers(AW_TASK_DAEMON, current);
	return nonseekable_open(inode, file);
}

static int on_release(struct inode *inode, struct file *file)
{
	aw_rescue_covers(AW_TASK_DAEMON, NULL);
	clear_bit_unlock(0, &opened);
	return 0;
}

static ssize_t copy_records(char __user *buffer, size_t size)
{
	struct aw_record record;
	ssize_t done;

	for (done = 0; size - done >= sizeof(record); done += sizeof(record)) {
		/* A bad buffer is found out before a record is spent on it. */
		if (clear_user(buffer + done, sizeof(record)))
			return done ?: -EFAULT;
		if (!aw_ring_take(&record))
			break;
		if (copy_to_user(buffer + done, &record, sizeof(record)))
			return done ?: -EFAULT;
	}
	return done;
}

static ssize_t on_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	ssize_t done;

	if (size < sizeof(struct aw_record))
		return -EINVAL;
	while (!(done = copy_records(buffer, size))) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(aw_ring_readers, aw_ring_has_records()))
			return -ERESTARTSYS;
	}
	return done;
}

static aw_poll_t on_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &aw_ring_readers, table);
	return aw_ring_has_records() ? AW_POLL_READABLE : 0;
}

static int get_info(struct aw_info *info)
{
	info->version = AW_ABI_VERSION;
	info->mode = READ_ONCE(aw_settings.mode);
	info->hooks = AW_HOOK_IOMMU | AW_HOOK_PORT_POLL | AW_HOOK_REQUEST_FLAGS | AW_HOOK_LINK |
		      AW_HOOK_SHUTDOWN | AW_HOOK_MAINTENANCE;
	if (aw_aer_is_hooked())
		info->hooks |= AW_HOOK_AER | AW_HOOK_STORM;
	if (aw_polls_cards())
		info->hooks |= AW_HOOK_CARD_POLL;
	if (READ_ONCE(aw_settings.stall_ms))
		info->hooks |= AW_HOOK_HEARTBEAT;
	info->cards = READ_ONCE(aw_card_count);
	info->dropped = aw_ring_dropped();
	return 0;
}

static void describe(const struct aw_card *card, struct aw_card_info *info)
{
	info->flags =
		(card->pdev ? AW_CARD_PRESENT : 0) | (aw_is_fenced(card) ? AW_CARD_FENCED : 0) |
		(card->fence.result == AW_FENCE_LINK_HELD ? AW_CARD_LINK_HELD : 0) |
		(card->assigned ? AW_CARD_ASSIGNED : 0) |
		(aw_is_recovering(card) ? AW_CARD_RECOVERING : 0) |
		(card->silent ? AW_CARD_SILENT : 0) | (card->aer_native ? AW_CARD_AER_NATIVE : 0);
	info->device = card->device;
	memcpy(info->path, card->path, sizeof(info->path));
	info->aer_correctable = card->aer[AW_AER_CORRECTABLE];
	info->aer_nonfatal = card->aer[AW_AER_NONFATAL];
	info->aer_fatal = card->aer[AW_AER_FATAL];
	info->iommu_faults = card->iommu_faults;
	info->latch_ns = card->latch_ns;
	info->vendor = card->identity.vendor;
	info->chips = card->identity.chips;
	info->latch = card->latch;
	info->cause = card->cause;
	info->link = card->link;
	snprintf(info->model, sizeof(info->model), "%s", card->identity.model);
}

static int get_card(struct aw_card_info *info)
{
	u32 index = info->index;
	int err = -ENOENT;
	struct aw_card *card;
	unsigned int i;

	memset(info, 0, sizeof(*info));
	info->index = index;
	raw_spin_lock_irq(&aw_lock);
	aw_for_each_card(card, i) {
		if (i == index) {
			describe(card, info);
			err = 0;
		}
	}
	raw_spin_unlock_irq(&aw_lock);
	return err;
}

union argument {
	struct aw_info info;
	struct aw_card_info card;
	struct aw_request request;
	struct aw_settings settings;
};

static long on_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	void __user *user = (void __user *)address;
	size_t size = _IOC_SIZE(command);
	union argument argument;
	int err;

	if (_IOC_TYPE(command) != _IOC_TYPE(AW_IOC_INFO) || size > sizeof(argument))
		return -ENOTTY;
	memset(&argument, 0, sizeof(argument));
	if ((_IOC_DIR(command) & _IOC_WRITE) && copy_from_user(&argument, user, size))
		return -EFAULT;

	switch (command) {
	case AW_IOC_INFO:
		err = get_info(&argument.info);
		break;
	case AW_IOC_CARD:
		err = get_card(&argument.card);
		break;
	case AW_IOC_REQUEST:
		return aw_request_submit(&argument.request);
	case AW_IOC_SETTINGS:
		return aw_settings_apply(&argument.settings);
	default:
		return -ENOTTY;
	}
	if (err)
		return err;
	return copy_to_user(user, &argument, size) ? -EFAULT : 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.read = on_read,
	.poll = on_poll,
	.unlocked_ioctl = on_ioctl,
};

static struct miscdevice node = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "accelward",
	.mode = 0600,
	.fops = &operations,
};

int aw_chardev_init(void)
{
	return misc_register(&node);
}

void aw_chardev_exit(void)
{
	misc_deregister(&node);
}
