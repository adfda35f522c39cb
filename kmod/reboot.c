// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ends a reboot that a card holds up. By the time that the kernel shuts the devices down, the file
 * systems are unmounted, and most watchdog drivers have stopped their timers.
 */
#include <linux/reboot.h>

#include "accelward.h"

/* No gap between two looks counts for more, so a paused VM is no hang. */
#define STEP_LONGEST_NS NSEC_PER_SEC

static struct kset *devices;
static bool rebooting;

/* Under aw_lock. */
static const struct list_head *next_device;
static u64 looked_ns, waited_ns;
static bool forced;

/* Drivers' own threads are always inside them. */
static bool has_task_in(const struct module *driver)
{
	struct task_struct *process, *task;

	for_each_process_thread(process, task)
	{
		if (!(task->flags & PF_KTHREAD) && aw_task_shows(task, driver))
			return true;
	}
	return false;
}

/* A device is locked while its driver shuts it down, and while its driver recovers it. */
static const struct aw_card *find_culprit(enum aw_vendor stuck_in)
{
	const struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i)
		if (card->latch >= AW_STATE_FAILED || card->identity.vendor == stuck_in ||
		    (card->pdev && mutex_is_locked(&card->pdev->dev.mutex)))
			return card;
	aw_for_each_card(card, i)
		if (has_task_in(card->driver))
			return card;
	return NULL;
}

/* device_shutdown() takes the devices off the end of their list, one by one. */
static bool is_overdue(u64 now)
{
	const struct list_head *next = READ_ONCE(devices->list.prev);

	waited_ns += min_t(u64, now - looked_ns, STEP_LONGEST_NS);
	if (next != next_device)
		waited_ns = 0;
	next_device = next;
	looked_ns = now;
	return aw_settings.mode == AW_MODE_CONTAIN && aw_settings.reboot_ms &&
	       waited_ns >= aw_ms_to_ns(aw_settings.reboot_ms);
}

#define FORCED "the reboot has made no progress for %llu s, with card %s, and is forced\n"

/* Only a panic is kept in pstore for the next boot to read. */
static void force(const struct aw_card *card)
{
	u64 seconds = div_u64(waited_ns, NSEC_PER_SEC);

	if (READ_ONCE(aw_settings.has_pstore)) {
		panic_timeout = -1;
		panic(pr_fmt(FORCED), seconds, card->name);
	}
	pr_emerg(FORCED, seconds, card->name);
	emergency_restart();
}

void aw_reboot_look(void)
{
	struct aw_record stall = { .status = AW_VENDOR_UNKNOWN };
	const struct aw_card *card = NULL;

	if (!READ_ONCE(rebooting))
		return;
	aw_longest_stall(&stall);
	rcu_read_lock();
	raw_spin_lock(&aw_lock);
	if (!forced && is_overdue(aw_now_ns()))
		card = find_culprit(stall.status);
	forced = forced || card;
	raw_spin_unlock(&aw_lock);
	rcu_read_unlock();
	if (card)
		force(card);
}

/* A host that is being switched off must not come back. */
static int on_reboot(struct notifier_block *block, unsigned long event, void *unused)
{
	WRITE_ONCE(rebooting, event == SYS_RESTART && devices);
	return NOTIFY_DONE;
}

/* First, since a driver's own notifier can hang too. */
static struct notifier_block notifier = { .notifier_call = on_reboot, .priority = INT_MAX };

int aw_reboot_init(void)
{
	struct pci_dev *any = pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL);

	devices = any ? any->dev.kobj.kset : NULL;
	pci_dev_put(any);
	return register_reboot_notifier(&notifier);
}

void aw_reboot_exit(void)
{
	unregister_reboot_notifier(&notifier);
}
