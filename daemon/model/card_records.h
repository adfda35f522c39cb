/* SPDX-License-Identifier: GPL-2.0-only */
/* The record of each card, by serial number and slot: where it sat, and what befell it there. */
#pragma once

#include "model/incident.h"

#define CARD_ENTRIES_MAX 512
/* Of one kind, for one card in one slot. Earlier ones are only counted. */
#define CARD_ENTRIES_ALIKE_MAX 16
#define SHARED_SERIALS_MAX 16
#define SERIAL_SIZE sizeof(((struct card_versions *)NULL)->serial)

enum entry_kind {
	ENTRY_PLACED, /* it was found in this slot */
	ENTRY_FAILURE,
	ENTRY_RESET,
	ENTRY_SOAK,
	ENTRY_KIND_COUNT,
};

/* What two failures can have in common, the most telling first. */
enum workload {
	WORKLOAD_JOB,
	WORKLOAD_MODEL,
	WORKLOAD_IMAGE,
	WORKLOAD_COUNT,
};

struct card_entry {
	enum entry_kind kind;
	int count; /* with the earlier ones that it stands for */
	int64_t wall_ms;
	uint64_t incident; /* or 0 */
	struct card_place place;
	char serial[SERIAL_SIZE]; /* empty: the card is unknown, and is the same as no other */
	char what[24];		  /* a failure's kind of incident, or the result of the others */
	char cause[16];		  /* a failure's blame or a soak's cause; or empty */
	bool quick;		  /* a soak */
	bool together;		  /* one failure took several cards */
	/* Of a failure's largest holder: digests, so that no job's text is kept. 0: not known. */
	uint64_t workload[WORKLOAD_COUNT];
	/* A card came onto the bus here at that time, and has yet to say which it is. Not stored.
	 */
	int64_t doubted_ms;
};

/* Starts zeroed. */
struct card_records {
	uint64_t last_incident; /* the history up to here is in it */
	int shared_count;
	char shared[SHARED_SERIALS_MAX][SERIAL_SIZE]; /* that two cards have shown at once */
	int count;
	struct card_entry entries[CARD_ENTRIES_MAX]; /* in the order of their recording */
};

const char *entry_kind_name(enum entry_kind kind);
/* Whatever bus numbers the firmware has given out since. */
bool slot_is_same(const struct card_place *a, const struct card_place *b);
/* "slot 4", or the address where the slot has no name. */
struct strbuf slot_title(const struct card_place *place);
bool serial_is_same(const char *a, const char *b);
bool serial_is_other(const char *a, const char *b);

bool event_kind_is_crash(enum event_kind kind);
/* Whether an incident is a failure of its card. It needs no more than the history keeps. */
bool incident_is_failure_on_record(const struct incident *incident);
/* That failure, for one of its cards. */
struct card_entry card_entry_of_failure(const struct card_records *records,
					const struct incident *incident,
					const struct card_place *place, const char *serial);

/* The serial number that a card had at that time, or "" if it does not tell the card from others.
 */
const char *card_records_serial(const struct card_records *records, const char *serial,
				int64_t wall_ms);
/* The last placing of a card, and the last in a slot. Or NULL. */
const struct card_entry *card_records_place_of(const struct card_records *records,
					       const char *serial);
const struct card_entry *card_records_card_in(const struct card_records *records,
					      const struct card_place *place);
/* The other card that has taken the address which this card had at that time; or NULL. */
const struct card_entry *card_records_successor(const struct card_records *records,
						const char *serial, bdf_t device, int64_t wall_ms);
/* When one card had last taken another's place at the address, by that time; or 0. */
int64_t card_records_swapped_ms(const struct card_records *records, bdf_t device, int64_t wall_ms);
/* The entry that tells of the same failure, reset or soak; or NULL. */
const struct card_entry *card_records_find(const struct card_records *records,
					   const struct card_entry *entry);
int card_records_total(const struct card_records *records, const char *serial,
		       enum entry_kind kind);

/* These return whether the records have changed. */
/* One that is there already is brought up to date. A placing that is no news is left out. */
bool card_records_add(struct card_records *records, const struct card_entry *entry);
/* The card has given its serial number late, and has been there since that time and incident. */
bool card_records_name(struct card_records *records, const struct card_entry *placing,
		       int64_t since_ms, uint64_t since_incident);
/* Two cards have this serial number, so it names neither. */
bool card_records_share(struct card_records *records, const char *serial);

/* From that time on, this serial number may be that of a card which has left. 0 ends the doubt. */
void card_records_doubt(struct card_records *records, const char *serial, int64_t wall_ms);
