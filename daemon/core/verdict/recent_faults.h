/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's recent faults, in brief: what tells a bad job from a bad card. */
#pragma once

#include "model/incident.h"

#define PRECEDENTS_MAX 128

struct precedent {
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
struct precedents {
	int64_t window_ms, unrelated_limit;
	int count;
	struct precedent items[PRECEDENTS_MAX];
};

struct precedent precedent_of(const struct incident *incident);
void precedent_set_job(struct precedent *precedent, pid_t pid, const struct identity *identity);

/* Replaces the one with its id, or when full the oldest. */
void precedents_add(struct precedents *precedents, const struct precedent *precedent);

/* These count within the window before this fault, and count it too. */
int precedents_cards_of_job(const struct precedents *precedents, const struct precedent *fault);
/* Jobs that faulted on its card and on no other, with related jobs as one. */
int precedents_unrelated_jobs(const struct precedents *precedents, const struct precedent *fault);
int precedents_failures(const struct precedents *precedents, const struct precedent *fault);
