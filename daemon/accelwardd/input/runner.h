/* SPDX-License-Identifier: GPL-2.0-only */
/* One vendor probe at work, for one card or for all of its vendor's. */
#pragma once

#include "accelwardd/input/input.h"
#include "base/helper.h"
#include "base/loop.h"
#include "vendor/sample.h"

#define GAPS_MAX 8

/* What one run found, apart from what went straight to the core. */
struct probe_run {
	int64_t started_ms;
	int result;
	bool repeated;	      /* taken over from an earlier run, since nothing has changed */
	bool early;	      /* begun before the vendor's other probes had named the chips */
	bool asked, answered; /* the card, and with a reading */
	size_t listing_count, listing_room;
	struct listing *listings;
	int gap_count;
	char gaps[GAPS_MAX][GAP_SIZE];
};

struct runner {
	const struct probe *probe;
	enum aw_vendor vendor;
	const struct card *card;	  /* or NULL */
	struct runner *shares;		  /* whose process it borrows; or NULL */
	struct runner *leader, *follower; /* of PROBE_FOLLOWS; or NULL */
	int64_t apart_until_ms;		  /* a follower keeps to its own process until then ... */
	int64_t rests_until_ms;		  /* ... and does not run until then */

	/*
	 * The others stand in for a holders probe that is stuck on one process, or for a leader
	 * whose process its follower has.
	 */
	struct helper helpers[1 + PROBE_SKIP_MAX];
	/* Where the last runs hung, newest first: a helper that could be killed leaves no mark. */
	struct hang {
		pid_t mark;
		int64_t until_ms;
	} hangs[PROBE_SKIP_MAX];
	struct helper *at_work;
	struct timer timer;
	bool hurried, has_run;
	bool quiet; /* its timer is set for the quiet period */
	bool has_answered;
	int64_t unanswered_ms; /* its card has answered no call since; or 0 */
	int64_t read_ms;       /* when a holders probe last read every process ... */
	uint64_t read_use;     /* ... and a digest of the cards' memory use then */
	struct probe_run current, last;
	struct runner *next;
};

/* probes.c */
extern struct runner *runners;
/* Fills in a zeroed request. subject may be NULL. */
void probes_request(enum aw_vendor vendor, const struct card *subject,
		    struct probe_request *request);
/* Something about the card has changed, so its probes run at their full rate for a while. */
void probes_wake(const struct card *card);
bool runner_is_wanted(const struct runner *runner);
bool runner_is_stuck(const struct runner *runner);

/* samples.c */
void sample_take(struct runner *runner, struct sample *sample);
/* The run has ended, and its findings are now the last. */
void samples_conclude(const struct runner *runner);
struct probe_card samples_card(const struct card *card);
void samples_forget_faults(const struct card *card);
/* A DCU has left KFD's list, and those after it move up. */
void samples_forget_rank(const struct card *card);

/* Whether the holders probe has tied every process to its chips. */
bool samples_place_all_holders(enum aw_vendor vendor);
