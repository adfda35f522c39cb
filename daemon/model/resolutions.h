/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether each incident still needs somebody, and how it was resolved. Users call an unresolved
 * incident "open". The core's struct open_incident is another thing: one that still takes events.
 */
#pragma once

#include "model/card_records.h"

#define UNRESOLVED_MAX 256
/* Of older ones it is only known that they are closed. */
#define RESOLVED_MAX 1000
#define ACK_REASON_MAX 200
#define UNRESOLVED_FOR_MS (24 * HOUR_MS)

/* What an incident waits for. It can only move down this list. An ack closes any. */
enum awaits {
	AWAITS_NOTHING,	  /* a notice or a drill, which is never open */
	AWAITS_TIME,	  /* a job's fault and the like: UNRESOLVED_FOR_MS */
	AWAITS_ALL_CLEAR, /* a warning */
	AWAITS_ACK,	  /* a crash of the host, or a failed soak */
	AWAITS_CARDS,
	AWAITS_COUNT,
};

/* An incident's cards close it as back, forgotten or replaced: the highest that any of them is. */
enum closing {
	CLOSING_NONE,
	CLOSING_BACK,
	CLOSING_FORGOTTEN,
	CLOSING_REPLACED,
	CLOSING_ACK,
	CLOSING_ALL_CLEAR,
	CLOSING_WITH_CAUSE,
	CLOSING_EXPIRED,
	CLOSING_COUNT,
};

struct ack {
	int64_t wall_ms; /* 0: there is none */
	uid_t uid;
	char user[64];	    /* or empty */
	char sudo_user[64]; /* the caller's own word, where the kernel has no login uid; or empty */
	char reason[ACK_REASON_MAX + 1];
};

struct awaited_card {
	bdf_t device;
	char serial[SERIAL_SIZE]; /* or empty */
};

/* As much of an incident as is kept beside the history. */
struct incident_brief {
	uint64_t id, cause;
	int64_t wall_ms;
	enum event_kind kind;
	enum priority priority;
	enum aw_state state; /* STATE_UNKNOWN if it has none */
	bool over;
	int card_count;
	bdf_t device;
	char blame[16], serial[SERIAL_SIZE], slot[16];
	bool proven;
};

struct resolution {
	struct incident_brief incident; /* with its worst priority and state */
	enum awaits awaits;
	bool hooked;   /* the hooks have had it */
	char *summary; /* with no quoted line; or NULL */
	int out_count;
	struct awaited_card *out; /* its cards that are not back, also once it is closed */
	enum closing of_cards;	  /* what has befallen the others */
	enum closing closing;
	int64_t closed_ms;
	struct ack ack; /* the last, also if the incident has opened again */
	/* Its entry in the stored file, or NULL; and a digest of all the above, as it was then. */
	char *stored;
	uint64_t stored_digest;
};

enum update {
	UPDATE_CLOSED,
	/* These are for an incident that does not close at that moment. */
	UPDATE_CARD_BACK,
	UPDATE_CARD_FORGOTTEN,
};

/* card is the one that the update is about, or NULL. It must not change the resolutions. */
typedef void update_sink(const struct resolution *resolution, enum update update,
			 const struct awaited_card *card);

/* Starts zeroed. */
struct resolutions {
	uint64_t closed_up_to; /* an incident up to this id is closed, unless it is listed */
	int count;
	struct resolution *items; /* by id */
	bool changed;
	update_sink *tell; /* or NULL */
};

/* What is known of an awaited card now. */
struct card_outcome {
	bool replaced;	/* another card is in its place */
	bool back;	/* it, or that other card, is in service */
	bool forgotten; /* it is not in the host, which no longer expects it */
};

struct resolution_facts {
	int64_t wall_ms;
	struct card_outcome (*card)(const struct awaited_card *card);
	bool (*takes_events)(uint64_t incident);
};

static inline bool resolution_is_open(const struct resolution *resolution)
{
	return resolution->closing == CLOSING_NONE;
}

/* Nothing more can happen to one that is not. */
static inline bool resolution_is_followed(const struct resolution *resolution)
{
	return resolution_is_open(resolution) || resolution->out_count > 0;
}

const char *awaits_name(enum awaits awaits);
const char *closing_name(enum closing closing);
const char *update_name(enum update update);

enum awaits incident_awaits(const struct incident_brief *incident);

/* A pointer to a resolution lasts until one is added or dropped. */
struct resolution *resolutions_find(const struct resolutions *all, uint64_t id);
/* A blank one in its place, or NULL if there is no memory. */
struct resolution *resolutions_add(struct resolutions *all, uint64_t id);
void resolutions_drop(struct resolutions *all, struct resolution *resolution);
void resolutions_free(struct resolutions *all);
void resolution_await(struct resolution *resolution, const struct awaited_card *card);

/*
 * Takes a revision of an incident, with its card_count cards. NULL for one that was never open. An
 * all-clear closes it and tells nobody, since it is an alert itself.
 */
struct resolution *resolutions_take(struct resolutions *all, const struct incident_brief *incident,
				    const struct awaited_card *cards, int64_t wall_ms);
/* Closes an open incident and its side effects. */
void resolutions_ack(struct resolutions *all, struct resolution *resolution, const struct ack *ack);
/* Closes what is over. */
void resolutions_review(struct resolutions *all, const struct resolution_facts *facts);
