/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface of /dev/accelward: records to read, and ioctls.
 *
 * Layouts are fixed. They grow only into their reserved fields, which are zero, and a reader skips
 * record types that it does not know. No call here touches the hardware or waits for anything that
 * does: a request is noted, and its result arrives as a record.
 */
#ifndef ACCELWARD_ABI_H
#define ACCELWARD_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define AW_ABI_VERSION 1

/* A PCI function is domain << 16 | bus << 8 | devfn. */
#define AW_NO_DEVICE (~(__u64)0)
#define AW_PATH_MAX 8

enum aw_vendor {
	AW_VENDOR_UNKNOWN,
	AW_VENDOR_ASCEND,
	AW_VENDOR_HYGON,
	AW_VENDOR_COUNT
};

enum aw_mode {
	AW_MODE_CONTAIN,
	AW_MODE_OBSERVE
};

/* In rising order of how bad. */
enum aw_state {
	AW_STATE_OK,
	AW_STATE_DEGRADED,
	AW_STATE_RECOVERING,
	AW_STATE_GONE,
	AW_STATE_FAILED,
	AW_STATE_LOST
};

/* Why a card was latched, or what a check of it found. */
enum aw_cause {
	AW_CAUSE_NONE,
	AW_CAUSE_FATAL,		  /* fatal AER or DPC that its driver cannot undo */
	AW_CAUSE_NONFATAL_BURSTS, /* its own non-fatal errors kept coming */
	AW_CAUSE_IOMMU_BURSTS,	  /* IOMMU faults kept coming */
	AW_CAUSE_NOT_RECOVERED,	  /* still dead at the recovery deadline */
	AW_CAUSE_FAILED_AGAIN,	  /* another fatal error soon after a recovery */
	AW_CAUSE_LINK_DOWN,
	AW_CAUSE_SLOT_OFF,	   /* the slot is empty or has no power */
	AW_CAUSE_ALL_ONES,	   /* the card, or a port above it, does not answer */
	AW_CAUSE_SURPRISE_REMOVAL, /* deleted while it did not answer */
	AW_CAUSE_DAEMON,	   /* the daemon asked */
	AW_CAUSE_STUCK_CPU,	   /* a CPU stays stuck in its driver after its error */
	AW_CAUSE_PORT_RESET	   /* the platform reset its port after an error */
};

enum aw_record_type {
	AW_RECORD_AER = 1, /* device is the reporter: a card, or a port above one or more */
	AW_RECORD_IOMMU,   /* from here on, device is the card */
	AW_RECORD_LATCH,   /* state is now failed or lost, for cause */
	AW_RECORD_FENCE,   /* a fence was asked for, by anyone; status is an aw_fence_result */
	AW_RECORD_CLEAR,   /* cause is none if it was cleared, else why nothing was changed */
	AW_RECORD_ADD,	   /* the card appeared, or came back */
	AW_RECORD_REMOVE,  /* the kernel deleted it; a LATCH comes first if that was a surprise */
	AW_RECORD_STALL,   /* a CPU is stuck; device is a card whose driver it is in, or none */
	AW_RECORD_STALL_END,
	AW_RECORD_STORM,     /* device is the reporter; status is an aw_storm_result */
	AW_RECORD_STORM_END, /* device is the reporter, whose mask is as it was before */
	AW_RECORD_LOG_LOST   /* no device; count kernel log lines were overwritten unread */
};

enum aw_storm_result {
	AW_STORM_MASKED,   /* for duration_ms */
	AW_STORM_OBSERVED, /* observe mode, or a card that belongs to a VM: nothing written */
	AW_STORM_FIRMWARE  /* the AER registers are firmware's: nothing written */
};

enum aw_fence_result {
	AW_FENCE_DONE,
	AW_FENCE_UNREACHABLE, /* wanted, and applied as soon as the card answers */
	AW_FENCE_OBSERVED,    /* observe mode, or a card that belongs to a VM: nothing written */
	AW_FENCE_REAPPLIED,   /* something had turned Bus Master back on */
	AW_FENCE_LINK_HELD,   /* its link is dead, and is held down at its port */
	AW_FENCE_UNTOUCHED    /* not fenced: the card is in doubt, and is not touched first */
};

/* aw_record.severity, with the values of the ras:aer_event tracepoint. */
#define AW_AER_NONFATAL 0
#define AW_AER_FATAL 1
#define AW_AER_CORRECTABLE 2

/* aw_record.flags */
#define AW_FLAG_READ 0x01
#define AW_FLAG_WRITE 0x02
#define AW_FLAG_ADDRESS 0x04  /* address is valid */
#define AW_FLAG_OPERATOR 0x08 /* FENCE, CLEAR: asked for by an operator */
#define AW_FLAG_IRQS_OFF 0x10 /* STALL: takes no interrupts; else it only does not schedule */
#define AW_FLAG_GUESS 0x20    /* IOMMU: the line fits several devices; never a reason to fence */
#define AW_FLAG_POLLED 0x40   /* AER: masked and found by poll. STORM: that poll is done */

/* aw_request.flags: AW_FLAG_OPERATOR, and these. */
#define AW_FLAG_ANSWERED 0x080 /* LATCH, FENCE: someone has just reached the card, so we may */
#define AW_FLAG_STANDS 0x100   /* LATCH, FENCE: the card still has a fence that was made earlier */
#define AW_FLAG_FORCE 0x200    /* CLEAR: also if the card does not answer */
#define AW_FLAG_MAINTENANCE \
	0x400 /* PUBLISH: treat this card as in observe mode, until told otherwise */

struct aw_record {
	__u16 version;
	__u16 type;
	__u32 flags;
	__u64 seq;
	__u64 time_ns; /* CLOCK_MONOTONIC, of the first event that the record stands for */
	__u64 device;
	__u64 address;
	__u32 lost;  /* records dropped since the previous one was read */
	__u32 count; /* events coalesced into this record, at least 1 */
	/*
	 * AER: unmasked status bits. IOMMU: the unit's reason code. FENCE: result. STALL,
	 * STALL_END: the aw_vendor whose driver the task is in; device is set only if that driver
	 * has one card.
	 */
	__u32 status;
	__u8 severity;
	__u8 state;
	__u8 cause;
	__u8 pad;
	__u32 tlp[4];
	__u32 cpu; /* STALL, STALL_END: which, for how long so far, and its task if known */
	__u32 duration_ms;
	__u32 pid;
	char comm[16];
	__u32 reserved[7];
};

/* aw_info.hooks */
#define AW_HOOK_AER 0x01
#define AW_HOOK_IOMMU 0x02
#define AW_HOOK_PORT_POLL 0x04
#define AW_HOOK_CARD_POLL 0x08
#define AW_HOOK_HEARTBEAT 0x10
#define AW_HOOK_STORM 0x20
#define AW_HOOK_REQUEST_FLAGS 0x40 /* without it, a request takes only AW_FLAG_OPERATOR */
#define AW_HOOK_LINK 0x80
#define AW_HOOK_SHUTDOWN 0x100	  /* it ends a reboot that hangs, and announces a suspend */
#define AW_HOOK_MAINTENANCE 0x200 /* it takes AW_FLAG_MAINTENANCE */

struct aw_info {
	__u32 version;
	__u32 mode;
	__u32 hooks;
	__u32 cards;
	__u64 dropped; /* records, since load */
	__u64 reserved[5];
};

/* aw_card_info.flags */
#define AW_CARD_PRESENT 0x01
#define AW_CARD_FENCED 0x02
#define AW_CARD_ASSIGNED 0x04	/* it, or a function of it, belongs to a VM */
#define AW_CARD_RECOVERING 0x08 /* silence is expected until a deadline */
#define AW_CARD_SILENT 0x10	/* the last poll found it, or its link, dead */
#define AW_CARD_AER_NATIVE 0x20 /* the kernel's AER service owns its root port */
#define AW_CARD_LINK_HELD 0x40	/* its fence is Link Disable at its port */

/* The hop of a card's path that is furthest below what both its ends can do, else its own. */
struct aw_link {
	__u64 port;
	__u16 speed, speed_max; /* in 0.1 GT/s */
	__u8 width, width_max;	/* lanes; 0 when not known */
	__u16 reserved;
};

struct aw_card_info {
	__u32 index; /* in: 0 to aw_info.cards - 1, else ENOENT */
	__u32 flags;
	__u64 device;
	__u64 path[AW_PATH_MAX]; /* ports above it, nearest first, then AW_NO_DEVICE */
	__u64 aer_correctable, aer_nonfatal, aer_fatal, iommu_faults;
	__u64 latch_ns; /* CLOCK_MONOTONIC */
	__u8 vendor;
	__u8 chips;
	__u8 latch; /* ok, failed or lost */
	__u8 cause;
	char model[36];
	struct aw_link link; /* with AW_HOOK_LINK; at most 3 s old */
	__u64 reserved[2];
};

enum aw_operation {
	AW_OP_PUBLISH =
		1,   /* state is the daemon's view; recovering also suspends dropout verdicts */
	AW_OP_LATCH, /* raise the latch to state, and fence as for the module's own verdict */
	AW_OP_FENCE, /* fence without a latch; in observe mode only with AW_FLAG_OPERATOR */
	AW_OP_CLEAR, /* if the card answers, lift the fence and lower the latch */
	/*
	 * For a reset or a health check. Both keep the latch, let go of a link that is held down,
	 * and have no record. A new verdict fences again.
	 */
	AW_OP_UNFENCE, /* lift the fence */
	AW_OP_RELEASE  /* stop holding it, and write nothing: a driver's probe turns DMA on */
};

struct aw_request {
	__u64 device;
	__u32 operation;
	__u32 state;
	__u32 flags;
	__u32 reserved[3];
};

/* The thresholds that both halves apply. docs/configuration.md gives the reason for each. */
#define AW_DEFAULT_POLL_MS 100
#define AW_DEFAULT_DROPOUT_POLLS 2
#define AW_DEFAULT_BURST_GAP_MS 2000
#define AW_DEFAULT_BURST_LIMIT 3
#define AW_DEFAULT_BURST_WINDOW_MS 60000
#define AW_DEFAULT_RECOVERY_MS 60000
#define AW_DEFAULT_RESTRIKE_MS 600000
#define AW_DEFAULT_REMOVAL_MS 5000
#define AW_DEFAULT_STALL_MS 4000
#define AW_DEFAULT_STORM_RATE 100
#define AW_DEFAULT_STORM_HOLD_MS 300000
#define AW_DEFAULT_REBOOT_MS 120000

/* The correctable errors that PCIe defines, which a storm masks. */
#define AW_CORRECTABLE_BITS 0xf1c1

/* The module refuses settings beyond these. A burst_limit or stall_ms of 0 turns that check off. */
#define AW_BURST_LIMIT_MAX 16
#define AW_STALL_MS_MIN 1000

enum aw_switch {
	AW_SWITCH_AUTO, /* leave it as the module was loaded */
	AW_SWITCH_ON,
	AW_SWITCH_OFF
};

struct aw_settings {
	__u32 mode;
	__u32 poll_ms;
	__u32 dropout_polls; /* bad polls in a row that make a dropout */
	__u32 poll_card;     /* aw_switch: read the card's own config space, not only its ports' */
	__u32 burst_gap_ms;  /* a fault this long after the start of a burst starts another */
	__u32 burst_limit;   /* this many bursts ... */
	__u32 burst_window_ms; /* ... within this time fail the card */
	__u32 recovery_ms;     /* time for a driver or a vendor's reset to bring a card back */
	__u32 restrike_ms;     /* a fatal error this soon after the recovery from one fails it */
	__u32 removal_ms;      /* time from an orderly removal to gone */
	__u32 stall_ms;	       /* a CPU stuck for this long is reported */
	__u32 storm_rate;      /* correctable errors in a second that are a storm; 0: none is */
	__u32 storm_hold_ms;   /* time for which a storm stays masked */
	/* These two need AW_HOOK_SHUTDOWN. */
	__u32 reboot_ms;  /* a reboot that a card holds up for this long is forced; 0: never */
	__u32 has_pstore; /* and by a panic, which the next boot can then read */
	__u32 reserved[9];
};

/*
 * Two files in /sys/kernel/accelward serve the watchdog's processes, which cannot open the device.
 *
 * stuck_cpu is empty, or has the CPU that has been stuck for longest, in this format: its number,
 * for how many ms, the AW_FLAG_ bits, the aw_vendor of its driver, its card, and its task's pid.
 * The task's name follows.
 *
 * suspending is 1 from when the pingers get the signal until the host is awake again. They read it
 * only once they have stopped the watchdog, and the suspend waits for that.
 */
#define AW_STUCK_CPU_FORMAT "%u %u %u %u %llu %u "
#define AW_PINGER_NAME "aw-watchdog"
#define AW_SUSPEND_SIGNAL SIGURG

#define AW_IOC_INFO _IOR(0xAC, 0x40, struct aw_info)
#define AW_IOC_CARD _IOWR(0xAC, 0x41, struct aw_card_info)
#define AW_IOC_REQUEST _IOW(0xAC, 0x42, struct aw_request)
#define AW_IOC_SETTINGS _IOW(0xAC, 0x43, struct aw_settings)

#endif
