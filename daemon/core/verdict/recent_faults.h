/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's recent faults, in brief: what tells a bad job from a bad card. */
#pragma once

#include "model/incident.h"

#define RECENT_FAULTS_MAX 128

struct recent_fault {
	uint64_t id;
	int64_t wall_ms;
	enum event_kind kind;
	bool failed; /* the card ended failed or lost */
	bdf_t device;
	/* Of a job's fault. A text that is not known is empty. */
	struct job_id job;
	char image[128];
	char kernel[128];
	char program[96]; /* outside containers: its service, else its name and model */
};

/* Starts zeroed, but for the two settings. */
struct recent_faults {
	int64_t window_ms, unrelated_limit;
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
