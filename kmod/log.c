// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the kernel log, the only witness of IOMMU faults, of most DPC events, and of the resets
 * of a DCU and of a Kunpeng's port. Only the kernel's own records count, and only from their start:
 * user space can write to the log, and can choose the names that other lines quote.
 */
#include "accelward.h"

#define RECORDS_PER_READ 1024
#define FIRST_USER_PRIORITY 8

/* Under aw_hardware. */
static struct aw_log_cursor cursor;
static char buffer[2048];
static s64 port_error_ms;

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

/* Kunpeng's driver for errors of the PCIe controller resets a root port after this line. */
static bool is_port_error(struct aw_scan text)
{
	struct aw_scan device;

	return aw_scan_text(&text, "hisi-pcie-error-handler ") && aw_scan_word(&text, &device) &&
	       aw_scan_text(&text, " Error severity = recoverable");
}

/* Whether the platform is likely to be taking a port's devices away to reset it. */
bool aw_log_has_port_reset(void)
{
	return aw_is_within(port_error_ms, aw_now_ms(), AW_PORT_RESET_MS);
}

static void on_dpc_event(u64 port)
{
	struct aw_card *card;
	unsigned int i;

	raw_spin_lock_irq(&aw_lock);
	aw_for_each_card(card, i) {
		if (!aw_card_is_at_or_below(card, port))
			continue;
		if (aw_aer_is_own(card, port) && !card->assigned)
			card->erred_ms = aw_now_ms();
		aw_doubt_link_reset(card);
		aw_judge_fatal(card, AW_CAUSE_FATAL);
	}
	raw_spin_unlock_irq(&aw_lock);
}

/* The driver resets linked DCUs together, names only the one that asked, and shows no links. */
static void on_dcu_reset(struct aw_card *card)
{
	struct aw_card *peer;
	unsigned int i;

	aw_doubt_reset(card);
	aw_recovery_begin(card, AW_SILENCE_RESET);
	aw_for_each_card(peer, i)
		if (peer != card && peer->identity.vendor == AW_VENDOR_HYGON)
			peer->expected.peer_ns = aw_recovery_deadline_ns();
}

/* "HCU reset begin!" or "HCU reset(2) succeeded!", after the driver's name. */
static void on_dcu_line(struct aw_card *card, struct aw_scan text)
{
	u64 number;

	if (!aw_scan_text(&text, "hycu: ") && !aw_scan_text(&text, "hydcu: "))
		aw_scan_text(&text, "amdgpu: ");
	if (!aw_scan_text(&text, "HCU reset") && !aw_scan_text(&text, "DCU reset") &&
	    !aw_scan_text(&text, "GPU reset"))
		return;
	if (aw_scan_text(&text, " begin"))
		on_dcu_reset(card);
	else if (aw_scan_text(&text, "(") && aw_scan_digits(&text, 10, 1, 10, &number) &&
		 aw_scan_text(&text, ") succeeded"))
		aw_doubt_heard(card);
}

static void on_aer_line(u64 device, struct aw_scan text)
{
	struct aw_reporter *reporter;
	struct aw_card *card;
	unsigned int i;
	u64 severity;

	aw_scan_text(&text, "AER: ");
	if (aw_scan_text(&text, "aer_uncor_severity: ") && aw_scan_hex(&text, &severity)) {
		reporter = aw_reporter_find(device);
		if (reporter && severity != U32_MAX)
			reporter->severity = severity;
	} else if (aw_scan_text(&text, "device recovery failed") ||
		   aw_scan_text(&text, "Device recovery failed")) {
		aw_for_each_card(card, i)
			if (aw_card_is_at_or_below(card, device) && card->doubt.unheard)
				card->doubt.given_up = true;
	}
}

static void on_device_line(struct aw_scan text)
{
	struct aw_card *card;
	u64 device;

	if (!aw_scan_device_prefix(&text, &device))
		return;
	raw_spin_lock_irq(&aw_lock);
	card = aw_card_find(device);
	if (card && card->identity.vendor == AW_VENDOR_HYGON)
		on_dcu_line(card, text);
	on_aer_line(device, text);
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
		if (is_port_error(text))
			port_error_ms = aw_now_ms();
		on_device_line(text);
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
