/* SPDX-License-Identifier: GPL-2.0-only */
/* Says what an incident was: its summary, its blame, the evidence and the next steps. */
#pragma once

#include "model/card_records.h"
#include "model/incident.h"

/* recent_faults.c: the host's recent faults, in brief: what tells a bad job from a bad card. */
#define RECENT_FAULTS_MAX 128

struct recent_fault {
	uint64_t id;
	int64_t wall_ms;
	enum event_kind kind;
	bool failed; /* the card ended failed or lost */
	bdf_t device;
	char serial[SERIAL_SIZE]; /* or empty */
	int64_t swapped_ms;	  /* when the card at its address had last been changed; or 0 */
	/* Of a job's fault. A text that is not known is empty. */
	struct job_id job;
	char image[128];
	char kernel[128];
	char program[96]; /* outside containers: its service, else its name and model */
};

/* Starts zeroed, but for the two settings. */
struct recent_faults {
	int64_t window_ms, unrelated_limit;
	const struct card_records *records; /* the longer past; or NULL */
	int count;
	struct recent_fault items[RECENT_FAULTS_MAX];
};

struct recent_fault recent_fault_of(const struct incident *incident);
void recent_fault_set_job(struct recent_fault *recent_fault, pid_t pid,
			  const struct identity *identity);

/* Replaces the one with its id, or when full the oldest. */
void recent_faults_add(struct recent_faults *recent_faults,
		       const struct recent_fault *recent_fault);

/* These count within the window before this fault, and count it too. */
int recent_faults_cards_of_job(const struct recent_faults *recent_faults,
			       const struct recent_fault *fault);
/* Jobs that faulted on its card and on no other, with related jobs as one. */
int recent_faults_unrelated_jobs(const struct recent_faults *recent_faults,
				 const struct recent_fault *fault);
int recent_faults_failures(const struct recent_faults *recent_faults,
			   const struct recent_fault *fault);

/* card_past.c: whether a fault follows the card, stays with the slot, or comes with a job. */
enum fault_pattern {
	FOLLOWS_CARD = 1 << 0,
	FOLLOWS_SLOT = 1 << 1,
	FOLLOWS_JOB = 1 << 2,
};

/*
 * Sets a failure, which may be one of the records' own, beside the others. Returns what is
 * suspected, as a set of enum fault_pattern, and notes why and what to try.
 */
unsigned int card_past_judge(const struct card_records *records, const struct card_entry *failure,
			     struct notes *notes);
/* The same for a verdict, whose blame and priority must be set, and stay as they are. */
void card_past_notes(struct incident *incident, const struct card_records *records);

/* verdict.c: says what an incident was: its summary, blame, evidence, what is ruled out, and next
 * steps. */
struct recent_faults;

/* Writes the verdict afresh. recent_faults are the host's earlier faults, or NULL. */
void verdict_make(struct incident *incident, const struct recent_faults *recent_faults);

/* summary.c: the text of an alert: what failed, whose job it was, what was done, and what to do
 * next. */
/* The verdict's blame must be set. */
void summary_make(struct incident *incident);

/* Ends the summary with where to read more. Needs the id. */
void summary_add_next(struct incident *incident);

/* What the event means, as a phrase that can follow "CARD: ". */
void event_phrase(const struct event *event, char *to, size_t size);

/* trends.c: what the card's memory, heat, power and link were doing before an incident. */
/*
 * Adds a note on each to the verdict: ruled out, suspected, or not known. Returns the one most
 * suspected, or BLAME_UNKNOWN. The incident must have its card.
 */
enum blame trend_notes(struct incident *incident);

/* bmc.c: what the BMC said of fans and supplies. */
/* The cause to suspect, given the one that the card's own trends suggest. */
enum blame bmc_suspect(const struct incident *incident, enum blame of_trends);
/* The verdict's blame must be set. */
void bmc_notes(struct incident *incident);

/* An older reading says nothing of the moment. */
#define READING_FRESH_MS (2 * MINUTE_MS)

/* card_reports.c: what the card has said of itself. */
/* Each adds a note, if there is anything to say, and returns whether that is a suspicion. */
bool mcu_note(struct incident *incident);	  /* of power */
bool slowing_note(struct incident *incident);	  /* of heat */
bool link_errors_note(struct incident *incident); /* of the link */
void advise_on_mcu_code(struct incident *incident);
/* The black box has the last word on the blame. suspect is what trend_notes() found. */
void weigh_black_box(struct incident *incident, enum blame suspect);

/* advice.c: the next steps for an incident's vendor and cause. */
/* The verdict's blame must be set. */
void advice_notes(struct incident *incident);
