/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of signatures. docs/diagnose.md says how to add a row. */
#pragma once
#include "parse/signature.h"

#define ROWS(array) .rows = (array), .count = ARRAY_SIZE(array)

extern const struct signature_table aer_signatures, port_signatures, firmware_signatures,
	dcu_signatures, ascend_signatures, host_signatures, cann_signatures, hip_signatures,
	tool_signatures, bmc_signatures;

/* Names the vendor if the PCI ids are an accelerator's. */
void aer_take_ids(struct event *event, uint64_t vendor_id, uint64_t device_id);
/* Sets the severity, and the meaning that goes with it. */
void aer_set_severity(struct event *event, enum severity severity);

/* Refiners for a line whose first value is a code. */
bool xid_refine(struct finding *finding, const struct line *line, const struct match *match);
bool sxid_refine(struct finding *finding, const struct line *line, const struct match *match);
bool ascend_code_refine(struct finding *finding, const struct line *line,
			const struct match *match);

extern const struct follower dcu_fault_follower;
bool dcu_fault_refine(struct finding *finding, const struct line *line, const struct match *match);

/* An error line of a plog that no row fits may still name the chip of the fault that follows. */
bool cann_find_context(const struct line *line, struct finding *ret);
/* CANN puts the date in the middle of its line. */
void cann_find_date(struct line *line);
