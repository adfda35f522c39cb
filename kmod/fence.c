// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fence is Bus Master off and INTx disabled. Memory Space stays on, since the driver may still
 * read the card. The kernel offers no way to veto pci_set_master(), so a fence is held by looking
 * again, and fastest when a driver is likely to be at work.
 */
#include "accelward.h"

#define HOLD_WATCHFUL_MS 1
#define HOLD_MS 10
#define WATCHFUL_MS 2000
/* As for polls: reading a card that does not answer may be slow. */
#define REST_FACTOR 4

enum outcome {
	OUT_OF_REACH,
	WAS_OFF,
	TURNED_OFF
};

/*
 * Nothing locks Command against its driver. With Bus Master off, the driver may be about to turn
 * Memory Space on, so that byte is not written back.
 */
static enum outcome write_fence(struct aw_card *card)
{
	struct pci_dev *pdev = card->pdev;
	u16 before, wanted, after;

	if (!aw_read_command(pdev, &before))
		return OUT_OF_REACH;
	wanted = (before & ~PCI_COMMAND_MASTER) | PCI_COMMAND_INTX_DISABLE;
	if (wanted == before)
		return WAS_OFF;
	card->took_intx |= !(before & PCI_COMMAND_INTX_DISABLE);
	if (!(before & PCI_COMMAND_MASTER)) {
		pci_write_config_byte(pdev, PCI_COMMAND + 1, wanted >> 8);
		return WAS_OFF;
	}
	pci_write_config_word(pdev, PCI_COMMAND, wanted);
	return aw_read_command(pdev, &after) && !(after & PCI_COMMAND_MASTER) ? TURNED_OFF
									      : OUT_OF_REACH;
}

static enum outcome apply(struct aw_card *card)
{
	enum outcome outcome;

	if (aw_check(card, true))
		return OUT_OF_REACH;
	preempt_disable();
	outcome = write_fence(card);
	preempt_enable();
	return outcome;
}

/*
 * Gives back only what the driver has asked the kernel for. Bus Master that is off against the
 * driver's wish is also the mark of a fence that an earlier load of the module left behind.
 */
static void lift(struct aw_card *card)
{
	struct pci_dev *pdev = card->pdev;
	u16 before, wanted;

	if (!aw_read_command(pdev, &before))
		return;
	wanted = before | (pdev->is_busmaster ? PCI_COMMAND_MASTER : 0);
	if ((card->took_intx || wanted != before) && !pdev->msi_enabled && !pdev->msix_enabled)
		wanted &= ~PCI_COMMAND_INTX_DISABLE;
	if (wanted != before)
		pci_write_config_word(pdev, PCI_COMMAND, wanted);
	card->fence_applied = false;
	card->took_intx = false;
}

static void report(struct aw_card *card, enum aw_fence_result result, u32 flags)
{
	struct aw_record record = { .type = AW_RECORD_FENCE, .status = result, .flags = flags };

	raw_spin_lock_irq(&aw_lock);
	aw_card_record(card, &record);
	raw_spin_unlock_irq(&aw_lock);
}

void aw_fence_expect_driver(struct aw_card *card)
{
	card->watchful_until_ns = aw_now_ns() + aw_ms_to_ns(WATCHFUL_MS);
	card->next_hold_ns = 0;
}

void aw_fence(struct aw_card *card, u32 flags)
{
	bool wanted;

	raw_spin_lock_irq(&aw_lock);
	card->fence_due = false;
	card->fenced |= aw_may_fence(card, flags);
	wanted = card->fenced && !card->assigned;
	raw_spin_unlock_irq(&aw_lock);
	if (!wanted) {
		report(card, AW_FENCE_OBSERVED, flags);
		return;
	}
	card->fence_applied = apply(card) != OUT_OF_REACH;
	aw_fence_expect_driver(card);
	report(card, card->fence_applied ? AW_FENCE_DONE : AW_FENCE_UNREACHABLE, flags);
}

static u64 hold_period_ns(const struct aw_card *card, bool reached)
{
	if (card->pdev && (READ_ONCE(card->recovery.under_way) || card->changing_driver ||
			   card->pdev->block_cfg_access || aw_now_ns() < card->watchful_until_ns))
		return aw_ms_to_ns(HOLD_WATCHFUL_MS);
	return aw_ms_to_ns(reached ? HOLD_MS : READ_ONCE(aw_settings.poll_ms));
}

static void hold(struct aw_card *card)
{
	u64 start = aw_now_ns(), rest;
	enum outcome outcome = apply(card);

	rest = hold_period_ns(card, outcome != OUT_OF_REACH);
	if (outcome == OUT_OF_REACH)
		rest = max(rest, (aw_now_ns() - start) * REST_FACTOR);
	else if (!card->fence_applied)
		report(card, AW_FENCE_DONE, 0);
	else if (outcome == TURNED_OFF)
		report(card, AW_FENCE_REAPPLIED, 0);
	card->fence_applied |= outcome != OUT_OF_REACH;
	card->next_hold_ns = aw_now_ns() + rest;
}

/* Brings the card in line with what is wanted of it, and sets the time to do so again. */
void aw_fence_hold(struct aw_card *card)
{
	bool due, fenced;

	raw_spin_lock_irq(&aw_lock);
	due = card->fence_due;
	fenced = card->fenced;
	if (card->lift_due == AW_OP_RELEASE) {
		card->fence_applied = false;
		card->took_intx = false;
	}
	card->lift_due = 0;
	raw_spin_unlock_irq(&aw_lock);
	if (due) {
		aw_fence(card, 0);
		return;
	}
	card->next_hold_ns = U64_MAX;
	if (card->assigned)
		return;
	if (fenced) {
		hold(card);
	} else if (card->fence_applied || card->took_intx) {
		/* It was cleared while out of reach, or is about to be reset. */
		if (!aw_check(card, true))
			lift(card);
		card->next_hold_ns = card->next_poll_ns;
	}
}

/* Returns what still speaks against the card. */
static enum aw_cause reconsider(struct aw_card *card, int finding)
{
	if (aw_is_dead(finding)) {
		if (!aw_is_excused(card) && card->cause != AW_CAUSE_NOT_RECOVERED)
			aw_latch(card, AW_STATE_LOST, finding);
		return finding;
	}
	if (finding == AW_ABSENT)
		return card->cause;
	if (pci_channel_offline(card->pdev))
		return AW_CAUSE_FATAL;
	/* A verdict that came during the check stands. */
	if (finding != AW_IN_RESET && !card->fence_due)
		aw_acquit(card);
	return card->cause;
}

void aw_clear(struct aw_card *card, u32 flags)
{
	struct aw_record record = { .type = AW_RECORD_CLEAR, .flags = flags };
	bool may_write;
	int finding;

	if (READ_ONCE(card->fence_due))
		aw_fence(card, 0);
	raw_spin_lock_irq(&aw_lock);
	card->fenced = false;
	may_write = aw_may_fence(card, card->fence_applied ? AW_FLAG_OPERATOR : flags);
	raw_spin_unlock_irq(&aw_lock);

	finding = aw_check(card, true);
	if (!finding && may_write)
		lift(card);
	aw_storms_end(card);
	card->bad_polls = 0;
	card->next_hold_ns = 0;

	raw_spin_lock_irq(&aw_lock);
	record.cause = reconsider(card, finding);
	card->published = AW_STATE_OK;
	aw_card_record(card, &record);
	raw_spin_unlock_irq(&aw_lock);
}
