/* SPDX-License-Identifier: GPL-2.0-only */
/* What, beside the recorder, saw the end of the last boot. Any of it can block. */
#pragma once
#include "recorder/record.h"

struct inquiry {
	struct record
		end; /* a record that a later run adds, with the boot, run and time of the end */
	struct run_record about;
	bool stopped;
	bdf_t card_down;	    /* at the last sample, or BDF_NONE */
	bool has_pstore, shut_down; /* as the witnesses so far have said */
	int64_t reboot_deadline_ms;
	record_sink *sink;
	void *data;
};

/* Each passes on at least one finding, and the events that it knows of. */
void witness_pstore(const struct inquiry *inquiry);
void witness_kdump(const struct inquiry *inquiry);
void witness_bert(const struct inquiry *inquiry);
void witness_journal(const struct inquiry *inquiry);
void witness_watchdog(const struct inquiry *inquiry);
void witness_bmc(const struct inquiry *inquiry);
/* After pstore and the journal. It is silent if it has nothing to say. */
void witness_own(const struct inquiry *inquiry);

/* The text is a sentence with no full stop. */
void witness_say(const struct inquiry *inquiry, enum witness witness, enum witness_finding finding,
		 const char *format, ...) PRINTF(4, 5);

/* Waits a few seconds at most, early in a boot, for a driver that udev is still loading. */
void witness_await(const struct inquiry *inquiry, bool (*has_come)(void));

/* One entry of the BMC's event log. FINDING_NOTHING for those that tell nothing of a crash. */
#define SEL_ENTRY_SIZE 16
enum witness_finding sel_entry_finding(const uint8_t entry[SEL_ENTRY_SIZE],
				       const char **ret_meaning);
/* Whether an entry of this long after the last record can be what ended the boot. */
bool sel_finding_is_in_time(enum witness_finding finding, int64_t after_end_ms);
