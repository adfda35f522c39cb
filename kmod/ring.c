// SPDX-License-Identifier: GPL-2.0-only
/*
 * The records that wait for the daemon, oldest first. Repeats are merged. When no room is left, the
 * device that has the most records gives up its least important one, so a flood costs only its
 * source, and costs it its noise first.
 */
#include <linux/irq_work.h>

#include "accelward.h"

#define SLOTS 512
/* Short enough for the reader to work out rates and bursts from the records' times. */
#define MERGE_NS NSEC_PER_SEC
#define MERGE_REACH 32

struct source {
	u64 device;
	unsigned int records; /* 0: free */
};

struct slot {
	struct list_head link;
	struct source *source;
	struct aw_record record;
};

enum rank {
	RANK_NOISE,
	RANK_FAULT,
	RANK_NEWS,
	RANK_FAILURE
};

DECLARE_WAIT_QUEUE_HEAD(aw_ring_readers);

static struct slot slots[SLOTS];
static struct source sources[SLOTS];
static LIST_HEAD(queued);
static LIST_HEAD(spare);
static struct irq_work wakeup;
static u64 last_seq, dropped, dropped_told;

static enum rank rank_of(const struct aw_record *record)
{
	switch (record->type) {
	case AW_RECORD_AER:
		if (record->severity == AW_AER_FATAL)
			return RANK_FAILURE;
		return record->severity == AW_AER_NONFATAL ? RANK_FAULT : RANK_NOISE;
	case AW_RECORD_IOMMU:
	case AW_RECORD_LOG_LOST:
		return RANK_FAULT;
	case AW_RECORD_FENCE:
		return record->status == AW_FENCE_REAPPLIED ? RANK_NOISE : RANK_NEWS;
	case AW_RECORD_LATCH:
		return RANK_FAILURE;
	default:
		return RANK_NEWS;
	}
}

static bool may_merge(const struct aw_record *record)
{
	return record->type == AW_RECORD_AER || rank_of(record) <= RANK_FAULT;
}

/* Never across a record that changes a card's state, so causes stay ahead of their effects. */
static bool merge(const struct aw_record *record)
{
	unsigned int reach = MERGE_REACH;
	struct slot *slot;

	if (!may_merge(record))
		return false;
	list_for_each_entry_reverse(slot, &queued, link) {
		struct aw_record *old = &slot->record;

		if (!reach-- || !may_merge(old) || record->time_ns - old->time_ns > MERGE_NS)
			break;
		if (old->type == record->type && old->device == record->device &&
		    old->severity == record->severity && old->status == record->status &&
		    old->flags == record->flags) {
			old->count += record->count;
			return true;
		}
	}
	return false;
}

static void release(struct slot *slot)
{
	slot->source->records--;
	list_move(&slot->link, &spare);
}

/* Returns false if the new record is itself the one to drop. */
static bool make_room(const struct aw_record *record)
{
	const struct source *largest = sources;
	struct slot *slot, *victim = NULL;
	unsigned int i;

	for (i = 1; i < SLOTS; i++)
		if (sources[i].records > largest->records)
			largest = &sources[i];
	list_for_each_entry(slot, &queued, link)
		if (slot->source == largest &&
		    (!victim || rank_of(&slot->record) < rank_of(&victim->record)))
			victim = slot;

	dropped++;
	if (!victim || (record->device == largest->device && rank_of(record) == RANK_NOISE &&
			rank_of(&victim->record) > RANK_NOISE))
		return false;
	release(victim);
	return true;
}

/* There are as many sources as slots, so a spare slot means a free source. */
static struct source *source_of(u64 device)
{
	struct source *source, *free = sources;

	for (source = sources; source < sources + SLOTS; source++) {
		if (!source->records)
			free = source;
		else if (source->device == device)
			return source;
	}
	free->device = device;
	return free;
}

void aw_ring_put(struct aw_record *record)
{
	struct slot *slot;

	record->version = AW_ABI_VERSION;
	record->time_ns = record->time_ns ?: aw_now_ns();
	record->count = record->count ?: 1;
	if (merge(record) || (list_empty(&spare) && !make_room(record)))
		return;
	record->seq = ++last_seq;
	slot = list_first_entry(&spare, struct slot, link);
	slot->record = *record;
	slot->source = source_of(record->device);
	slot->source->records++;
	list_move_tail(&slot->link, &queued);
	irq_work_queue(&wakeup);
}

bool aw_ring_take(struct aw_record *ret)
{
	struct slot *slot;

	raw_spin_lock_irq(&aw_lock);
	slot = list_first_entry_or_null(&queued, struct slot, link);
	if (slot) {
		*ret = slot->record;
		ret->lost = min_t(u64, dropped - dropped_told, U32_MAX);
		dropped_told = dropped;
		release(slot);
	}
	raw_spin_unlock_irq(&aw_lock);
	return slot;
}

bool aw_ring_has_records(void)
{
	return !list_empty(&queued);
}

u64 aw_ring_dropped(void)
{
	return READ_ONCE(dropped);
}

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(&aw_ring_readers);
}

void aw_ring_init(void)
{
	unsigned int i;

	BUILD_BUG_ON(sizeof(struct aw_record) != 128);
	for (i = 0; i < SLOTS; i++)
		list_add(&slots[i].link, &spare);
	init_irq_work(&wakeup, wake_readers);
}

void aw_ring_exit(void)
{
	irq_work_sync(&wakeup);
}
