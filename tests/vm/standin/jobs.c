// SPDX-License-Identifier: GPL-2.0-only
/* Which process holds how much on which chip. A job lasts as long as its open device node. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "standin.h"
#include "uapi.h"

LIST_HEAD(jobs);
DEFINE_MUTEX(jobs_lock);

/* A vendor's chips in PCI order, those of absent cards included. */
struct chip *chip_next(const struct vendor *vendor, const struct chip *after)
{
	unsigned int i;

	for (i = after ? chip_index(after) + 1 : 0; i < MAX_CHIPS; i++) {
		struct card *card = &cards[i / CARD_CHIPS];

		if (card->vendor == vendor && i % CARD_CHIPS < card->chip_count)
			return &card->chips[i % CARD_CHIPS];
	}
	return NULL;
}

/* The caller holds jobs_lock. */
u64 chip_used(const struct chip *chip)
{
	u64 used = chip->card->unowned;
	struct job *job;

	list_for_each_entry(job, &jobs, link)
		used += job->bytes[chip_index(chip)];
	return used;
}

static void job_destroy(struct job *job)
{
	job->vendor->job_end(job);
	mutex_lock(&jobs_lock);
	list_del(&job->link);
	mutex_unlock(&jobs_lock);
	kfree(job);
}

static void teardown(struct work_struct *work)
{
	job_destroy(container_of(work, struct job, teardown));
	module_put(THIS_MODULE);
}

int job_open(const struct vendor *vendor, struct file *file)
{
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
	int err;

	if (!job)
		return -ENOMEM;
	job->vendor = vendor;
	job->tgid = current->tgid;
	job->mount_ns = current->nsproxy->mnt_ns;
	INIT_LIST_HEAD(&job->files);
	INIT_WORK(&job->teardown, teardown);
	mutex_lock(&jobs_lock);
	list_add_tail(&job->link, &jobs);
	mutex_unlock(&jobs_lock);
	file->private_data = job;
	err = vendor->job_start(job);
	if (err)
		job_destroy(job);
	return err;
}

int job_release(struct inode *inode, struct file *file)
{
	struct job *job = file->private_data;

	if (!job->blocked) {
		job_destroy(job);
		return 0;
	}
	/* Removing its files waits for their blocked readers, which must not hold up the exit. */
	__module_get(THIS_MODULE);
	queue_work(system_long_wq, &job->teardown);
	return 0;
}

static int hold(struct job *job, const struct chip *chip, u64 bytes)
{
	unsigned int i = chip_index(chip);

	if (bytes > job->bytes[i] && chip->card->dead)
		return -EIO;
	if (bytes > job->bytes[i] &&
	    chip_used(chip) - job->bytes[i] + bytes > chip->card->chip_memory)
		return -ENOMEM;
	job->bytes[i] = bytes;
	job->peak[i] = max(job->peak[i], bytes);
	return 0;
}

long job_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct job *job = file->private_data;
	struct standin_request request;
	struct chip *chip = NULL;
	int err = 0;

	if (command == STANDIN_SLEEP) {
		driver_sleep(argument);
		return 0;
	}
	if (command == STANDIN_SLEEP_MAPPING) {
		mmap_write_lock(current->mm);
		driver_sleep(argument);
		mmap_write_unlock(current->mm);
		return 0;
	}
	if (command == STANDIN_SPIN || command == STANDIN_SPIN_IRQS_OFF) {
		cpu_spin(argument, command == STANDIN_SPIN_IRQS_OFF);
		return 0;
	}
	if (copy_from_user(&request, (void __user *)argument, sizeof(request)))
		return -EFAULT;
	do
		chip = chip_next(job->vendor, chip);
	while (chip && chip->id != request.chip);
	if (!chip)
		return -ENODEV;
	if (command == STANDIN_WORK)
		return card_work(chip->card);

	mutex_lock(&jobs_lock);
	if (command == STANDIN_HOLD)
		err = hold(job, chip, request.bytes);
	else if (command == STANDIN_EXPOSE && job->exposed_count < MAX_CHIPS)
		job->exposed[job->exposed_count++] = chip;
	else
		err = -ENOTTY;
	mutex_unlock(&jobs_lock);
	return err;
}

int job_block(pid_t tgid)
{
	struct job *job;
	int err = -ESRCH;

	mutex_lock(&jobs_lock);
	list_for_each_entry(job, &jobs, link) {
		if (job->tgid == tgid) {
			job->blocked = true;
			err = 0;
		}
	}
	mutex_unlock(&jobs_lock);
	return err;
}

void jobs_unblock(void)
{
	struct job *job;

	mutex_lock(&jobs_lock);
	list_for_each_entry(job, &jobs, link)
		job->blocked = false;
	mutex_unlock(&jobs_lock);
}
