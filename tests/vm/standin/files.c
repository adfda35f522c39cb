// SPDX-License-Identifier: GPL-2.0-only
/* The vendors' sysfs files: their text can be set, reads can block, and some are traps. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "standin.h"

static DECLARE_WAIT_QUEUE_HEAD(released);
static unsigned int releases;

void block_while(const bool *blocked)
{
	wait_event(released, !READ_ONCE(*blocked));
}

/* Not a tail call, so that the sleeper's stack shows this module. */
noinline void driver_sleep(unsigned int ms)
{
	unsigned int before = releases;

	wait_event_timeout(released, READ_ONCE(releases) != before, msecs_to_jiffies(ms));
}

void blocks_release(void)
{
	unsigned int i;

	for (i = 0; i < MAX_CARDS; i++)
		cards[i].blocked[0] = '\0';
	releases++;
	jobs_unblock();
	wake_up_all(&released);
}

static ssize_t show(struct vendor_file *file, char *page)
{
	if (file->forbidden)
		forbidden_note(file->name);
	if (file->card)
		wait_event(released, strcmp(file->card->blocked, file->name));
	if (file->job)
		block_while(&file->job->blocked);
	if (file->firmware && (file->card->resetting || file->card->dead))
		return -EPERM;
	if (file->render && !file->text[0])
		return file->render(file, page);
	return sprintf(page, "%s\n", file->text);
}

static ssize_t show_on_device(struct device *dev, struct device_attribute *attr, char *page)
{
	return show(container_of(attr, struct vendor_file, on_device), page);
}

static ssize_t show_on_folder(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return show(container_of(attr, struct vendor_file, on_folder), page);
}

static struct attribute *attribute_of(struct vendor_file *file)
{
	return file->on_device.show ? &file->on_device.attr : &file->on_folder.attr;
}

struct kobject *folder_add(struct list_head *owner, struct kobject *parent, const char *name)
{
	struct vendor_file *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (entry && parent)
		entry->folder = kobject_create_and_add(name, parent);
	if (!entry || !entry->folder) {
		pr_err("standin: BUG: cannot make folder %s\n", name);
		kfree(entry);
		return NULL;
	}
	list_add(&entry->link, owner);
	return entry->folder;
}

/* A failure is only logged: the word BUG fails the scenario. */
void file_add(struct list_head *owner, struct kobject *parent, const struct vendor_file *spec)
{
	struct vendor_file *file = kmemdup(spec, sizeof(*spec), GFP_KERNEL);
	struct attribute *attr;

	if (!file || !parent)
		goto fail;
	file->parent = parent;
	if (file->card && file->card->pdev && parent == &file->card->pdev->dev.kobj)
		file->on_device.show = show_on_device;
	else
		file->on_folder.show = show_on_folder;
	attr = attribute_of(file);
	sysfs_attr_init(attr);
	attr->name = file->name;
	attr->mode = file->mode ?: 0444;
	if (sysfs_create_file(parent, attr))
		goto fail;
	list_add(&file->link, owner);
	if (file->forbidden)
		forbidden_watch(file, true);
	return;
fail:
	pr_err("standin: BUG: cannot make file %s\n", spec->name);
	kfree(file);
}

void card_files_add(struct card *card, struct kobject *parent, const struct vendor_file *specs,
		    unsigned int count)
{
	while (count--) {
		struct vendor_file spec = *specs++;

		spec.card = card;
		file_add(&card->files, parent, &spec);
	}
}

struct vendor_file *file_find(struct list_head *owner, const char *name)
{
	struct vendor_file *file;

	list_for_each_entry(file, owner, link)
		if (!strcmp(file->name, name))
			return file;
	return NULL;
}

/* The list is newest first, so a folder goes after what is in it. */
void files_remove(struct list_head *owner)
{
	struct vendor_file *file, *next;

	list_for_each_entry_safe(file, next, owner, link) {
		if (file->folder)
			kobject_put(file->folder);
		else
			sysfs_remove_file(file->parent, attribute_of(file));
		if (file->forbidden)
			forbidden_watch(file, false);
		list_del(&file->link);
		kfree(file);
	}
}
