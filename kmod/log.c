// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the kernel log, the only witness of IOMMU faults, of most DPC events and of a DCU's
 * reset. Only the kernel's own records count, and only from their start: user space can write to
 * the log, and can choose the names that other lines quote.
 */
#include "accelward.h"

#define RECORDS_PER_READ 1024
#define FIRST_USER_PRIORITY 8

/* Under aw_hardware. */
static struct aw_log_cursor cursor;
static char buffer[2048];

static bool next_record(struct aw_scan *ret)
{
	size_t length = 0;

	if (!kmsg_dump_get_line(&cursor, true, buffer, sizeof(buffer), &length))
		return false;
	*ret = aw_scan_start(buffer, min(length, sizeof(buffer)));
	return true;
}

/* "[   12.345678]" or "[  T123]", each of which the kernel may be set to leave out. */
static bool skip_stamp(struct aw_scan *scan)
{
	struct aw_scan rest = *scan;

	if (!aw_scan_text(&rest, "["))
		return false;
	while (!aw_scan_done(&rest) && (aw_digit(*rest.at) < 10 || strchr(" .TC", *rest.at)))
		rest.at++;
	if (!aw_scan_text(&rest, "]"))
		return false;
	*scan = rest;
	return true;
}

/* Narrows a record to the text of its first line. */
static bool kernel_text(struct aw_scan *scan)
{
	u64 priority;

	if (!aw_scan_text(scan, "<") || !aw_scan_digits(scan, 10, 1, 4, &priority) ||
	    priority >= FIRST_USER_PRIORITY || !aw_scan_text(scan, ">"))
		return false;
	while (skip_stamp(scan))
		;
	aw_scan_text(scan, " ");
	scan->end = memchr(scan->at, '\n', scan->end - scan->at) ?: scan->end;
	return true;
}

/* "pcieport PORT: DPC: containment event", or "dpc PORT:pcie010: DPC containment event". */
static bool is_dpc_event(struct aw_scan text, u64 *ret_port)
{
	struct aw_scan service;
	bool has_segment;

	if (!(aw_scan_text(&text, "pcieport ") || aw_scan_text(&text, "dpc ")) ||
	    !aw_scan_device(&text, ret_port, &has_segment) || !aw_scan_word(&text, &service))
		return false;
	return aw_scan_text(&text, " DPC: containment event") ||
	       aw_scan_text(&text, " DPC containment event");
}

static bool is_dcu_reset(struct aw_scan text, u64 *ret_device)
{
	if (!aw_scan_device_prefix(&text, ret_device))
		return false;
	if (!aw_scan_text(&text, "hycu: ") && !aw_scan_text(&text, "hydcu: "))
		aw_scan_text(&text, "amdgpu: ");
	return aw_scan_text(&text, "HCU reset begin") || aw_scan_text(&text, "GPU reset begin");
}

static void on_dpc_event(u64 port)
{
	struct aw_card *card;
	unsigned int i;

	raw_spin_lock_irq(&aw_lock);
	aw_for_each_card(card, i)
		if (aw_card_is_at_or_below(card, port))
			aw_judge_fatal(card);
	raw_spin_unlock_irq(&aw_lock);
}

/* Whether resets come too often is for the daemon to say: a job can cause one. */
static void on_dcu_reset(u64 device)
{
	struct aw_card *card = aw_card_find(device);

	if (!card || card->identity.vendor != AW_VENDOR_HYGON)
		return;
	raw_spin_lock_irq(&aw_lock);
	aw_recovery_begin(card, AW_EXCUSE_RESET);
	raw_spin_unlock_irq(&aw_lock);
}

static void on_overrun(u64 lines)
{
	struct aw_record record = {
		.type = AW_RECORD_LOG_LOST,
		.device = AW_NO_DEVICE,
		.count = min_t(u64, lines, INT_MAX),
	};

	raw_spin_lock_irq(&aw_lock);
	aw_ring_put(&record);
	raw_spin_unlock_irq(&aw_lock);
}

/* Returns whether it has caught up. */
bool aw_log_read(void)
{
	struct aw_scan text;
	unsigned int i;
	u64 device;

	for (i = 0; i < RECORDS_PER_READ; i++) {
		u64 expected = cursor.cur_seq + 1;

		if (!next_record(&text))
			return true;
		if (cursor.cur_seq > expected)
			on_overrun(cursor.cur_seq - expected);
		if (!kernel_text(&text))
			continue;
		if (is_dpc_event(text, &device))
			on_dpc_event(device);
		else if (is_dcu_reset(text, &device))
			on_dcu_reset(device);
		else
			aw_iommu_line(text);
	}
	return false;
}

/* What was logged before the module came is history. */
void aw_log_init(void)
{
	struct aw_scan text;
	u64 end;

	aw_log_rewind(&cursor);
	end = cursor.next_seq;
	while (cursor.cur_seq < end && next_record(&text))
		cond_resched();
}
