/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind core.h share. */
#pragma once

#include "core/core.h"
#include "core/gravity.h"
#include "model/cause.h"
#include "model/vendor.h"

#define NEVER_MS INT64_MAX
#define LONG_AGO_MS (INT64_MIN / 2)
#define BURSTS_MAX 16

/* When the latest bursts of a kind of fault began. */
struct bursts {
	int count;
	int64_t began_ms[BURSTS_MAX];
};

enum warning {
	WARNING_HEAT,
	WARNING_LINK,
	WARNING_GROWTH,
	WARNING_LEAK,
	WARNING_COUNT,
};

struct watched {
	struct card card;
	enum aw_state latch; /* ok, failed or lost */
	bool silent;
	bool carried; /* its latch or dead chips are an earlier daemon's, and not yet resumed */

	/* Recovery by its driver. */
	bool recovering;
	int64_t recovery_ends_ms, settled_ms, recovered_ms;
	/* An orderly removal or a driver reload. */
	int64_t away_until_ms;
	bool removal_untold;

	struct bursts iommu, nonfatal;
	uint64_t correctable;
	int64_t correctable_since_ms, uncorrectable_ms;

	/* The chips whose holders are yet to be chosen for ending. */
	unsigned int ending;
	int64_t ending_since_ms;
	uint64_t ending_incident;

	struct warning_state {
		bool raised;
		int64_t changing_since_ms; /* the signs have said otherwise since; or NEVER_MS */
	} warnings[WARNING_COUNT];
	struct reading ecc_corrected, ecc_uncorrected; /* as last accounted for */
};

enum stage {
	STAGE_NONE,
	STAGE_FAULTED, /* its own fault; it has time to end by itself */
	STAGE_CHOSEN,
	STAGE_TERMINATED,
	STAGE_KILLED,
	STAGE_DONE,
};

struct tracked {
	struct process process;
	uint64_t scan; /* the last that listed it */
	int64_t first_ms, listed_ms;
	enum stage stage;
	int64_t stage_ms, due_ms;
	bool own_fault;
	uint64_t incident;
};

/* An open incident, and how far it has been told. */
struct docket {
	struct incident *incident;
	int64_t degrades_until_ms;
	bool standing;	 /* a warning that waits for its all-clear */
	bool wants_scan; /* its holders are to be completed from the next scan */
	bool quiet;	 /* an earlier daemon told it: it is news only if more is done */
	bool changed;	 /* in substance */
	bool repeated;	 /* only in its counts */
	bool news;	 /* worth another alert, though no graver */
	bool alerted;
	enum priority alerted_priority;
	enum aw_state alerted_state;
	int listed; /* events and cards, to tell a new one from a repeat */
	int64_t opened_ms, changed_ms, stored_ms;
};

struct engine {
	struct core core;
	decision_sink *sink;
	void *data;
	struct fold fold;
	struct docket dockets[FOLD_OPEN_MAX];
	uint64_t serials, scans;
	int64_t scanned_ms[VENDOR_COUNT]; /* when the last complete scan began */
	int64_t stall_ms, warned_ms;
};

static inline struct engine *engine_of(const struct core *core)
{
	return (struct engine *)core;
}

static inline struct watched *watched_of(const struct card *card)
{
	return (struct watched *)card;
}

static inline struct tracked *tracked_of(const struct process *process)
{
	return (struct tracked *)process;
}

static inline void decide(const struct core *core, struct decision decision)
{
	engine_of(core)->sink(engine_of(core)->data, &decision);
}

/* cards.c */
/* Works out the state afresh, and publishes it if it or anything else has changed. */
void card_refresh(struct core *core, struct card *card, bool changed);
void card_clear(struct core *core, struct card *card, bool answers);
/* An event that the core itself finds, now. */
struct event own_event(const struct core *core, const struct card *card, enum event_kind kind,
		       const char *signature);
/* The chip of the card that an event names, or -1. */
int card_chip_of(const struct card *card, const struct event *event);
int64_t card_hot_from(const struct core *core, const struct card *card);

/* policy.c */
/* False if the event is only counted. It may be rewritten. */
bool policy_admit(struct core *core, struct event *event, const bdf_t *cards, int card_count);
void policy_apply(struct core *core, struct docket *docket, struct card *card,
		  const struct event *event, int card_count);
void policy_tick(struct core *core, struct card *card);

/* stalls.c */
/* Adds the cards that a stall implicates, and returns the new count. */
int stall_cards(const struct core *core, const struct event *event, bdf_t cards[CARDS_MAX],
		int count);
/* Whether the event, a stall or an uncorrectable error, is cause to contain the card. */
bool stall_condemns(const struct core *core, const struct card *card, const struct event *event);

/* contain.c */
void contain_card(struct core *core, struct docket *docket, struct card *card, enum aw_state latch);
void contain_chip(struct core *core, struct docket *docket, struct card *card, int chip);
void contain_faulted(struct core *core, struct docket *docket, pid_t pid);
void contain_cancel(struct core *core, struct card *card);
/* STAGE_NONE when no action of the incident is under way or to come. */
enum stage contain_stage(const struct core *core, const struct incident *incident);
void contain_tick(struct core *core);

/* dockets.c */
struct docket *docket_take(struct core *core, const struct event *event, const bdf_t *cards,
			   int card_count);
struct docket *docket_by_id(const struct core *core, uint64_t id);
/* Goes through the open incidents of a card, or with NULL all. Start with after = NULL. */
struct docket *docket_next(const struct core *core, const struct card *card,
			   const struct docket *after);
#define FOR_DOCKETS(each, core, card)                                     \
	for (struct docket *each = docket_next(core, card, NULL); (each); \
	     (each) = docket_next(core, card, each))
void docket_touch(const struct core *core, struct docket *docket);
void docket_hush(struct core *core, struct docket *docket);
/* Makes it news, also if it was hushed or has been alerted. */
void docket_unhush(struct core *core, struct docket *docket);
void docket_all_clear(const struct core *core, struct docket *docket);
void dockets_tick(struct core *core);

/* witnesses.c */
/* Copies the card and its holders into the incident, as far as it lacks them. True if any. */
bool witnesses_gather(const struct core *core, struct incident *incident);
bool witnesses_add(struct incident *incident, const struct process *process,
		   const struct holding *holding);
void witnesses_update(const struct core *core, const struct process *process);

/* processes.c */
void processes_tick(struct core *core);
void process_free(struct process *process);

/* warnings.c, memory_warnings.c */
void warnings_tick(struct core *core, struct card *card);
bool memory_grows(const struct core *core, const struct card *card, bool raised,
		  struct event *event, struct notes *notes);
bool memory_leaks(const struct core *core, const struct card *card, bool raised,
		  struct event *event, struct notes *notes);
