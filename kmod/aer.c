// SPDX-License-Identifier: GPL-2.0-only
/*
 * PCIe errors, native and firmware-first, from the ras:aer_event tracepoint. The probe runs before
 * the kernel's recovery, and may not sleep.
 *
 * Firmware calls every error that the host survives recoverable, which the kernel traces as
 * non-fatal. So such a record waits until the thread has read the reporter's Severity register.
 */
#include <linux/kfifo.h>

#include "accelward.h"
#include "compat/aer_event.h"

struct error {
	struct aw_record record; /* names the card for a virtual function */
	u64 reporter;
	u32 bits;	  /* those of the status that are this error */
	bool after_fatal; /* the bits of an earlier fatal error may be among them */
};

static bool hooked;
/* Under aw_lock. */
static DEFINE_KFIFO(waiting, struct error, 128);

/* The port at the other end of the card's link speaks for it, unless other cards are there too. */
bool aw_aer_is_own(const struct aw_card *card, u64 reporter)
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

static bool concerns_a_card(u64 device)
{
	const struct aw_card *card;
	unsigned int i;

	aw_for_each_card(card, i)
		if (aw_card_is_at_or_below(card, device))
			return true;
	return false;
}

static void judge_for(struct aw_card *card, const struct error *error, bool resets_link)
{
	const struct aw_record *record = &error->record;
	s64 time_ms = aw_ns_to_ms(record->time_ns);
	bool fatal = record->severity == AW_AER_FATAL, blamed;

	card->aer[record->severity]++;
	if (record->severity == AW_AER_CORRECTABLE)
		return;
	blamed = (fatal || !aw_aer_is_harmless(error->bits)) && aw_aer_is_own(card, record->device);
	if (blamed && !card->assigned)
		card->erred_ms = time_ms;
	if (resets_link)
		aw_doubt_link_reset(card);
	else if (fatal && record->device != card->device)
		aw_doubt_raise(card);
	if (fatal)
		aw_judge_fatal(card, AW_CAUSE_FATAL);
	else if (blamed)
		aw_judge_burst(card, &card->nonfatal_bursts, AW_CAUSE_NONFATAL_BURSTS, time_ms);
}

static void weigh(struct error *error)
{
	struct aw_reporter *reporter = aw_reporter_of(error->reporter);

	if (error->after_fatal && (error->bits & ~reporter->severity)) {
		error->bits &= ~reporter->severity;
		reporter->memory.error &= ~reporter->severity;
	}
	if (error->bits & reporter->severity)
		error->record.severity = AW_AER_FATAL;
}

static void judge(struct error *error)
{
	bool resets_link = error->record.severity == AW_AER_FATAL;
	struct aw_card *card;
	unsigned int i;

	if (error->record.severity == AW_AER_NONFATAL)
		weigh(error);
	aw_ring_put(&error->record);
	aw_for_each_card(card, i)
		if (aw_card_is_at_or_below(card, error->record.device))
			judge_for(card, error, resets_link);
}

/* In a flood the oldest is judged by the register as it was last seen, so none is lost. */
static void hand_to_thread(const struct error *error)
{
	struct error oldest;

	if (kfifo_is_full(&waiting) && kfifo_out(&waiting, &oldest, 1))
		judge(&oldest);
	kfifo_in(&waiting, error, 1);
	aw_watch_kick();
}

static void find_bits(struct error *error)
{
	struct aw_reporter *reporter = aw_reporter_of(error->reporter);
	const struct aw_record *record = &error->record;

	error->bits = aw_aer_error(&reporter->memory, record->status);
	error->after_fatal = reporter->fatal_unread;
	reporter->fatal_unread = record->severity == AW_AER_FATAL && !record->status;
}

static void take(struct error *error)
{
	struct aw_record *record = &error->record;
	struct aw_card *card = aw_function_owner(record->device) ?: aw_card_find(record->device);
	bool polled = record->flags & AW_FLAG_POLLED;

	if (card)
		record->device = card->device;
	if (!concerns_a_card(record->device))
		return;
	if (card && record->status && !polled)
		aw_doubt_heard(card);
	if (record->severity != AW_AER_CORRECTABLE)
		find_bits(error);
	if (record->severity == AW_AER_NONFATAL)
		hand_to_thread(error);
	else
		judge(error);
	if (record->severity == AW_AER_CORRECTABLE && !polled)
		aw_storms_count(record->device);
}

void aw_aer_take(const struct aw_record *record)
{
	struct error error = { .record = *record, .reporter = record->device };
	unsigned long flags;

	raw_spin_lock_irqsave(&aw_lock, flags);
	error.record.time_ns = aw_now_ns();
	take(&error);
	raw_spin_unlock_irqrestore(&aw_lock, flags);
}

/* One read serves all the records that a reporter had sent by then. */
static bool judge_oldest(void)
{
	struct aw_reporter *reporter;
	struct error error;

	raw_spin_lock_irq(&aw_lock);
	if (!kfifo_out(&waiting, &error, 1)) {
		raw_spin_unlock_irq(&aw_lock);
		return false;
	}
	reporter = aw_reporter_of(error.reporter);
	if (reporter->refreshed_ns <= error.record.time_ns) {
		reporter->refreshed_ns = aw_now_ns();
		raw_spin_unlock_irq(&aw_lock);
		/* The log has firmware's copy of the register, for a reporter that is out of reach.
		 */
		aw_log_read();
		aw_reporter_refresh(error.reporter, aw_card_find(error.record.device));
		raw_spin_lock_irq(&aw_lock);
	}
	judge(&error);
	raw_spin_unlock_irq(&aw_lock);
	return true;
}

/* Returns whether any record was waiting. */
bool aw_aer_run(void)
{
	unsigned int done = 0;

	while (done < kfifo_size(&waiting) && judge_oldest())
		done++;
	return done;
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
