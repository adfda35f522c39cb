/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind core.h share. */
#pragma once

#include <accelward/proof.h>

#include "core/card/card.h"
#include "model/classify.h"
#include "model/event.h"
#include "vendor/traits.h"

#define NEVER_MS INT64_MAX
#define LONG_AGO_MS (INT64_MIN / 2)
#define OWN_EVENTS_MAX 8
#define PID_BUCKETS 256
/* In millidegrees: how far below the mark a hot card must get to count as cool. */
#define COOL_BY 3000

enum warning {
	WARNING_HEAT,
	WARNING_LINK,
	WARNING_GROWTH,
	WARNING_LEAK,
	WARNING_FANS,
	WARNING_COUNT,
};

/* How often something has happened since a time. */
struct burst_count {
	int64_t since_ms;
	int count;
};

/* What goes with a card's recovery.step. */
struct repair_private {
	int64_t since_ms, due_ms, ask_ms; /* of the step: its start, deadline and next request */
	int64_t failed_ms, silent_since_ms, survey_ms, renewed_ms;
	int64_t silent_ms; /* when it last was */
	uint64_t failure;  /* the incident */

	bool asked, force; /* by an operator, who waits */
	int64_t asked_ms;

	/* The attempt in hand. */
	int64_t attempt;
	uint64_t revision; /* of the budgets, that has it */
	bool surveyed;
	bool draining;	       /* the late jobs that it has ended */
	enum need unwell_need; /* what the last health check said */
	char unwell[WHY_SIZE];
	int note_count;
	struct action notes[4];

	/* Until the card is cleared; see struct saved_card. */
	bool tried, beyond_repair, doubted, ended_late_jobs;
	enum need finding;
	char finding_why[WHY_SIZE];
	unsigned int told;

	bool budget_cleared; /* likewise in struct saved_card */
};

struct heat_pause {
	bool on, told;
	int64_t since_ms, rest_until_ms;
	char why[64];
};

/* Jobs that come to a card while it is out of service. */
struct late_jobs {
	int64_t out_ms, from_ms; /* or 0 */
	uint32_t ended[LATE_JOBS_MAX], told[LATE_JOBS_MAX];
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

enum health_purpose {
	PURPOSE_NONE,
	PURPOSE_CLEAR,	 /* an operator's */
	PURPOSE_DROPOUT, /* that was never acted on */
	PURPOSE_AFTER_VM,
	PURPOSE_AFTER_PAST, /* a fault that came while nothing watched */
};

struct health_check {
	enum health_purpose purpose;
	uint64_t serial;
	int64_t ask_ms, due_ms, retry_until_ms;
	bool force;
	bool lifted;   /* its fence, for the check */
	bool clearing; /* it has passed */
	char found[WHY_SIZE];
};

/* An operator who waits for a fence. */
struct fence_request {
	bool waits, has_result;
	int64_t store_by_ms;
	char error[WHY_SIZE];
};

/* A card, with what only the core knows of it. */
struct card_private {
	struct card card;
	CARD_OWNED struct card_state state;
	int64_t silent_since_ms;

	/* Recovery by its driver, and other reasons for silence. */
	int64_t driver_deadline_ms, settled_ms, survived_ms;
	int64_t unbound_ms, probe_ms, peer_reset_ms;
	int64_t link_reset_ms, port_reset_ms; /* by the kernel and the platform, after an error */
	int64_t found_ms;
	int64_t resting[CHIPS_MAX][METRIC_COUNT]; /* each reading, when it last moved */
	bool removal_untold;
	int64_t silent_in_probe_ms; /* or 0; after a removal, only if that came just before it */

	bool suspected; /* and not yet asked */
	int64_t asked_ms;
	struct health_check check;
	int clears_due; /* ordered, and not yet answered */
	struct fence_request fence_request;

	struct aw_aer_memory aer[1 + AW_PATH_MAX]; /* its own, and its ports' */
	struct aw_bursts iommu, nonfatal;
	struct aw_bursts errors; /* its own uncorrectable ones, which a stall may follow */
	uint64_t correctable;
	int64_t correctable_since_ms;

	/* The chips whose holders are yet to be chosen for ending. */
	unsigned int ending;
	int64_t ending_since_ms;
	uint64_t chosen_in; /* one more than the scan that they were last chosen from; or 0 */

	struct warning_state {
		bool raised;
		int64_t changing_since_ms; /* the signs have said otherwise since; or NEVER_MS */
		struct burst_count raisings;
	} warnings[WARNING_COUNT];
	struct cooling cooling;
	int64_t at_limit_ms; /* its heat has been at the limit since; or NEVER_MS */
	bool at_limit_told;
	int64_t told_degrees;			       /* in its reason */
	struct reading ecc_corrected, ecc_uncorrected; /* as last accounted for */

	struct repair_private repair;
	struct heat_pause heat_pause;
	struct late_jobs late_jobs;
	struct burst_count opened[EVENT_KIND_COUNT]; /* incidents */
};

enum signal_stage {
	STAGE_NONE,
	STAGE_FAULTED, /* its own fault; it has time to end by itself */
	STAGE_CHOSEN,
	STAGE_TERMINATED,
	STAGE_KILLED,
	STAGE_DONE,
};

struct process_private {
	struct process process;
	struct process *same_bucket;
	uint64_t scan; /* the last that listed it */
	int64_t first_ms, listed_ms;
	enum signal_stage stage;
	int64_t stage_ms, due_ms;
	bool own_fault, signalled, stuck;
	uint64_t incident;
	const struct card *faulted_on;
	const struct card *ended_for; /* whose failure it is ended for */
	const struct card *drains;    /* that waits for its memory */
	struct card *paused_for;      /* that it was to be paused for */
};

/* An open incident, and how far it has been told. */
struct open_incident {
	struct incident *incident;
	struct progress progress;
	bool wants_scan;     /* its holders are to be completed from the next scan */
	bool suppressed;     /* an earlier daemon alerted it: it is news only if more is done */
	bool repeated;	     /* it has changed only in its counts */
	bool unsaved, saved; /* for the next daemon: since its last change; at all */
	bool reopened;	     /* its holders are yet to be looked for in this daemon's first scan */
	int listed;	     /* events and cards, to tell a new one from a repeat */
	int64_t changed_ms, stored_ms;
};

struct core_private {
	struct core core;
	const struct core_ops *ops;
	bool resumed;
	int own_event_count;
	struct own_event {
		struct event event;
		struct notes notes;
	} own_events[OWN_EVENTS_MAX];
	struct correlator correlator;
	struct open_incident *open_incidents; /* one for each place in the correlator */
	int open_end;			      /* none from here on is in use */
	struct process *by_pid[PID_BUCKETS];  /* newest first */
	int process_count;
	uint64_t serials, scans;
	int64_t scanned_ms[AW_VENDOR_COUNT]; /* when the last complete scan began */
	int64_t warned_ms, port_reset_ms;
	struct cpu_in_driver {
		int cpu;
		enum aw_vendor vendor;
		int64_t seen_ms;
	} cpu_in_driver;			     /* the last that was reported stuck in one */
	struct burst_count opened[EVENT_KIND_COUNT]; /* incidents of no card */
	uint64_t stored_revision;		     /* of the budgets: the last that was tried */
	char store_error[128];
	struct reboot reboot;
};

/* The structure that begins with what pointer points to. It is const if that is. */
#define OUTER(outer, inner, pointer)                                                     \
	((__typeof__(__builtin_choose_expr(                                              \
		__builtin_types_compatible_p(__typeof__(pointer), const struct inner *), \
		(const struct outer *)NULL, (struct outer *)NULL)))(pointer))
#define core_priv(pointer) OUTER(core_private, core, pointer)
#define card_priv(pointer) OUTER(card_private, card, pointer)
#define process_priv(pointer) OUTER(process_private, process, pointer)

static inline const struct core_ops *ops_of(const struct core *core)
{
	return core_priv(core)->ops;
}

static inline bool repair_is_resetting(const struct card *card)
{
	return step_is_resetting(&card->repair);
}

/* state.c */
bool scan_is_fresh(const struct core *core, enum aw_vendor vendor);
/* Whether it has cards, and each of them is. */
bool all_in_maintenance(const struct core *core, const struct incident *incident);
/* Why nothing may be done to the card, or with NULL to any; or NULL. */
const char *why_no_action(const struct core *core, const struct card *card);
void forget_faults(struct card *card);
/* An event that the core itself finds, now. */
struct event own_event(const struct core *core, const struct card *card, enum event_kind kind,
		       const char *signature);
/* The chip of the card that an event names, or -1. */
int card_chip_of(const struct card *card, const struct event *event);
int64_t card_hot_from(const struct core *core, const struct card *card);
/* Queues an event that the core has found itself. There is room for those of one card's turn. */
void raise_event(struct core *core, const struct event *event);
/* Has the budgets stored. */
void budgets_changed(struct core *core);
/* Counts one more within the quiet period, and returns how many that makes. */
int burst_count_add(const struct core *core, struct burst_count *bursts);

/* open_incidents.c */
/* Journals an action, and puts it in the place of the last like it. open may be NULL. */
void incident_record(const struct core *core, struct open_incident *open, struct action action,
		     const char *detail);
struct open_incident *incident_by_id(const struct core *core, uint64_t id);
/* Goes through the open incidents of a card, or with NULL all. Start with after = NULL. */
struct open_incident *next_open_incident(const struct core *core, const struct card *card,
					 const struct open_incident *after);
/* NOLINTBEGIN(bugprone-macro-parentheses): each is a declarator */
#define FOR_EACH_OPEN(each, core, card)                                                 \
	for (struct open_incident *each = next_open_incident(core, card, NULL); (each); \
	     (each) = next_open_incident(core, card, each))
/* NOLINTEND(bugprone-macro-parentheses) */
void incident_touch(const struct core *core, struct open_incident *open);
/* It takes no more events, and no longer degrades its cards. */
void incident_seal(struct open_incident *open);
/* Whether a card of it is down, other than this one, which may be NULL. */
bool incident_has_another_down(const struct core *core, const struct open_incident *open,
			       const struct card *card);
/* The card's state has changed. */
void incidents_follow_card(struct core *core, const struct card *card);
void incident_suppress(struct core *core, struct open_incident *open);
/* Makes it news, also if it was suppressed or has been alerted. */
void incident_unsuppress(struct core *core, struct open_incident *open);

/* core.c */
/* Ends an input: takes the queued events, reconciles each card, and publishes what has changed. */
void settle(struct core *core);

/* events.c */
void event_take(struct core *core, const struct event *event);

/* policy.c */
void policy_apply(struct core *core, struct open_incident *open, struct card *card,
		  const struct event *event);
/* For an event from before the daemon started, which may no longer hold. */
void policy_apply_past(struct core *core, struct open_incident *open, struct card *card,
		       const struct event *event);
/* Has the card asked soon, unless the event is only a remark or is the answer. */
void policy_suspect(struct card *card, const struct event *event);
void policy_tick(struct core *core, struct card *card);

/* reconcile.c */
void reconcile(struct core *core, struct card *card);
/* The open incident of the card's failure, else a new one: suppressed, if that was alerted. */
struct open_incident *failure_incident(struct core *core, const struct card *card,
				       const struct event *event, bool told);

/* processes.c */
void processes_tick(struct core *core);
void process_free(struct process *process);
