// SPDX-License-Identifier: GPL-2.0-only
/*
 * PCIe errors, native and firmware-first, from the ras:aer_event tracepoint. The probe runs before
 * the kernel's recovery, and may not sleep.
 */
#include "accelward.h"
#include "compat/aer_event.h"

static bool hooked;

/* The port at the other end of the card's link speaks for it, unless other cards are there too. */
static bool is_own_error(const struct aw_card *card, u64 reporter)
{
	const struct aw_card *other;
	unsigned int i;

	if (reporter != card->device && reporter != card->path[0])
		return false;
	aw_for_each_card(other, i)
		if (other != card && aw_card_is_at_or_below(other, reporter))
			return false;
	return true;
}

/* Software causes Unsupported Requests on healthy cards, by probing for what is not there. */
static void judge(struct aw_card *card, const struct aw_record *error)
{
	card->aer[error->severity]++;
	if (error->severity == AW_AER_FATAL)
		aw_judge_fatal(card);
	else if (error->severity == AW_AER_NONFATAL && error->status != PCI_ERR_UNC_UNSUP &&
		 is_own_error(card, error->device))
		aw_judge_burst(card, &card->nonfatal_bursts, AW_CAUSE_NONFATAL_BURSTS);
}

void aw_aer_take(struct aw_record *error)
{
	bool recorded = false;
	struct aw_card *card;
	unsigned long flags;
	unsigned int i;

	raw_spin_lock_irqsave(&aw_lock, flags);
	aw_for_each_card(card, i) {
		if (!aw_card_is_at_or_below(card, error->device))
			continue;
		if (!recorded)
			aw_ring_put(error);
		recorded = true;
		judge(card, error);
	}
	if (recorded && error->severity == AW_AER_CORRECTABLE && !(error->flags & AW_FLAG_POLLED))
		aw_storm_count(error->device);
	raw_spin_unlock_irqrestore(&aw_lock, flags);
}

static void on_error(void *unused, const char *name, const u32 status,
		     const u8 severity AW_AER_MORE_PARAMETERS)
{
	struct aw_record record = { .type = AW_RECORD_AER, .status = status, .severity = severity };
	struct aw_scan scan = aw_scan_start(name, strlen(name));
	const void *header = AW_AER_TLP;
	bool has_segment;

	if (severity > AW_AER_CORRECTABLE || !aw_scan_device(&scan, &record.device, &has_segment))
		return;
	if (header)
		memcpy(record.tlp, header, sizeof(record.tlp));
	aw_aer_take(&record);
}

bool aw_aer_is_hooked(void)
{
	return hooked;
}

/* The other hooks are worth having on a kernel without this one. */
int aw_aer_init(void)
{
	check_trace_callback_type_aer_event(on_error);
	hooked = IS_ENABLED(CONFIG_PCIEAER) && aw_aer_event() &&
		 !tracepoint_probe_register(aw_aer_event(), on_error, NULL);
	if (!hooked)
		pr_notice("this kernel does not trace PCIe errors\n");
	return 0;
}

void aw_aer_exit(void)
{
	if (!hooked)
		return;
	tracepoint_probe_unregister(aw_aer_event(), on_error, NULL);
	tracepoint_synchronize_unregister();
}
