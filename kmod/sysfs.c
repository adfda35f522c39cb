// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/accelward/. A card's folder there hangs under no device, and so outlives its card. */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "accelward.h"

struct file_of_card {
	struct kobj_attribute attribute;
	int (*print)(const struct aw_card *card, char *page);
};

static struct kobject *root, *cards;

static const char *const state_names[] = {
	[AW_STATE_OK] = "ok",
	[AW_STATE_DEGRADED] = "degraded",
	[AW_STATE_RECOVERING] = "recovering",
	[AW_STATE_GONE] = "gone",
	[AW_STATE_FAILED] = "failed",
	[AW_STATE_LOST] = "lost",
};

static const char *const cause_texts[] = {
	[AW_CAUSE_FATAL] = "a fatal link error",
	[AW_CAUSE_NONFATAL_BURSTS] = "non-fatal errors keep coming",
	[AW_CAUSE_IOMMU_BURSTS] = "IOMMU faults keep coming",
	[AW_CAUSE_NOT_RECOVERED] = "it did not recover in time",
	[AW_CAUSE_FAILED_AGAIN] = "another fatal error soon after a recovery",
	[AW_CAUSE_LINK_DOWN] = "its link is down",
	[AW_CAUSE_SLOT_OFF] = "its slot is empty or has no power",
	[AW_CAUSE_ALL_ONES] = "it does not answer",
	[AW_CAUSE_SURPRISE_REMOVAL] = "it was removed without notice",
	[AW_CAUSE_DAEMON] = "the daemon's verdict",
	[AW_CAUSE_STUCK_CPU] = "a CPU stays stuck in its driver after its error",
	[AW_CAUSE_PORT_RESET] = "the platform reset its port after an error",
};

/* Needs either lock. A card is listed just after its folder appears. */
static struct aw_card *card_of(const struct kobject *folder)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i)
		if (card->folder == folder)
			return card;
	return NULL;
}

static ssize_t show(struct kobject *folder, struct kobj_attribute *attribute, char *page)
{
	const struct file_of_card *file = container_of(attribute, struct file_of_card, attribute);
	const struct aw_card *card;
	ssize_t length;

	raw_spin_lock_irq(&aw_lock);
	card = card_of(folder);
	length = card ? file->print(card, page) : -ENODEV;
	raw_spin_unlock_irq(&aw_lock);
	return length;
}

static ssize_t store_fenced(struct kobject *folder, struct kobj_attribute *attribute,
			    const char *text, size_t length)
{
	bool fence = sysfs_streq(text, "1");
	struct aw_card *card;

	if (!fence && !sysfs_streq(text, "0"))
		return -EINVAL;
	if (mutex_lock_interruptible(&aw_hardware))
		return -ERESTARTSYS;
	aw_requests_run();
	card = card_of(folder);
	if (card && fence)
		aw_fence(card, AW_FLAG_OPERATOR);
	else if (card)
		aw_clear(card, AW_FLAG_OPERATOR);
	aw_watch_kick();
	mutex_unlock(&aw_hardware);
	return card ? length : -ENODEV;
}

#define FILE_OF_CARD(file, permissions, store_function, format, value)        \
	static int print_##file(const struct aw_card *card, char *page)       \
	{                                                                     \
		return scnprintf(page, PAGE_SIZE, format "\n", value);        \
	}                                                                     \
	static struct file_of_card file##_file = {                            \
		__ATTR(file, permissions, show, store_function), print_##file \
	}

FILE_OF_CARD(state, 0444, NULL, "%s", state_names[aw_card_state(card)]);
FILE_OF_CARD(fenced, 0644, store_fenced, "%d", aw_is_fenced(card));
FILE_OF_CARD(vendor, 0444, NULL, "%s", aw_vendor_name(card->identity.vendor));
FILE_OF_CARD(model, 0444, NULL, "%s", card->identity.model);
FILE_OF_CARD(aer_correctable, 0444, NULL, "%llu", card->aer[AW_AER_CORRECTABLE]);
FILE_OF_CARD(aer_nonfatal, 0444, NULL, "%llu", card->aer[AW_AER_NONFATAL]);
FILE_OF_CARD(aer_fatal, 0444, NULL, "%llu", card->aer[AW_AER_FATAL]);
FILE_OF_CARD(iommu_faults, 0444, NULL, "%llu", card->iommu_faults);

static struct attribute *attributes[] = {
	&state_file.attribute.attr,
	&fenced_file.attribute.attr,
	&vendor_file.attribute.attr,
	&model_file.attribute.attr,
	&aer_correctable_file.attribute.attr,
	&aer_nonfatal_file.attribute.attr,
	&aer_fatal_file.attribute.attr,
	&iommu_faults_file.attribute.attr,
	NULL,
};

static const struct attribute_group group = { .attrs = attributes };

int aw_sysfs_add(struct aw_card *card)
{
	int err;

	card->folder = kobject_create_and_add(card->name, cards);
	if (!card->folder)
		return -ENOMEM;
	err = sysfs_create_group(card->folder, &group);
	if (err)
		kobject_put(card->folder);
	return err;
}

static const char *fence_text(bool wanted, enum aw_fence_result result)
{
	if (!wanted)
		return "is no longer fenced";
	switch (result) {
	case AW_FENCE_DONE:
		return "is fenced";
	case AW_FENCE_LINK_HELD:
		return "is fenced: its link is held down";
	case AW_FENCE_UNREACHABLE:
		return "will be fenced as soon as it answers";
	case AW_FENCE_UNTOUCHED:
		return "is not fenced: it may be dead, and is not touched first";
	default:
		return "is not fenced: it belongs to a VM";
	}
}

/* Wakes those who poll the card's files, and logs what matters when no daemon runs. */
void aw_sysfs_announce(struct aw_card *card)
{
	enum aw_state state, latch;
	enum aw_cause cause;
	enum aw_fence_result result = card->fence.result;
	bool wanted, due, fenced;

	raw_spin_lock_irq(&aw_lock);
	state = aw_card_state(card);
	latch = card->latch;
	cause = card->cause;
	wanted = card->fence.wanted;
	due = card->fence.due;
	fenced = aw_is_fenced(card);
	raw_spin_unlock_irq(&aw_lock);

	if (state != card->announced_state) {
		sysfs_notify(card->folder, NULL, "state");
		if (latch != AW_STATE_OK && state == latch)
			pr_warn("card %s is %s: %s\n", card->name, state_names[state],
				cause_texts[cause]);
	}
	card->announced_state = state;
	/* The next round tells how the fence went. */
	if (due)
		return;
	if (fenced != card->announced_fenced)
		sysfs_notify(card->folder, NULL, "fenced");
	if (result != card->announced_result && (wanted || card->announced_fenced))
		pr_notice("card %s %s\n", card->name, fence_text(wanted, result));
	card->announced_result = result;
	card->announced_fenced = fenced;
}

static ssize_t stuck_cpu_show(struct kobject *folder, struct kobj_attribute *attribute, char *page)
{
	struct aw_record stall;

	if (!aw_longest_stall(&stall))
		return 0;
	return scnprintf(page, PAGE_SIZE, AW_STUCK_CPU_FORMAT "%s\n", stall.cpu, stall.duration_ms,
			 stall.flags, stall.status, stall.device, stall.pid, stall.comm);
}

static ssize_t suspending_show(struct kobject *folder, struct kobj_attribute *attribute, char *page)
{
	aw_suspend_answer();
	return scnprintf(page, PAGE_SIZE, "%d\n", aw_is_suspending());
}

static struct kobj_attribute stuck_cpu_file = __ATTR(stuck_cpu, 0400, stuck_cpu_show, NULL);
static struct kobj_attribute suspending_file = __ATTR(suspending, 0400, suspending_show, NULL);
static struct attribute *host_attributes[] = { &stuck_cpu_file.attr, &suspending_file.attr, NULL };
static const struct attribute_group host_group = { .attrs = host_attributes };

int aw_sysfs_init(void)
{
	root = kobject_create_and_add("accelward", kernel_kobj);
	cards = root ? kobject_create_and_add("cards", root) : NULL;
	if (cards && !sysfs_create_group(root, &host_group))
		return 0;
	kobject_put(cards);
	kobject_put(root);
	return -ENOMEM;
}

/* Removing a file waits for its readers and writers, so no lock is held. */
void aw_sysfs_exit(void)
{
	struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i) {
		sysfs_remove_group(card->folder, &group);
		kobject_put(card->folder);
	}
	sysfs_remove_group(root, &host_group);
	kobject_put(cards);
	kobject_put(root);
}
