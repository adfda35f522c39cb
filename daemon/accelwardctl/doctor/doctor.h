/* SPDX-License-Identifier: GPL-2.0-only */
/* The checks of doctor, which bundle runs too. */
#pragma once
#include "output/decode.h"
#include "vendor/inspect/inspect.h"

struct doctor_finding {
	const char *check;
	enum vendor_result result;
	bdf_t device; /* or BDF_NONE */
	struct phrase text, fix;
};

struct doctor {
	struct host_status status;
	struct doctor_finding *findings;
	size_t finding_count;
	struct config config;
	struct card_place places[CARDS_MAX];
	struct probe_card cards[CARDS_MAX];
	struct inspection inspection;
};

/* Starts the event loop, and runs the checks. NULL with errno set. */
struct doctor *doctor_run(bool cross_check);
void doctor_free(struct doctor *doctor);
void doctor_print(FILE *out, const struct doctor *doctor);

/* fix may be NULL. */
void finding_add_for(struct doctor *doctor, bdf_t device, const char *check,
		     enum vendor_result result, const char *fix, const char *format, ...)
	PRINTF(6, 7);
#define finding_add(doctor, ...) finding_add_for(doctor, BDF_NONE, __VA_ARGS__)

/* Will a fault be seen, and will the record of a crash outlive it? */
void doctor_detection(struct doctor *doctor);
void doctor_crash_records(struct doctor *doctor);
void doctor_containers(struct doctor *doctor);
/* Each card's state and link, and what the vendors' files and libraries give. */
void doctor_cards(struct doctor *doctor);
void doctor_vendors(struct doctor *doctor, bool cross_check);
