/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the module's parts share.
 *
 * There are two locks. aw_hardware, a mutex, is held across every access to config space, which a
 * dying card can stall. aw_lock, a spinlock inside it, guards what is known, so that interrupts,
 * sysfs reads and ioctls never wait for a card. Neither is held while a device lock, the rescan
 * lock or the bus semaphore is taken: the module takes none of those.
 */
#ifndef AW_ACCELWARD_H
#define AW_ACCELWARD_H

#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/spinlock.h>

#include <accelward/cards.h>

#include "compat/compat.h"

#define AW_CARDS_MAX 128

/* The times at which the latest bursts of one kind of fault began. */
struct aw_bursts {
	u64 count;
	u64 start_ns[AW_BURST_LIMIT_MAX];
};

/* Why a card may be silent for now. A later one takes over from an earlier one. */
enum aw_excuse {
	AW_EXCUSE_NONE,
	AW_EXCUSE_UNBOUND, /* its driver left in good order, as before a vendor's reset */
	AW_EXCUSE_RESET,   /* a DCU's driver is resetting it */
	AW_EXCUSE_FATAL	   /* the kernel resets the link after a fatal error */
};

struct aw_recovery {
	enum aw_excuse excuse;
	bool under_way; /* the excuse may outlast it */
	u64 deadline_ns;
	u64 calm_since_ns;
	u64 survived_ns; /* when it last got over a fatal error, or 0 */
};

/* One for each address that ever held a card. It lasts until unload. */
struct aw_card {
	u64 device;
	char name[20];
	struct kobject *folder;

	/* Written under both locks. */
	struct pci_dev *pdev; /* NULL while the kernel has no device here */
	struct aw_identity identity;
	u64 path[AW_PATH_MAX];
	const struct module *driver;
	bool assigned, aer_native;
	bool changing_driver;
	bool silent;
	u64 removed_ns;

	/* Under aw_lock. */
	u64 aer[3]; /* by severity */
	u64 iommu_faults;
	struct aw_bursts nonfatal_bursts, iommu_bursts;
	struct aw_recovery recovery;
	enum aw_state latch, published;
	enum aw_cause cause;
	u64 latch_ns, published_ns;
	bool fenced;		    /* wanted */
	bool fence_due;		    /* a verdict waits for its FENCE record */
	enum aw_operation lift_due; /* AW_OP_UNFENCE or AW_OP_RELEASE, for the thread; or 0 */

	/* Under aw_hardware. */
	u16 pci_vendor, pci_device;
	struct aw_streams streams;
	bool fence_applied, took_intx;
	unsigned int bad_polls;
	u64 next_poll_ns, next_hold_ns, watchful_until_ns;
	enum aw_state announced_state;
	bool announced_fenced;
};

/* main.c */
extern struct mutex aw_hardware;
extern raw_spinlock_t aw_lock;
extern struct aw_settings aw_settings; /* written under aw_lock */
extern struct aw_ids aw_ids;
extern bool aw_check_slot;
bool aw_polls_cards(void);

static inline u64 aw_now_ns(void)
{
	return ktime_to_ns(ktime_get());
}

static inline u64 aw_ms_to_ns(u32 ms)
{
	return (u64)ms * NSEC_PER_MSEC;
}

/* About a period from now, on a grid, so that everything of one period shares a wake-up. */
static inline u64 aw_next_turn_ns(u32 period_ms)
{
	u64 period = aw_ms_to_ns(period_ms);

	return (div64_u64(aw_now_ns() + period / 2, period) + 1) * period;
}

/* ring.c. Put needs aw_lock; it fills in the version, sequence number, time and a count of 0. */
void aw_ring_init(void);
void aw_ring_exit(void);
void aw_ring_put(struct aw_record *record);
bool aw_ring_take(struct aw_record *ret);
bool aw_ring_has_records(void);
u64 aw_ring_dropped(void);
extern wait_queue_head_t aw_ring_readers;

/* card.c. Looking needs either lock; attaching and detaching need aw_hardware. */
extern struct aw_card *aw_cards[AW_CARDS_MAX];
extern unsigned int aw_card_count;
#define aw_for_each_card(card, i) \
	for ((i) = 0; (i) < aw_card_count && ((card) = aw_cards[i]); (i)++)
u64 aw_device_of(const struct pci_dev *pdev);
struct aw_card *aw_card_find(u64 device);
bool aw_card_is_at_or_below(const struct aw_card *card, u64 device);
struct aw_card *aw_card_attach(struct pci_dev *pdev, bool bound);
void aw_card_detach(struct aw_card *card);
void aw_card_catch_up(struct aw_card *card);
void aw_cards_free(void);

/* verdict.c, under aw_lock. */
enum aw_state aw_card_state(const struct aw_card *card);
void aw_card_record(const struct aw_card *card, struct aw_record *record);
bool aw_may_fence(const struct aw_card *card, u32 flags);
bool aw_latch(struct aw_card *card, enum aw_state state, enum aw_cause cause);
void aw_condemn(struct aw_card *card, enum aw_state state, enum aw_cause cause);
void aw_acquit(struct aw_card *card);
void aw_judge_fatal(struct aw_card *card);
void aw_judge_burst(struct aw_card *card, struct aw_bursts *bursts, enum aw_cause cause);

/* recovery.c, under aw_lock. */
void aw_recovery_begin(struct aw_card *card, enum aw_excuse excuse);
void aw_recovery_step(struct aw_card *card, bool calm);
void aw_recovery_end(struct aw_card *card);
void aw_publish(struct aw_card *card, enum aw_state state);
enum aw_state aw_published(const struct aw_card *card);
bool aw_is_excused(const struct aw_card *card);

/* check.c, under aw_hardware. A finding is AW_CAUSE_NONE, the cause of a dropout, or one of: */
#define AW_ASLEEP (-1)
#define AW_IN_RESET (-2)
#define AW_ABSENT (-3)
int aw_check(const struct aw_card *card, bool read_card);
int aw_check_device(struct pci_dev *pdev, bool read_device);
bool aw_read_command(struct pci_dev *pdev, u16 *ret);

static inline bool aw_is_dead(int finding)
{
	return finding > AW_CAUSE_NONE;
}

/* fence.c, under aw_hardware. flags are those of the record. */
void aw_fence(struct aw_card *card, u32 flags);
void aw_fence_hold(struct aw_card *card);
void aw_fence_expect_driver(struct aw_card *card);
void aw_clear(struct aw_card *card, u32 flags);

/* storm.c. Counting needs aw_lock, and the rest aw_hardware. Running returns when to run again. */
void aw_storm_count(u64 reporter);
u64 aw_storms_run(void);
void aw_storms_end(const struct aw_card *card);
void aw_storms_exit(void);

/* request.c. Running needs aw_hardware. */
int aw_request_submit(const struct aw_request *request);
void aw_requests_run(void);
int aw_settings_apply(const struct aw_settings *settings);

/* watch.c. A kick is safe in any context. */
int aw_watch_init(void);
void aw_watch_exit(void);
void aw_watch_kick(void);

/* The hooks. Those that are called need aw_hardware. */
int aw_aer_init(void);
void aw_aer_exit(void);
bool aw_aer_is_hooked(void);
void aw_aer_take(struct aw_record *error);
int aw_bus_init(void);
void aw_bus_exit(void);
void aw_log_init(void);
bool aw_log_read(void);
void aw_iommu_line(struct aw_scan text);
void aw_dropout_poll(struct aw_card *card);
int aw_heartbeat_init(void);
void aw_heartbeat_exit(void);

/* The tasks that must go on while a CPU is stuck. */
enum aw_task {
	AW_TASK_THREAD,
	AW_TASK_DAEMON,
	AW_TASK_COUNT,
};

int aw_rescue_init(void);
void aw_rescue_exit(void);
/* NULL: there is no such task any more. */
void aw_rescue_covers(enum aw_task which, struct task_struct *task);
/* From the timer of a CPU that works. */
void aw_rescue_from(unsigned int cpu);

/* The interfaces to user space. */
int aw_chardev_init(void);
void aw_chardev_exit(void);
int aw_sysfs_init(void);
void aw_sysfs_exit(void);
int aw_sysfs_add(struct aw_card *card);
void aw_sysfs_announce(struct aw_card *card);

#endif
