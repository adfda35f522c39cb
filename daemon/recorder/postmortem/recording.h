/* SPDX-License-Identifier: GPL-2.0-only */
/* The last minutes of a boot, put back together from its records. */
#pragma once
#include "model/incident.h"
#include "recorder/record.h"

#define FLIGHT_HOLDERS_MAX 16
#define FLIGHT_EVENTS_MAX 96
#define FLIGHT_WITNESSES_MAX 96

struct flight_holder {
	pid_t pid;
	struct identity identity;
	struct holding holding;
	int64_t first_ms;
};

struct flight_card {
	struct card card; /* as last recorded */
	bool sampled;
	int64_t time_ms; /* of the last sample */
	int width_first;
	int64_t correctable;  /* errors within the flight ... */
	struct series errors; /* ... and how they added up */
	int holder_count;
	struct flight_holder holders[FLIGHT_HOLDERS_MAX];
};

/* An event and its repeats. */
struct flight_event {
	struct event event;
	int64_t last_ms;
	bool witnessed; /* it comes from a witness, not from the recorder */
};

struct flight {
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

	int card_count;
	struct flight_card *cards[CARDS_MAX];
	int event_count;
	struct flight_event events[FLIGHT_EVENTS_MAX]; /* in order of time */
	int witness_count;
	struct witness_record witnesses[FLIGHT_WITNESSES_MAX];
};

struct flight *flight_new(void);
void flight_free(struct flight *flight);

/* A record_sink. Records must come in the order written. */
void flight_add(void *data, const struct record *record);

/* A record of hindsight, with the flight's boot, run and end filled in. */
struct record flight_hindsight(const struct flight *flight, enum record_type type);

/* The one card that an event concerns, or NULL. */
const struct flight_card *flight_card_of(const struct flight *flight, const struct event *event);
/* Whether it concerns any card. */
bool flight_touches_card(const struct flight *flight, const struct event *event);
/* Whether it was still there at the end. */
bool flight_still_holds(const struct flight_card *card, const struct flight_holder *holder);
struct holder flight_holder_of(const struct flight_card *card, const struct flight_holder *holder);
/* The first witness that found this, or NULL. */
const struct witness_record *flight_finding(const struct flight *flight, enum finding finding);

const char *witness_name(enum witness witness);
const char *finding_name(enum finding finding);
