/* SPDX-License-Identifier: GPL-2.0-only */
/* How a boot, or a run of the daemon, ended, and what was involved. */
#pragma once

#include <glob.h>
#include <jansson.h>

#include "base/file.h"
#include "model/incident.h"
#include "output/text/table.h"
#include "recorder/postmortem/recording.h"
#include "recorder/ring.h"

enum ending {
	ENDING_CLEAN,
	ENDING_DAEMON_CRASH,
	ENDING_WATCHDOG,
	ENDING_PANIC,
	ENDING_POWER_LOSS,
	ENDING_UNEXPLAINED, /* a reset or a power loss that no witness saw */
	ENDING_OPEN,	    /* the record just stops, and no later run has looked into it */
	ENDING_FORCED_REBOOT,
	ENDING_UNCONFIRMED, /* a shutdown began, and may have been forced */
	ENDING_COUNT,
};

/* In the order in which equal answers take the blame. */
enum factor {
	FACTOR_DEVICE_MEMORY,
	FACTOR_HOST_MEMORY,
	FACTOR_HEAT,
	FACTOR_POWER,
	FACTOR_LINK,
	FACTOR_COUNT,
};

/* In rising order of weight. */
enum factor_answer {
	ANSWER_UNKNOWN,
	ANSWER_NO_SIGN,
	ANSWER_SUSPECTED,
	ANSWER_YES,
};

struct involvement {
	enum factor_answer answer;
	const struct recording_card *card; /* or NULL */
	char reason[384];
	bool reported; /* by the card itself, which counts for more than an equal answer from a
			  trend */
};

/* Points into its recording. */
struct postmortem {
	enum ending ending;
	bool dead_host;	 /* accelward had it reset, for a failed test of life */
	bool covers_end; /* the record runs up to the end */
	struct involvement factors[FACTOR_COUNT];
	/* The one card with uncorrectable errors or a dropout just before an unclean end. */
	const struct recording_card *suspect;
};

const char *ending_name(enum ending ending);
/* Whether the host went down without a shutdown. */
bool ending_is_unclean(enum ending ending);
/* Whether there is a failure of the host, or a record of unknown end, to find causes for. */
bool ending_has_factors(enum ending ending);
const char *factor_name(enum factor factor);	    /* "device_memory" */
const char *factor_title(enum factor factor);	    /* "Device memory" */
const char *answer_name(enum factor_answer answer); /* "no_sign" */
enum factor_answer answer_of_name(const char *name);
const char *answer_title(enum factor_answer answer); /* "no sign" */

/* judge.c: judges the end of a recording. Pure: the daemon and accelwardctl come to the same
 * answer. */
void postmortem_judge(const struct recording *recording, struct postmortem *ret);

/* The panic that a witness holds, or NULL. */
const struct event *postmortem_panic(const struct recording *recording);

/* The judgement in words, as an incident. The caller frees it. NULL when out of memory. */
struct incident *postmortem_incident(const struct recording *recording,
				     const struct postmortem *postmortem);

/* Whether it is worth an alert: anything but a clean end after which every card came back. */
bool postmortem_is_news(const struct recording *recording, const struct postmortem *postmortem);

/* Calls back with each card of the recording that is not among those present now. */
void postmortem_find_missing(const struct recording *recording, struct card *const *cards,
			     int count, void (*each)(void *data, const struct card *card),
			     void *data);
struct record postmortem_missing_record(const struct recording *recording, const struct card *card);
/* What to do about a card that is missing. */
void advise_on_missing_card(struct notes *notes, bdf_t device);

/* stuck.c */
bool ended_as_dead_host(const struct recording *recording);
/*
 * Whether the end counts against the reboot budget. With a dead disk the last boot has stored
 * nothing, so the time without a record decides. unalerted_ms is the least that this would be.
 */
bool postmortem_may_be_our_reset(const struct recording *recording,
				 const struct postmortem *postmortem, int64_t unalerted_ms);
/* The event that best names a CPU or a task that was stuck, or NULL. */
const struct event *stuck_at_the_end(const struct recording *recording);
const struct recording_card *stuck_card(const struct recording *recording,
					const struct event *event);
void stuck_sentence(const struct recording *recording, const struct event *event, char *to,
		    size_t size);

/* factors.c: whether device memory, host memory, heat, power or the link was involved in an end. */
/* ret starts zeroed. */
void factors_judge(const struct recording *recording, struct involvement ret[FACTOR_COUNT]);
/* Adds what the witnesses say, which holds even where the record does not reach. */
void factors_hear_witnesses(const struct recording *recording,
			    struct involvement ret[FACTOR_COUNT]);

/* Whether an event is a fault that was still going on this long before the end, or later. */
bool fault_is_within(const struct recording *recording, const struct recording_event *listed,
		     int64_t span_ms);
/* An uncorrectable PCIe error other than an Unsupported Request, or a dropout. */
bool fault_is_severe(const struct event *event);

/* "37 correctable PCIe errors (BadTLP) on 0000:01:00.0, 30 of them in the last minute", or empty.
 */
void correctable_phrase(const struct recording *recording, const struct recording_card *card,
			char *to, size_t size);

/* bmc.c: what the recorded fans and supplies say of an end. */
/* After factors_judge(). */
void factors_hear_bmc(const struct recording *recording, struct involvement ret[FACTOR_COUNT]);
void postmortem_bmc_notes(const struct recording *recording, const struct postmortem *postmortem,
			  struct notes *notes);

/* report.c: a post-mortem as JSON, and that JSON for people. docs/reference/json.md lists the
 * fields. */
json_t *postmortem_json(const struct recording *recording, const struct postmortem *postmortem,
			const struct incident *incident);
json_t *record_json(const struct record *record);

/* A row of three columns under "Was it involved?". */
void factor_row_add(struct table *table, const char *title, const json_t *factor);
void postmortem_print(FILE *out, const json_t *postmortem);
void postmortem_factors_print(FILE *out, const json_t *factors);
void postmortem_witnesses_print(FILE *out, const json_t *witnesses);
/* page.c: begins the page and fills it, for the caller to end. NULL when out of memory. */
FILE *postmortem_page(const json_t *postmortem);

/* files.c: the records of each end, copied out of the ring before it comes round. All of it blocks.
 */
#define POSTMORTEM_FOLDER STATE_FOLDER "/postmortems"
#define POSTMORTEM_PUBLIC_FOLDER PUBLIC_FOLDER "/postmortems"

/* Saves the last half hour of a run, and after it some encoded addenda. Drops the oldest. */
int postmortems_save(const struct ring_copy *ring, const struct recorded_run *run,
		     enum ending ending, const void *addenda, size_t size);

/* Makes each saved file root's alone, and gives it a public copy with no quoted lines. */
int postmortems_publish(void);

/* The files in one of the two folders, oldest first. If true, the caller calls globfree(). */
bool postmortems_list(const char *folder, glob_t *ret);
