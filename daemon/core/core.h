/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's state and judgement. Pure: facts and the time go in, and decisions come out.
 */
#pragma once

#include "core/fold.h"
#include "core/precedents.h"
#include "model/config.h"
#include "model/ledger.h"

enum decision_kind {
	DECISION_CARD,	  /* card changed: publish it */
	DECISION_SAMPLE,  /* list the holders of card's vendor now */
	DECISION_FENCE,	  /* answer with core_fence_result() */
	DECISION_SIGNAL,  /* answer with core_signal_result() */
	DECISION_STORE,	  /* incident is new or has changed */
	DECISION_ALERT,	  /* incident is news to the operator */
	DECISION_FORGET,  /* process is about to be freed */
	DECISION_ACTED,	  /* deed has its result: journal it */
	DECISION_LEDGER,  /* store the ledger, and answer with core_ledger_stored() */
	DECISION_STEP,	  /* answer with core_step_result(); STEP_CLEAR as any clear is answered */
	DECISION_UNFENCE, /* stop holding card's fence, for its reset, and keep its latch */
	DECISION_REFENCE, /* put an operator's fence back */
	DECISION_FIND_AGENT, /* if the vendor's software resets cards here: core_agent_found() */
	DECISION_ANSWER,     /* ok and text, for the operator who asked for card's reset */
	DECISION_REBOOT,     /* answer with core_reboot_result() */
};

struct decision {
	enum decision_kind kind;
	const struct card *card;
	const struct process *process;
	enum aw_state latch; /* what the card is fenced for: failed or lost */
	enum action_kind action;
	bool spare_core_dump; /* do not signal a process that is writing one */
	const struct incident *incident;
	const struct action *deed;
	enum step step;
	int64_t attempt; /* tells one reset from the next; 0 if the vendor's agent makes it */
	bool ok;
	const char *text; /* follows the card's title */
};

/* It may call back only to give a result. */
typedef void decision_sink(void *data, const struct decision *decision);

struct core {
	struct config config;
	int64_t now_ms, wall_ms; /* the caller keeps these current */
	uint64_t next_id;
	bool maintenance;
	struct ledger ledger; /* the caller loads it before the first tick */
	struct precedents precedents;
	int card_count;
	struct card *cards[CARDS_MAX]; /* in order of arrival; a card that goes stays listed */
	struct process *processes;
};

struct core *core_new(const struct config *config, decision_sink *sink, void *data);
void core_free(struct core *core);

/* Does what is due. Call it after each input, and every second, or ten times that while busy. */
void core_tick(struct core *core);
bool core_is_busy(const struct core *core);
/* Stores and alerts all that is waiting, as before a stop. */
void core_flush(struct core *core);

static inline bool core_acts(const struct core *core)
{
	return core->config.mode == AW_MODE_CONTAIN && !core->maintenance;
}

/* At its end, the cards that failed meanwhile and have not been cleared are contained. */
void core_maintenance(struct core *core, bool on);
/* It failed during maintenance, and has not been contained. */
bool core_card_was_spared(const struct card *card);

/* Cards. */

struct card *core_card(const struct core *core, bdf_t device);
/* Its place in cards[], which never changes. */
int core_card_index(const struct core *core, const struct card *card);
/* A card is there: new, back, or with another driver. NULL when there is no room. */
struct card *core_card_present(struct core *core, const struct card_place *place);
/* The kernel has removed it. */
void core_card_absent(struct core *core, struct card *card);
/* A card that had already gone when the daemon started. */
struct card *core_card_remembered(struct core *core, const struct card_place *place);
/* Its driver, or our own reset, is at work on it: silence is expected. */
bool core_card_is_resetting(const struct card *card);
void core_card_answers(struct core *core, struct card *card, bool answers);
void core_reading(struct core *core, struct card *card, int chip, enum metric metric,
		  int64_t value);

/* Events. */

/* The cards that an event concerns. Returns how many, or -1 if it is none of our business. */
int core_cards_of(const struct core *core, const struct event *event, bdf_t ret[CARDS_MAX]);
void core_event(struct core *core, const struct event *event);
/* Takes over an incident that is complete, verdict included: numbers, stores and alerts it. */
void core_file(struct core *core, struct incident *incident);

/* What was wrong before the daemon started. */

#define WORKLOADS_MAX 8

struct carried {
	enum aw_state latch; /* ok, failed or lost */
	unsigned int lost_chips;
	bool fenced;
	enum step step;
	int64_t due_ms, attempt;
	bool tried, retired; /* no reset by policy: it has had one; none would help */
	bool spared;
	enum need finding;
	char finding_why[WHY_SIZE];
	unsigned int told; /* a bit for each need that has been alerted */
	uint32_t newcomers[WORKLOADS_MAX];
};

/* What a later daemon must know. False if there is nothing. */
bool core_card_to_carry(const struct card *card, struct carried *ret);

/* What an earlier daemon knew. Nothing is done about it until core_resume(). */
void core_card_carry(struct core *core, struct card *card, const struct carried *carried);
/* Finishes the containment of what was carried and has not been cleared since. */
void core_resume(struct core *core);
/* The module has latched the card, and no daemon has acted on that: reports and contains it. */
void core_adopt(struct core *core, struct card *card, const struct event *event);

/* Recovery. */

/* An operator's request, which gets one DECISION_ANSWER. force goes past the budget. */
void core_reset_ask(struct core *core, struct card *card, bool force);
/* No reset can help the card, so the policy tries none. */
void core_card_retire(struct core *core, struct card *card, const char *why);
/* Resumes all that relief has paused, as before a stop. */
void core_resume_paused(struct core *core);

/* Processes. */

/* With no device: the driver lists the process, and it has no memory or is unattributed. */
struct listing {
	pid_t pid;
	bdf_t device;
	int chip;
	uint64_t bytes;
	bool unattributed;
};

struct scan {
	enum aw_vendor vendor;
	int64_t started_ms;
	bool complete; /* a process that it lacks is no longer listed */
	size_t count;
	const struct listing *listings;
};

void core_scan(struct core *core, const struct scan *scan);
/* The newest process with this pid, even if it has exited; or NULL. */
struct process *core_process(const struct core *core, pid_t pid);
void core_process_identified(struct core *core, struct process *process,
			     const struct identity *identity);
void core_process_exited(struct core *core, struct process *process);

/* Results, which may also come unasked: the module fences by itself. */

void core_fence_result(struct core *core, struct card *card, enum action_result result,
		       const char *detail);
/* RESULT_PENDING: not now; ask again later. */
void core_signal_result(struct core *core, const struct process *process, enum action_kind action,
			enum action_result result, const char *detail);

struct step_result {
	enum step step;
	int64_t attempt;
	enum action_result result; /* RESULT_PENDING: not well yet; check again */
	enum need need;		   /* unless done; NEED_NOTHING leaves it to the core */
	char detail[WHY_SIZE];
};

void core_step_result(struct core *core, struct card *card, const struct step_result *result);
void core_agent_found(struct core *core, struct card *card, const char *name);
/* For these, error is NULL on success. */
void core_ledger_stored(struct core *core, uint64_t revision, const char *error);
void core_reboot_result(struct core *core, const char *error);
