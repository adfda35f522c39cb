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
#include <accelward/link.h>
#include <accelward/proof.h>

#include "compat/compat.h"

#define AW_CARDS_MAX 128

/* Why a card may be silent for now. A later one takes over from an earlier one. */
enum aw_silence_reason {
	AW_SILENCE_NONE,
	AW_SILENCE_UNBOUND, /* its driver left in good order, as before a vendor's reset */
	AW_SILENCE_RESET,   /* a DCU's driver is resetting it */
	AW_SILENCE_FATAL    /* the kernel resets the link after a fatal error */
};

struct aw_recovery {
	enum aw_silence_reason reason;
	bool under_way; /* the reason may outlast it */
	bool calm;	/* at the last poll */
	bool counts;	/* it follows a fatal error that counts against the card */
	u64 deadline_ns;
	u64 calm_since_ns;
	s64 survived_ms; /* when it last got over a fatal error, or 0 */
};

/* Until when silence is expected of a card that shows no sign of a recovery. */
struct aw_expected {
	u64 unbound_ns; /* its driver left in good order, and none is bound since */
	u64 probe_ns;	/* a driver is probing it */
	u64 peer_ns;	/* another DCU, which may be linked to it, has announced a reset */
};

struct aw_doubt {
	u64 answered_ns; /* when someone else reached the card, or 0 if that is not news */
	u64 fatal_ns;	 /* of a fatal error whose link reset has not been seen to end, or 0 */
	bool unheard;	 /* nobody has reached it since a fatal error or a reset */
	bool frozen;	 /* by the kernel's recovery, at the last look */
	bool given_up;	 /* that recovery has failed */
};

struct aw_fence {
	/* Under aw_lock. */
	bool wanted;
	bool due;    /* a verdict waits for its FENCE record */
	bool undone; /* the card has been reset or out of reach since it was last looked at */

	/* Written under both locks: the last that was reported, or observed if none is wanted. */
	enum aw_fence_result result;

	/* Under aw_hardware. */
	bool written, took_intx; /* in the Command register, and so to be lifted */
	bool inherited;		 /* an earlier load may have left one there */
	bool link_held, link_refused;
	u64 looked_ns; /* the answer after which it was last looked at */
	u64 next_ns, watchful_until_ns;
};

/* A virtual function of a card. The list of them is written under both locks. */
struct aw_function {
	struct list_head link;
	u64 device;
	struct pci_dev *pdev;
	struct aw_streams streams;
	bool on_vfio;
};

/* One for each address that ever held a card. It lasts until unload. */
struct aw_card {
	u64 device;
	char name[20];
	struct kobject *folder;
	struct aw_fence fence;

	/* Written under both locks. */
	struct pci_dev *pdev; /* NULL while the kernel has no device here */
	struct list_head functions;
	struct aw_identity identity;
	u64 path[AW_PATH_MAX];
	const struct module *driver;
	bool on_vfio, assigned, aer_native;
	bool changing_driver;
	bool silent;
	struct aw_link link;
	u64 removed_ns;

	/* Under aw_lock. */
	u64 aer[3]; /* by severity */
	u64 iommu_faults;
	struct aw_bursts nonfatal_bursts, iommu_bursts;
	s64 erred_ms; /* of its own last uncorrectable error that was not harmless, or 0 */
	struct aw_recovery recovery;
	struct aw_expected expected;
	struct aw_doubt doubt;
	enum aw_state latch, published;
	bool maintenance;
	enum aw_cause cause;
	u64 latch_ns, published_ns;

	/* Under aw_hardware. */
	u16 pci_vendor, pci_device;
	struct aw_streams streams;
	unsigned int bad_polls;
	u64 next_poll_ns, next_link_ns;
	enum aw_state announced_state;
	enum aw_fence_result announced_result;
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

static inline s64 aw_ns_to_ms(u64 ns)
{
	return div_u64(ns, NSEC_PER_MSEC);
}

static inline s64 aw_now_ms(void)
{
	return aw_ns_to_ms(aw_now_ns());
}

/* About a period from now, on a grid, so that everything of one period shares a wake-up. */
static inline u64 aw_next_turn_ns(u32 period_ms)
{
	u64 period = aw_ms_to_ns(period_ms);

	return (div64_u64(aw_now_ns() + period / 2, period) + 1) * period;
}

/* ring.c. Put needs aw_lock; it fills in the version, the sequence number, and a time or count of
 * 0. */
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
struct pci_dev *aw_device_get(u64 device);
struct aw_card *aw_card_find(u64 device);
bool aw_card_is_at_or_below(const struct aw_card *card, u64 device);
struct aw_card *aw_card_attach(struct pci_dev *pdev, bool bound, bool reached);
void aw_card_detach(struct aw_card *card);
void aw_card_catch_up(struct aw_card *card);
void aw_cards_free(void);

/* function.c. Finding needs either lock, and the rest aw_hardware. */
struct aw_function *aw_function_find(const struct aw_card *card, u64 device);
struct aw_card *aw_function_owner(u64 device);
struct aw_card *aw_function_attach(struct pci_dev *pdev, bool bound, bool reached);
void aw_function_detach(struct aw_card *card, u64 device);
void aw_functions_prune(struct aw_card *card);
void aw_card_find_owner(struct aw_card *card);

/* latch.c, under aw_lock. */
enum aw_state aw_card_state(const struct aw_card *card);
void aw_card_record(const struct aw_card *card, struct aw_record *record);
bool aw_may_fence(const struct aw_card *card, u32 flags);
bool aw_latch(struct aw_card *card, enum aw_state state, enum aw_cause cause);
void aw_fail_card(struct aw_card *card, enum aw_state state, enum aw_cause cause);
void aw_reset_latch(struct aw_card *card);
void aw_judge_fatal(struct aw_card *card, enum aw_cause cause);
void aw_judge_stall(struct aw_card *card, s64 stuck_since_ms);
void aw_judge_burst(struct aw_card *card, struct aw_bursts *bursts, enum aw_cause cause,
		    s64 time_ms);

/* silence.c, under aw_lock. */
void aw_recovery_begin(struct aw_card *card, enum aw_silence_reason reason);
void aw_recovery_join_peer(struct aw_card *card);
void aw_recovery_step(struct aw_card *card, bool calm);
void aw_recovery_end(struct aw_card *card);
u64 aw_recovery_deadline_ns(void);
void aw_publish(struct aw_card *card, enum aw_state state);
enum aw_state aw_published(const struct aw_card *card);
bool aw_silence_is_expected(const struct aw_card *card);
bool aw_is_recovering(const struct aw_card *card);

/* doubt.c, under aw_lock. Whether a card has answered can be asked without it. */
bool aw_is_in_doubt(const struct aw_card *card);
bool aw_has_answered(const struct aw_card *card);
void aw_doubt_reached(struct aw_card *card);
void aw_doubt_heard(struct aw_card *card);
void aw_doubt_raise(struct aw_card *card);
void aw_doubt_reset(struct aw_card *card);
void aw_doubt_link_reset(struct aw_card *card);
u64 aw_doubt_follow(struct aw_card *card);
void aw_doubt_expire(struct aw_card *card, u64 round_ns);

/* reach.c, under aw_hardware. A finding is AW_CAUSE_NONE, the cause of a dropout, or one of: */
#define AW_ASLEEP (-1)
#define AW_IN_RESET (-2)
#define AW_ABSENT (-3)
int aw_reach(const struct aw_card *card, bool read_card);
int aw_reach_device(struct pci_dev *pdev, bool read_device);
enum aw_cause aw_reach_link(struct pci_dev *port);
/* For a card that aw_reach() has just found well. */
struct aw_link aw_read_link(const struct aw_card *card, bool read_card);
bool aw_leads_to_a_link(struct pci_dev *port);
bool aw_read_command(struct pci_dev *pdev, u16 *ret);

static inline bool aw_is_dead(int finding)
{
	return finding > AW_CAUSE_NONE;
}

/* command.c, under aw_hardware. */
enum aw_outcome {
	AW_OUT_OF_REACH,
	AW_WAS_OFF,
	AW_TURNED_OFF
};

enum aw_outcome aw_command_fence(struct aw_card *card);
bool aw_command_lift(struct aw_card *card);

/* link.c, under aw_hardware. */
enum aw_link_hold {
	AW_LINK_UNKNOWN, /* its port cannot be reached */
	AW_LINK_UP,
	AW_LINK_DEAD,
	AW_LINK_DISABLED
};

enum aw_link_hold aw_link_state(const struct aw_card *card);
bool aw_link_disable(const struct aw_card *card);
bool aw_link_enable(const struct aw_card *card);

/* fence.c and clear.c, under aw_hardware; the first needs aw_lock instead. flags are a request's.
 */
bool aw_is_fenced(const struct aw_card *card);
bool aw_fence_is_in_card(const struct aw_card *card);
void aw_fence(struct aw_card *card, u32 flags);
void aw_fence_hold(struct aw_card *card);
void aw_fence_expect_driver(struct aw_card *card);
void aw_fences_run(const struct aw_card *except);
void aw_lift(struct aw_card *card);
void aw_unfence(struct aw_card *card, enum aw_operation how, u32 flags);
void aw_clear(struct aw_card *card, u32 flags);

/* reporter.c. The table is under aw_lock; attaching and refreshing need aw_hardware instead. */
struct aw_reporter {
	u64 device;
	struct aw_aer_memory memory;
	u32 severity;	   /* the register, or 0 until it is known */
	u64 refreshed_ns;  /* when the thread last set out to read that */
	bool fatal_unread; /* its last record was fatal, and came without status bits */
};

struct aw_reporter *aw_reporter_find(u64 device);
struct aw_reporter *aw_reporter_of(u64 device);
void aw_reporter_attach(struct pci_dev *pdev);
void aw_reporters_attach(const struct aw_card *card);
void aw_reporter_refresh(u64 device, const struct aw_card *card);

/* storm.c. Counting needs aw_lock, and the rest aw_hardware. Running returns when to run again. */
void aw_storms_count(u64 reporter);
void aw_storms_wait_for(const struct aw_card *card);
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
void aw_aer_take(const struct aw_record *record);
bool aw_aer_run(void);
bool aw_aer_is_own(const struct aw_card *card, u64 reporter);
int aw_bus_init(void);
void aw_bus_exit(void);
void aw_log_init(void);
bool aw_log_read(void);
bool aw_log_has_port_reset(void);
void aw_iommu_line(struct aw_scan text);
void aw_dropout_poll(struct aw_card *card);
int aw_heartbeat_init(void);
void aw_heartbeat_exit(void);
void aw_heartbeat_forget_misses(void);
/* The report of the stall that has lasted longest, with its length now. False if there is none. */
bool aw_longest_stall(struct aw_record *ret);

/* reboot.c. Each beat of each CPU looks. */
int aw_reboot_init(void);
void aw_reboot_exit(void);
void aw_reboot_look(void);

/* suspend.c */
int aw_suspend_init(void);
void aw_suspend_exit(void);
bool aw_is_suspending(void);
void aw_suspend_answer(void);

/* tasks.c, under rcu_read_lock(). An idle CPU has no task. */
struct task_struct *aw_task_running_on(unsigned int cpu);
bool aw_task_shows(const struct task_struct *task, const struct module *module);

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
