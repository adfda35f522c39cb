/* SPDX-License-Identifier: GPL-2.0-only */
/* What feeds the core: the bus, the module, the kernel's log and the vendors' probes. */
#pragma once

#include "accelwardd/holders/holders.h"
#include "accelwardd/input/module.h"

extern const struct part inventory_part, module_part, kernel_log_part, lost_events_part,
	probes_part, probe_status_part, coverage_part, bmc_part;

/* Looks at one function again. known is its identity where the module has one, or NULL. */
struct card *inventory_refresh(bdf_t device, const struct card_place *known);

/* module_link.c: the core's operations, for a card that the module watches. */
struct fence_result module_link_fence(const struct card *card, const struct fence_order *order);
void module_link_unfence(const struct card *card, bool restore_dma);
const char *module_link_clear(const struct card *card, bool force);
struct coverage module_coverage(void);

/* Takes in all that the kernel has logged so far. */
void kernel_log_drain(void);
int kernel_log_error(void);

enum loss {
	LOSS_KERNEL,	 /* the kernel rate-limited events, or a queue of its own overflowed */
	LOSS_LOG,	 /* the kernel log overran the daemon */
	LOSS_MODULE_LOG, /* the kernel log overran the module */
	LOSS_RING,	 /* the module's ring overran the daemon */
	LOSS_COUNT,
};

/* Has the loss told, and every card checked, in a moment. past: before the daemon started. */
void events_lost(enum loss loss, uint64_t count, bool past);

/* samples.c: how often a serial number has been read at the card's address. The last one stands
 * until the next, even if its card has left. */
unsigned int samples_serial_reads(const struct card *card);

/* probes.c */
void probes_hurry(enum aw_vendor vendor);
void probes_ask_card(struct card *card);
/* Whether each has had its first run, so that the chips' numbers and the holders are known. */
bool probes_have_run(void);
/* Whether the probes that were stopped for this card, or with NULL for maintenance, have ended. */
bool probes_are_closed(const struct card *card);
/* Whether none that asks this card alone is at work. */
bool probes_have_left(bdf_t device);
bool probes_are_stuck(const struct card *card);
