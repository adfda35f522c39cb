/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon should see or know, and does not. Each gap is in the status, and is alerted. */
#pragma once

#include "model/card.h"
#include "model/coverage.h"

struct gap {
	enum gap_area area;
	char name[32]; /* tells it from the others of its area; or empty */
	bdf_t device;  /* the card that it degrades, or BDF_NONE */
	bool pending;  /* too early to say: it is not shown, and gets no all-clear either */
	int64_t alert_after_ms;
	char what[160];	  /* a phrase in lower case, with no full stop */
	char detail[256]; /* sentences; or empty */
	char advice[400];
};

/* From a part's gaps(), for each that stands now. One that is no longer reported is over. */
void gap_report(const struct gap *gap);

/* Asks the parts for their gaps now, rather than at the next second. */
void gaps_review(void);

/* unread_files.c */
/* Renames a state file that cannot be used. That is a gap until an operator removes it. loss says
 * what that costs: "Maintenance is off". */
void unread_set_aside(const char *path, int error, const char *loss);
/* Why a file cannot be used, for a negative errno value. */
const char *unread_reason(int error);
