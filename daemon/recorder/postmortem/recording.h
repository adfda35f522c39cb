/* SPDX-License-Identifier: GPL-2.0-only */
/* The last minutes of a boot, put back together from its records. */
#pragma once
#include "model/incident.h"
#include "recorder/record.h"

#define RECORDING_HOLDERS_MAX 16
#define RECORDING_EVENTS_MAX 96
#define RECORDING_WITNESSES_MAX 96

struct recording_holder {
	pid_t pid;
	struct identity identity;
	struct holding holding;
	int64_t first_ms;
};

struct recording_card {
	struct card card; /* as last recorded */
	bool sampled;
	int64_t time_ms; /* of the last sample */
	int width_first;
	int64_t correctable;  /* errors within the recording ... */
	struct series errors; /* ... and how they added up */
	struct cooling cooling;
	int holder_count;
	struct recording_holder holders[RECORDING_HOLDERS_MAX];
};

/* An event and its repeats. */
struct recording_event {
	struct event event;
	int64_t last_ms;
	bool witnessed; /* it comes from a witness, not from the recorder */
};

struct recording {
	bool begun;
	uint64_t boot;
	uint32_t run;
	int64_t first_ms, last_ms, last_wall_ms;
	struct run_record about;
	bool stopped, reviewed;
	struct review_record review;

	bool host_sampled;
	struct host_record host;
	int64_t worst_lag_ms; /* the worst of the last minute */
	int64_t worst_lag_at_ms;
	struct series memory_used, load; /* MiB; hundredths */

	struct bmc bmc;

	int card_count;
	struct recording_card *cards[CARDS_MAX];
	int event_count;
	struct recording_event events[RECORDING_EVENTS_MAX]; /* in order of time */
	int witness_count;
	struct witness_record witnesses[RECORDING_WITNESSES_MAX];
};

struct recording *recording_new(void);
void recording_free(struct recording *recording);

/* A record_sink. Records must come in the order written. */
void recording_add(void *data, const struct record *record);

/* A record that a later run adds, with the recording's boot, run and end filled in. */
struct record recording_addendum(const struct recording *recording, enum record_type type);

/* The one card that an event concerns, or NULL. */
const struct recording_card *recording_card_of(const struct recording *recording,
					       const struct event *event);
/* Whether it concerns any card. */
bool recording_touches_card(const struct recording *recording, const struct event *event);
/* Whether it was still there at the end. */
bool recording_still_holds(const struct recording_card *card,
			   const struct recording_holder *holder);
struct holder recording_holder_of(const struct recording_card *card,
				  const struct recording_holder *holder);
/* The first witness that found this, or NULL. */
const struct witness_record *recording_finding(const struct recording *recording,
					       enum witness_finding finding);

const char *witness_name(enum witness witness);
const char *finding_name(enum witness_finding finding);
