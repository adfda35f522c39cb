/* SPDX-License-Identifier: GPL-2.0-only */
/* The checks of doctor, which bundle runs too. */
#pragma once
#include <jansson.h>

#include "vendor/inspect/inspect.h"

struct checkup {
	json_t *status;
	json_t *findings; /* {"check", "result", "device", "text", "fix"} */
	struct config config;
	struct card_place places[CARDS_MAX];
	struct probe_card cards[CARDS_MAX];
	struct inspection inspection;
};

/* Starts the event loop, and runs the checks. NULL with errno set. */
struct checkup *checkup_run(bool cross_check);
void checkup_free(struct checkup *checkup);
void checkup_print(FILE *out, const struct checkup *checkup);

/* fix may be NULL. Returns the finding. */
json_t *finding_add(struct checkup *checkup, const char *check, enum vendor_result result,
		    const char *fix, const char *format, ...) PRINTF(5, 6);

/* Will a fault be seen, and will the record of a crash outlive it? */
void check_detection(struct checkup *checkup);
void check_crash_records(struct checkup *checkup);
/* Each card's state and link, and what the vendors' files and libraries give. */
void check_cards(struct checkup *checkup);
void check_vendors(struct checkup *checkup, bool cross_check);
