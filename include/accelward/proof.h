/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arithmetic behind the proof table of docs/containment.md, which the module and the daemon
 * both apply. Times are milliseconds of CLOCK_MONOTONIC. Each structure starts zeroed.
 */
#ifndef ACCELWARD_PROOF_H
#define ACCELWARD_PROOF_H

#include <linux/pci_regs.h>

#include "abi.h"
#include "scan.h"

/* A card that has answered for this long after a recovery is back. */
#define AW_SETTLE_MS 5000
/* A CPU that is stuck in a driver for this long is not just slow. The kernel waits as long. */
#define AW_STUCK_MS 20000
/* A stall that begins within this time of an error follows from it. */
#define AW_STALL_FOLLOWS_MS 30000
/* The platform takes a port's devices away within this time of the error that it resets it for. */
#define AW_PORT_RESET_MS 5000

static inline bool aw_driver_recovers(int vendor)
{
	/* Ascend's driver claims to recover from a fatal error, and leaves a dead chip. */
	return vendor == AW_VENDOR_HYGON;
}

/* Whether a moment, or 0 for never, lies at most so long before another. */
static inline bool aw_is_within(__s64 then_ms, __s64 now_ms, __s64 limit_ms)
{
	return then_ms && then_ms <= now_ms && now_ms - then_ms <= limit_ms;
}

/* When the latest bursts of one kind of fault began. */
struct aw_bursts {
	__u64 count;
	__s64 start_ms[AW_BURST_LIMIT_MAX];
};

static inline __s64 aw_burst_start_ms(const struct aw_bursts *bursts, unsigned int nth_latest)
{
	return bursts->start_ms[(bursts->count - nth_latest) % AW_BURST_LIMIT_MAX];
}

/*
 * Takes a fault, and returns whether it starts the burst that is proof. One bad request can cause
 * any number of faults, so what counts is that they keep coming.
 */
static inline bool aw_bursts_add(struct aw_bursts *bursts, const struct aw_settings *settings,
				 __s64 now_ms)
{
	if (bursts->count && now_ms - aw_burst_start_ms(bursts, 1) < settings->burst_gap_ms)
		return false;
	bursts->start_ms[bursts->count++ % AW_BURST_LIMIT_MAX] = now_ms;
	return settings->burst_limit && bursts->count >= settings->burst_limit &&
	       now_ms - aw_burst_start_ms(bursts, settings->burst_limit) <=
		       settings->burst_window_ms;
}

/* One reporter's last record of uncorrectable errors, and the bits of it that were the error. */
struct aw_aer_memory {
	__u32 status, error;
};

/*
 * Status bits stick until someone clears them, which on a firmware-first host nobody may do. So a
 * record's error is its new bits. With none, it repeats the reporter's last error.
 */
static inline __u32 aw_aer_error(struct aw_aer_memory *memory, __u32 status)
{
	__u32 fresh = status & ~memory->status, repeated = status & memory->error;

	/* The kernel does not read a device that sent it a fatal error. */
	if (!status)
		return 0;
	memory->status = status;
	memory->error = fresh ? fresh : repeated ? repeated : status;
	return memory->error;
}

/* Software causes Unsupported Requests on healthy cards, by probing for what is not there. */
static inline bool aw_aer_is_harmless(__u32 error)
{
	return error == PCI_ERR_UNC_UNSUP;
}

/* A fatal error soon after the card got over one. survived_ms is 0 if it never has. */
static inline bool aw_has_failed_again(__s64 survived_ms, const struct aw_settings *settings,
				       __s64 now_ms)
{
	return aw_is_within(survived_ms, now_ms, settings->restrike_ms);
}

/* Of a CPU that is still stuck inside the driver of a card that last erred at erred_ms, or 0. */
static inline bool aw_stall_is_proof(__s64 erred_ms, __s64 stuck_since_ms, __s64 now_ms)
{
	return now_ms - stuck_since_ms >= AW_STUCK_MS &&
	       aw_is_within(erred_ms, stuck_since_ms, AW_STALL_FOLLOWS_MS);
}

/* One reporter's correctable errors in the current second. */
struct aw_storm_count {
	__s64 since_ms;
	__u64 errors;
};

/* Takes so many errors, and returns whether they make a storm. The count then starts again. */
static inline bool aw_storm_add(struct aw_storm_count *count, __u64 errors, __u32 rate,
				__s64 now_ms)
{
	if (!count->errors || now_ms - count->since_ms >= 1000) {
		count->since_ms = now_ms;
		count->errors = 0;
	}
	count->errors += errors;
	if (count->errors < rate)
		return false;
	count->errors = 0;
	return true;
}

/* Reads a register of a port's PCI Express capability. It gives -1 if that fails. */
typedef __s64 aw_express_reader(void *port, int offset, int size);

static inline bool aw_has_bits(aw_express_reader *read, void *port, int offset, int size,
			       __u32 bits)
{
	__s64 value = read(port, offset, size);

	return value >= 0 && (value & bits) == bits;
}

/*
 * Why nothing below a root port or a downstream port may be read, or AW_CAUSE_NONE. Boards without
 * hot-plug leave the slot's registers unwired.
 */
static inline enum aw_cause aw_link_fault(aw_express_reader *read, void *port, __u16 bridge_control,
					  bool check_slot)
{
	__s64 status = read(port, PCI_EXP_LNKSTA, 2);
	bool active = status & PCI_EXP_LNKSTA_DLLLA;

	if (status < 0 || status == 0xffff || bridge_control == 0xffff)
		return AW_CAUSE_ALL_ONES;
	if ((bridge_control & PCI_BRIDGE_CTL_BUS_RESET) ||
	    (!active && aw_has_bits(read, port, PCI_EXP_LNKCTL, 2, PCI_EXP_LNKCTL_LD)) ||
	    (!active && aw_has_bits(read, port, PCI_EXP_LNKCAP, 4, PCI_EXP_LNKCAP_DLLLARC)))
		return AW_CAUSE_LINK_DOWN;
	if (check_slot && aw_has_bits(read, port, PCI_EXP_SLTCTL, 2, PCI_EXP_SLTCTL_PCC) &&
	    aw_has_bits(read, port, PCI_EXP_SLTCAP, 4, PCI_EXP_SLTCAP_HPC | PCI_EXP_SLTCAP_PCP))
		return AW_CAUSE_SLOT_OFF;
	if (!active && aw_has_bits(read, port, PCI_EXP_SLTCAP, 4, PCI_EXP_SLTCAP_HPC) &&
	    !aw_has_bits(read, port, PCI_EXP_SLTSTA, 2, PCI_EXP_SLTSTA_PDS))
		return AW_CAUSE_SLOT_OFF;
	return AW_CAUSE_NONE;
}

#endif
