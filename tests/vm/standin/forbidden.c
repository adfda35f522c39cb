// SPDX-License-Identifier: GPL-2.0-only
/* Counts every touch of a file that would hang or reset a real card. */
#include <linux/kernfs.h>
#include <linux/kprobes.h>
#include <linux/sched.h>

#include "standin.h"

#ifdef CONFIG_ARM64
#define FIRST_ARGUMENT(regs) ((regs)->regs[0])
#else
#define FIRST_ARGUMENT(regs) ((regs)->di)
#endif

static LIST_HEAD(watched);
static DEFINE_SPINLOCK(watched_lock);
static atomic_t touches;
static char last_touch[80];
static bool probed;

void forbidden_note(const char *name)
{
	snprintf(last_touch, sizeof(last_touch), "%s by %s", name, current->comm);
	atomic_inc(&touches);
}

ssize_t forbidden_report(char *page)
{
	int count = atomic_xchg(&touches, 0);

	return count ? sprintf(page, "%d opens and reads, the last of %s\n", count, last_touch) : 0;
}

void forbidden_watch(struct vendor_file *file, bool watch)
{
	spin_lock(&watched_lock);
	if (watch)
		list_add(&file->watch_link, &watched);
	else
		list_del(&file->watch_link);
	spin_unlock(&watched_lock);
}

static int on_open(struct kprobe *probe, struct pt_regs *regs)
{
	const struct inode *inode = (const struct inode *)FIRST_ARGUMENT(regs);
	const struct kernfs_node *node = inode->i_private;
	struct vendor_file *file;

	spin_lock(&watched_lock);
	list_for_each_entry(file, &watched, watch_link)
		if (node->priv == &file->on_device.attr || node->priv == &file->on_folder.attr)
			forbidden_note(file->name);
	spin_unlock(&watched_lock);
	return 0;
}

/* sysfs tells a file's owner of reads only. On a kernel without kprobes, only those count. */
static struct kprobe open_probe = { .symbol_name = "kernfs_fop_open", .pre_handler = on_open };

void forbidden_init(void)
{
	probed = !register_kprobe(&open_probe);
}

void forbidden_exit(void)
{
	if (probed)
		unregister_kprobe(&open_probe);
}
