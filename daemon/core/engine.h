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
/* In millidegrees: how far below the mark a hot card must get to count as cool. */
#define COOL_BY 3000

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

/* How often something has happened since a time. */
struct tally {
	int64_t since_ms;
	int count;
};

/* What goes with a card's recovery.step. */
struct ladder {
	int64_t since_ms, due_ms, ask_ms; /* of the step: its start, deadline and next request */
	int64_t failed_ms, silent_since_ms, survey_ms, renewed_ms;
	uint64_t failure; /* the incident */

	bool asked, force; /* by an operator, who waits */
	int64_t asked_ms;

	/* The attempt in hand. */
	int64_t attempt;
	uint64_t revision; /* of the ledger, that has it */
	bool surveyed, was_fenced, struck;
	enum need unwell_need; /* what the last health check said */
	char unwell[WHY_SIZE];
	int note_count;
	struct action notes[4];

	/* Until the card is cleared; see struct carried. */
	bool tried, retired, doubted, spared;
	enum need finding;
	char finding_why[WHY_SIZE];
	unsigned int told;
};

struct relief {
	bool on, told;
	int64_t since_ms, rest_until_ms;
	char why[64];
};

/* Jobs that come to a card while it is out of service. */
struct newcomers {
	int64_t out_ms, from_ms; /* or 0 */
	uint32_t ended[WORKLOADS_MAX], told[WORKLOADS_MAX];
};

struct reboot {
	enum {
		REBOOT_NONE,
		REBOOT_ANNOUNCED,
		REBOOT_STORING,
		REBOOT_OVER
	} stage;
	struct card *card;
	int64_t due_ms;
	uint64_t revision;
};

struct watched {
	struct card card;
	enum aw_state latch;  /* ok, failed or lost */
	unsigned int reasons; /* how often an event has given the card its reason */
	bool silent;
	bool carried; /* its latch or dead chips are an earlier daemon's, and not yet resumed */

	/* Recovery by its driver. */
	bool recovering;
	int64_t recovery_ends_ms, settled_ms, recovered_ms;
	/* An orderly removal or a driver reload. */
	int64_t away_until_ms, unbound_ms, found_ms;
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
		struct tally raisings;
	} warnings[WARNING_COUNT];
	struct reading ecc_corrected, ecc_uncorrected; /* as last accounted for */

	struct ladder ladder;
	struct relief relief;
	struct newcomers newcomers;
	struct tally opened[EVENT_KIND_COUNT]; /* incidents */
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
	bool own_fault, signalled, stuck;
	uint64_t incident;
	const struct card *faulted_on;
	const struct card *drains;   /* that waits for its memory */
	const struct card *relieves; /* that it was to be paused for */
};

/* An open incident, and how far it has been told. */
struct docket {
	struct incident *incident;
	int64_t degrades_until_ms;
	bool standing;	 /* a warning that waits for its all-clear */
	bool clearing;	 /* has had that, but another chip or code keeps the card unwell */
	bool wants_scan; /* its holders are to be completed from the next scan */
	bool quiet;	 /* an earlier daemon told it: it is news only if more is done */
	bool changed;	 /* in substance */
	bool repeated;	 /* only in its counts */
	bool news;	 /* worth another alert, though no graver */
	bool alerted;
	enum priority alerted_priority;
	enum aw_state alerted_state;
	int listed;		/* events and cards, to tell a new one from a repeat */
	uint64_t alerted_total; /* events */
	int64_t opened_ms, changed_ms, stored_ms, alerted_ms;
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
	struct tally opened[EVENT_KIND_COUNT]; /* incidents of no card */
	uint64_t stored_revision;	       /* of the ledger: the last that was tried */
	char store_error[128];
	struct reboot reboot;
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

static inline bool ladder_is_resetting(const struct card *card)
{
	return recovery_is_resetting(&card->recovery);
}

/* cards.c */
/* It is latched, or has a dead chip. */
bool card_is_down(const struct card *card);
/* Works out the state afresh, and publishes it if it or anything else has changed. */
void card_refresh(struct core *core, struct card *card, bool changed);
void card_clear(struct core *core, struct card *card, bool answers, bool by_operator);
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
/* Why nothing may be done to the card, or with NULL to any; or NULL. */
const char *hands_off(const struct core *core, const struct card *card);
/* Why the process must be left alone, or NULL. */
const char *protection(const struct core *core, const struct process *process);
/* Fences a latched card again. */
void contain_fence(struct core *core, struct card *card);
void contain_process(struct core *core, struct process *process, uint64_t incident);
void contain_card(struct core *core, struct docket *docket, struct card *card, enum aw_state latch);
void contain_chip(struct core *core, struct docket *docket, struct card *card, int chip);
/* card is NULL unless the fault was on just one. */
void contain_faulted(struct core *core, struct docket *docket, pid_t pid, const struct card *card);
void contain_cancel(struct core *core, struct card *card);
/* STAGE_NONE when no action of the incident is under way or to come. */
enum stage contain_stage(const struct core *core, const struct incident *incident);
void contain_tick(struct core *core);

/* ladder.c, reset.c, budget.c, reboot.c */
/* The card's holders are about to be ended. */
void ladder_begin(struct core *core, struct card *card);
void ladder_cleared(struct core *core, struct card *card, bool answers, bool by_operator);
/* Someone else may be resetting the card. */
void ladder_notice_reset(struct core *core, struct card *card);
/* thorough comes twice a second, as do the other two. */
void ladder_tick(struct core *core, struct card *card, bool thorough);
void budget_tick(struct core *core);
void reboot_tick(struct core *core);

/* relief.c */
void relief_result(struct core *core, struct process *process, enum action_kind action,
		   enum action_result result, const char *detail);
void relief_resume(struct core *core, struct process *process);
void relief_tick(struct core *core, struct card *card);

/* workloads.c */
void survivors_find(struct core *core, struct docket *docket, const struct card *card);
void newcomers_note_ended(struct card *card, const struct process *process);
void newcomers_tick(struct core *core, struct card *card);

/* floods.c */
/* Counts one more within the quiet period, and returns how many that makes. */
int tally_add(const struct core *core, struct tally *tally);
void flood_note_opening(struct core *core, struct incident *incident);
/* Whether the incident is to stay open for more. Makes it news when a summary is due. */
bool flood_goes_on(const struct core *core, struct docket *docket);

/* dockets.c */
/* Journals an action, and puts it in the place of the last like it. docket may be NULL. */
void docket_record(const struct core *core, struct docket *docket, struct action action,
		   const char *detail);
struct docket *docket_take(struct core *core, const struct event *event, const bdf_t *cards,
			   int card_count);
struct docket *docket_by_id(const struct core *core, uint64_t id);
/* Goes through the open incidents of a card, or with NULL all. Start with after = NULL. */
struct docket *docket_next(const struct core *core, const struct card *card,
			   const struct docket *after);
/* NOLINTBEGIN(bugprone-macro-parentheses): each is a declarator */
#define FOR_DOCKETS(each, core, card)                                     \
	for (struct docket *each = docket_next(core, card, NULL); (each); \
	     (each) = docket_next(core, card, each))
/* NOLINTEND(bugprone-macro-parentheses) */
void docket_touch(const struct core *core, struct docket *docket);
void docket_hush(struct core *core, struct docket *docket);
/* Makes it news, also if it was hushed or has been alerted. */
void docket_unhush(struct core *core, struct docket *docket);
void docket_all_clear(const struct core *core, struct docket *docket);
/* The all-clear, as soon as the vendor no longer calls the card unwell. */
void docket_end_warning(const struct core *core, struct docket *docket);
void dockets_tick(struct core *core);

/* witnesses.c */
/* Copies the card and its holders into the incident, as far as it lacks them. True if any. */
bool witnesses_gather(const struct core *core, struct incident *incident);
bool witnesses_add(struct incident *incident, const struct process *process,
		   const struct holding *holding);
void witnesses_update(const struct core *core, const struct process *process);

/* processes.c */
bool scan_is_fresh(const struct core *core, enum aw_vendor vendor);
void processes_tick(struct core *core);
void process_free(struct process *process);

/* warnings.c, memory_warnings.c */
void warnings_tick(struct core *core, struct card *card);
bool memory_grows(const struct core *core, const struct card *card, bool raised,
		  struct event *event, struct notes *notes);
bool memory_leaks(const struct core *core, const struct card *card, bool raised,
		  struct event *event, struct notes *notes);
