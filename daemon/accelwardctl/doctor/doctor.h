/* SPDX-License-Identifier: GPL-2.0-only */
/* The checks of doctor, which bundle runs too. */
#pragma once
#include <jansson.h>

#include "vendor/inspect/inspect.h"

struct doctor {
	json_t *status;
	json_t *findings; /* {"check", "result", "device", "text", "fix"} */
	struct config config;
	struct card_place places[CARDS_MAX];
	struct probe_card cards[CARDS_MAX];
	struct inspection inspection;
};

/* Starts the event loop, and runs the checks. NULL with errno set. */
struct doctor *doctor_run(bool cross_check);
void doctor_free(struct doctor *doctor);
void doctor_print(FILE *out, const struct doctor *doctor);

/* fix may be NULL. Returns the finding. */
json_t *finding_add(struct doctor *doctor, const char *check, enum vendor_result result,
		    const char *fix, const char *format, ...) PRINTF(5, 6);

/* Will a fault be seen, and will the record of a crash outlive it? */
void doctor_detection(struct doctor *doctor);
void doctor_crash_records(struct doctor *doctor);
/* Each card's state and link, and what the vendors' files and libraries give. */
void doctor_cards(struct doctor *doctor);
void doctor_vendors(struct doctor *doctor, bool cross_check);
