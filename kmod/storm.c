// SPDX-License-Identifier: GPL-2.0-only
/*
 * A storm of correctable errors costs an interrupt and several log lines each, so its reporter is
 * masked for a while. A masked error still sets its status bit, where a poll counts it.
 *
 * The mask survives a reset and a rescan, and a driver may save it and write it back at any later
 * time. So it is kept by address until it has been taken back, and is never on while a driver
 * binds.
 */
#include "accelward.h"

#define REPORTERS_MAX (2 * AW_CARDS_MAX)
#define RETRY_NS NSEC_PER_SEC

struct storm {
	/* Under aw_lock. */
	u64 device;
	struct aw_storm_count count;
	bool due, busy;

	/* Under aw_hardware. */
	bool active;
	bool waits; /* its card has been in doubt, and is not touched until it has answered */
	enum aw_storm_result result;
	u64 began_ns, next_ns;
	u32 taken; /* the mask bits that are ours to clear */
};

/* A reporter that answers, and the offset of its AER capability. */
struct registers {
	struct pci_dev *pdev;
	int aer;
	u32 mask;
};

static struct storm storms[REPORTERS_MAX];
static unsigned int storm_count;

static struct storm *storm_of(u64 device, s64 now_ms)
{
	struct storm *storm, *idle = NULL;

	for (storm = storms; storm < storms + storm_count; storm++) {
		if (storm->device == device)
			return storm;
		if (!storm->due && !storm->busy && now_ms - storm->count.since_ms >= MSEC_PER_SEC)
			idle = storm;
	}
	if (!idle && storm_count < REPORTERS_MAX)
		idle = &storms[storm_count++];
	if (idle) {
		idle->device = device;
		idle->waits = false;
	}
	return idle;
}

void aw_storms_count(u64 reporter)
{
	s64 now_ms = aw_now_ms();
	struct storm *storm = aw_settings.storm_rate ? storm_of(reporter, now_ms) : NULL;

	if (!storm || !aw_storm_add(&storm->count, 1, aw_settings.storm_rate, now_ms))
		return;
	storm->due = true;
	aw_watch_kick();
}

static bool may_touch(struct storm *storm)
{
	const struct aw_card *card = aw_card_find(storm->device);

	raw_spin_lock_irq(&aw_lock);
	if (!card || aw_polls_cards() || aw_has_answered(card))
		storm->waits = false;
	else if (aw_is_in_doubt(card))
		storm->waits = true;
	raw_spin_unlock_irq(&aw_lock);
	return !storm->waits;
}

/* On success, the caller puts ret->pdev. */
static bool reach(struct storm *storm, struct registers *ret)
{
	if (!may_touch(storm))
		return false;
	ret->pdev = aw_device_get(storm->device);
	ret->aer = aw_reach_device(ret->pdev, true)
			   ? 0
			   : pci_find_ext_capability(ret->pdev, PCI_EXT_CAP_ID_ERR);
	if (ret->aer &&
	    !pci_read_config_dword(ret->pdev, ret->aer + PCI_ERR_COR_MASK, &ret->mask) &&
	    ret->mask != U32_MAX)
		return true;
	pci_dev_put(ret->pdev);
	return false;
}

/* An error that is not masked is left to the kernel's handler. */
static void collect(const struct storm *storm, const struct registers *registers)
{
	struct aw_record error = {
		.type = AW_RECORD_AER,
		.flags = AW_FLAG_POLLED,
		.device = storm->device,
		.severity = AW_AER_CORRECTABLE,
	};
	int offset = registers->aer + PCI_ERR_COR_STATUS;
	u32 status;

	if (pci_read_config_dword(registers->pdev, offset, &status) || status == U32_MAX)
		return;
	error.status = status & registers->mask & storm->taken;
	if (!error.status)
		return;
	pci_write_config_dword(registers->pdev, offset, error.status);
	aw_aer_take(&error);
}

/* Where a read of a dead card is feared, only ports are polled. */
static bool is_polled(const struct storm *storm)
{
	return aw_polls_cards() || !aw_card_find(storm->device);
}

static void report(const struct storm *storm, enum aw_record_type type)
{
	struct aw_record record = {
		.type = type,
		.flags = is_polled(storm) ? AW_FLAG_POLLED : 0,
		.device = storm->device,
		.status = storm->result,
	};

	raw_spin_lock_irq(&aw_lock);
	record.duration_ms = aw_settings.storm_hold_ms;
	aw_ring_put(&record);
	raw_spin_unlock_irq(&aw_lock);
}

static bool mask(struct storm *storm)
{
	struct registers registers;

	if (!reach(storm, &registers))
		return false;
	if (!storm->taken)
		pr_notice("masked a correctable storm on %s\n", pci_name(registers.pdev));
	storm->taken |= AW_CORRECTABLE_BITS & ~registers.mask;
	pci_write_config_dword(registers.pdev, registers.aer + PCI_ERR_COR_MASK,
			       registers.mask | AW_CORRECTABLE_BITS);
	pci_dev_put(registers.pdev);
	return true;
}

/* Counts what the mask has hidden, and takes the mask back if the storm's time is over. */
static void visit(struct storm *storm)
{
	struct registers registers;

	if (!reach(storm, &registers)) {
		storm->next_ns = aw_now_ns() + RETRY_NS;
		return;
	}
	collect(storm, &registers);
	if (!storm->active) {
		pci_write_config_dword(registers.pdev, registers.aer + PCI_ERR_COR_MASK,
				       registers.mask & ~storm->taken);
		storm->taken = 0;
		pr_notice("took the storm mask off %s\n", pci_name(registers.pdev));
		report(storm, AW_RECORD_STORM_END);
	}
	pci_dev_put(registers.pdev);
	storm->next_ns = aw_next_turn_ns(READ_ONCE(aw_settings.poll_ms));
}

static void end(struct storm *storm)
{
	storm->active = false;
	if (storm->taken)
		visit(storm);
}

/* What may be done about a reporter, under aw_lock. False while its cards are in no state for it.
 */
static bool decide(u64 device, enum aw_storm_result *ret)
{
	const struct aw_card *card;
	bool found = false;
	unsigned int i;

	*ret = AW_STORM_MASKED;
	aw_for_each_card(card, i) {
		if (!aw_card_is_at_or_below(card, device))
			continue;
		if (card->changing_driver)
			return false;
		found = true;
		if (!aw_may_fence(card, 0))
			*ret = AW_STORM_OBSERVED;
		else if (!card->aer_native && *ret == AW_STORM_MASKED)
			*ret = AW_STORM_FIRMWARE;
	}
	return found && aw_settings.storm_rate;
}

static void begin(struct storm *storm, enum aw_storm_result result)
{
	/* An active one is due again if its driver has written an older mask back. */
	if ((result == AW_STORM_MASKED && !mask(storm)) || storm->active)
		return;
	storm->active = true;
	storm->result = result;
	storm->began_ns = aw_now_ns();
	report(storm, AW_RECORD_STORM);
}

static bool wants_visits(const struct storm *storm)
{
	return storm->taken && (!storm->active || is_polled(storm));
}

/* The thread comes round often enough for the end of a hold to need no time of its own. */
static void step(struct storm *storm)
{
	enum aw_storm_result result = AW_STORM_OBSERVED;
	bool due, busy, allowed;
	u64 hold_ns;

	raw_spin_lock_irq(&aw_lock);
	due = storm->due;
	busy = due || storm->active || storm->taken;
	storm->due = false;
	storm->busy = busy;
	allowed = busy && decide(storm->device, &result);
	hold_ns = aw_ms_to_ns(aw_settings.storm_hold_ms);
	raw_spin_unlock_irq(&aw_lock);

	if (storm->active &&
	    (!allowed || result != storm->result || aw_now_ns() - storm->began_ns >= hold_ns))
		end(storm);
	else if (wants_visits(storm) && (storm->waits || aw_now_ns() >= storm->next_ns))
		visit(storm);
	/* A mask that is still to be taken back must not pass for one that is wanted. */
	if (due && allowed && (result == AW_STORM_MASKED || !storm->taken))
		begin(storm, result);
}

u64 aw_storms_run(void)
{
	struct storm *storm;
	u64 next = U64_MAX;

	for (storm = storms; storm < storms + READ_ONCE(storm_count); storm++) {
		step(storm);
		if (wants_visits(storm))
			next = min(next, storm->next_ns);
	}
	return next;
}

/* A clear ends the doubt about a card without anyone having reached it. */
void aw_storms_wait_for(const struct aw_card *card)
{
	struct storm *storm;

	for (storm = storms; storm < storms + READ_ONCE(storm_count); storm++)
		storm->waits |= storm->taken && storm->device == card->device;
}

/* Of the card and of the ports above it. */
void aw_storms_end(const struct aw_card *card)
{
	struct storm *storm;

	for (storm = storms; storm < storms + READ_ONCE(storm_count); storm++)
		if ((storm->active || storm->taken) && aw_card_is_at_or_below(card, storm->device))
			end(storm);
}

void aw_storms_exit(void)
{
	struct storm *storm;

	for (storm = storms; storm < storms + storm_count; storm++) {
		u64 device = storm->device;

		end(storm);
		if (storm->taken)
			pr_warn("%04llx:%02llx:%02llx.%llx does not answer, and keeps its storm "
				"mask\n",
				device >> 16, device >> 8 & 0xff, device >> 3 & 0x1f, device & 7);
	}
}
