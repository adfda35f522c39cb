/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's state and judgement. Pure: facts and the time go in, and operations come out. Others
 * may read all of it, and write none.
 */
#pragma once

#include "config/config.h"
#include "core/card/recognise.h"
#include "core/incident/correlate.h"
#include "core/ops.h"
#include "core/verdict/verdict.h"
#include "model/budgets.h"
#include "model/usable.h"

/* The readings of a quiet card are at most this many sample intervals apart. */
#define QUIET_SAMPLES 12

struct core {
	CORE_OWNED struct config config; /* during maintenance its mode is observe ... */
	CORE_OWNED enum aw_mode mode;	 /* ... and this is the one that is configured */
	CORE_OWNED bool maintenance;	 /* of the whole host */
	CORE_OWNED int window_count;
	CORE_OWNED bdf_t windows[CARDS_MAX]; /* the cards that are in maintenance by themselves */
	CORE_OWNED int64_t now_ms, wall_ms;
	CORE_OWNED uint64_t next_id;
	CORE_OWNED struct budgets budgets;
	CORE_OWNED struct recent_faults recent_faults;
	CORE_OWNED struct bmc bmc;
	CORE_OWNED int card_count;
	/* In order of arrival; a card that goes stays listed. */
	struct card *CORE_OWNED cards[CARDS_MAX];
	struct process *CORE_OWNED processes;
};

/* It takes inputs at once, and acts on them from core_resume() on. */
struct core *core_new(const struct config *config, const struct core_ops *ops);
void core_free(struct core *core);
void core_set_time(struct core *core, int64_t now_ms, int64_t wall_ms);

/* Each also suspends action until core_resume(), so that the module can be told first. */
void core_configure(struct core *core, const struct config *config);
void core_maintenance(struct core *core, bool on);
/* The card need not be there. False if there is no room. */
bool core_card_maintenance(struct core *core, bdf_t device, bool on);
/* Reconciles every card. */
void core_resume(struct core *core);

/* Does what is due. Call it after each input, and every second, or ten times that while busy. */
void core_tick(struct core *core);
bool core_is_busy(const struct core *core);
/* Whether a card's health is being checked, other than after a reset. */
bool core_is_checking(const struct core *core);
/* Stores and alerts all that is waiting, as before a stop. */
void core_flush(struct core *core);

static inline bool core_acts(const struct core *core)
{
	return core->config.mode == AW_MODE_CONTAIN;
}

/* Whether the card at this address is in maintenance by itself. */
bool core_has_window(const struct core *core, bdf_t device);
/* By itself, or with the whole host. */
bool core_in_maintenance(const struct core *core, const struct card *card);

/* Cards. */

struct card *core_card(const struct core *core, bdf_t device);
/* Its place in cards[], which never changes. */
int core_card_index(const struct core *core, const struct card *card);
/* A card is there: new, back, or with another driver. NULL when there is no room. */
struct card *core_card_present(struct core *core, const struct card_place *place);
/* A driver has begun to probe it, or is done. */
void core_card_probing(struct core *core, struct card *card, bool probing);
void core_card_assigned(struct core *core, struct card *card, bool assigned);
/* The kernel has removed it. */
void core_card_absent(struct core *core, struct card *card);
/* Another card has been at its address since that time. notice is the incident that tells it. */
void core_card_replaced(struct core *core, struct card *card, int64_t since_ms, uint64_t notice);
/* A card that had already gone when the daemon started. */
struct card *core_card_remembered(struct core *core, const struct card_place *place);
/* Its driver, or our own reset, is at work on it: silence is expected. */
bool core_card_is_resetting(const struct card *card);
void core_card_answers(struct core *core, struct card *card, bool answers);
/* True if it has moved by more than noise. */
bool core_reading(struct core *core, struct card *card, int chip, enum metric metric,
		  int64_t value);
/* Where the card's own limits are not known, width_max is 0 and speed_max is its port's. */
void core_card_link(struct core *core, struct card *card, struct link link);
void core_card_versions(struct core *core, struct card *card, const struct card_versions *versions);
void core_card_counters(struct card *card, const struct card_counters *counters);
void core_chip_ids(struct card *card, int chip, const struct chip_ids *ids);

enum usable core_chip_usable(const struct core *core, const struct card *card, int chip);
/* Fills in whether the row's chip is usable, why not, and its jobs. */
void core_chip_service(const struct core *core, const struct card *card, struct usable_chip *chip);

/* The BMC. */

void core_bmc(struct core *core, const struct bmc_readings *readings);
/* Whether a card is so near its limit that the fans should have followed it. */
bool core_card_is_warm(const struct core *core, const struct card *card);

/* Events. */

/* The cards that an event concerns. Returns how many, or -1 if it is none of our business. */
int core_cards_of(const struct core *core, const struct event *event, bdf_t ret[CARDS_MAX]);
void core_event(struct core *core, const struct event *event);
/* Takes over an incident that is complete, verdict included: numbers, stores and alerts it. */
void core_file(struct core *core, struct incident *incident);

/* Calls back with each CPU that is stuck now, and its incident. */
void core_each_stall(const struct core *core,
		     void (*each)(void *data, const struct stall *stall, uint64_t incident),
		     void *data);

/* Calls back with each job that has lately printed a timeout, and lives on. */
void core_each_stuck_job(const struct core *core,
			 void (*each)(void *data, pid_t pid, const struct incident *incident),
			 void *data);

/* The open incident that tells of a probed server's hang, by its event's signature; or 0. */
uint64_t core_server_incident(const struct core *core, const char *signature);

/* Calls back with the first event of each standing incident of lost coverage or a bad config. */
void core_each_gap(const struct core *core, event_sink *each, void *data);

/* What was wrong before the daemon started. */

#define LATE_JOBS_MAX 8

struct saved_card {
	enum aw_state latch; /* ok, failed or lost */
	unsigned int lost_chips;
	char reason[192];
	uint64_t incident;
	/* As in struct card_state. */
	unsigned int contained;
	bool alerted, dropout_only, acted, withheld, spared, fence_wanted, operator_alerted;
	enum fence fence;
	struct operator_fence operator_fence;

	enum step step;
	int64_t due_ms, attempt;
	bool tried, beyond_repair; /* no reset by policy: it has had one; none would help */
	bool ended_late_jobs;
	bool budget_cleared; /* in this boot, the budgets were told to keep it out no longer */
	enum need finding;
	char finding_why[WHY_SIZE];
	unsigned int told; /* a bit for each need that has been alerted */
	uint32_t late_jobs[LATE_JOBS_MAX];
};

/* What a later daemon must know. False if there is nothing. */
bool core_card_save(const struct card *card, struct saved_card *ret);

/* Takes over an incident that an earlier daemon had open. It comes before core_card_restore(). */
void core_reopen(struct core *core, struct incident *incident, const struct progress *progress);
/* What an earlier daemon knew. Nothing is done about it until core_resume(). */
void core_card_restore(struct core *core, struct card *card, const struct saved_card *saved);
/*
 * What the module holds: its latch as an event, or NULL, and its fence. Whatever is news is
 * reported and reconciled.
 */
void core_adopt(struct core *core, struct card *card, const struct event *latch, enum fence fence);
/* A module has been loaded, and knows of no fence. */
void core_fences_lost(struct core *core);
/* A stored incident, with what it says of earlier faults, or NULL. */
void core_recall(struct core *core, uint64_t id, const struct recent_fault *recent_fault);
/* The verdicts read these from now on. They stay the caller's. */
void core_recall_cards(struct core *core, const struct card_records *records);
void core_budgets_loaded(struct core *core, const struct budgets *budgets);

/* An operator's requests. Each gets an answer, through the operation of that name. */

void core_fence_ask(struct core *core, struct card *card, const char *reason);
/* The operator's word stands for proof. */
void core_fail_ask(struct core *core, struct card *card, const char *reason);
/* force leaves out the health check. */
void core_clear_ask(struct core *core, struct card *card, bool force);
/* force goes past the budget. */
void core_reset_ask(struct core *core, struct card *card, bool force);
/* The module has made a fence in an operator's name: ours, or one through sysfs. */
void core_operator_fenced(struct core *core, struct card *card, enum fence fence);

/* Recovery. */

/* No reset can help the card, so the policy tries none. */
void core_card_give_up(struct core *core, struct card *card, const char *why);
/* Resumes all that are paused for heat, as before a stop. */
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
/* The caller has tried to get a hold on it, and has read its name, or NULL. */
void core_process_pinned(struct process *process, bool pinned, const char *name);
void core_process_identified(struct core *core, struct process *process,
			     const struct identity *identity);
void core_process_exited(struct core *core, struct process *process);

/* Results. The module also fences and clears unasked. */

void core_fence_result(struct core *core, struct card *card, struct fence_result result);
/* error is NULL if the card was cleared. Otherwise nothing has changed. */
void core_clear_result(struct core *core, struct card *card, enum need need, const char *error);
void core_health_result(struct core *core, struct card *card, uint64_t serial,
			const struct health_report *report);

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
void core_budgets_stored(struct core *core, uint64_t revision, const char *error);
void core_reboot_result(struct core *core, const char *error);
/* How many more reboots or resets of the host its budget allows now. */
int core_reboots_left(const struct core *core);
/* The last boot ended in a reset of ours. wall_ms tells it from others, so it counts once. */
void core_host_was_reset(struct core *core, int64_t wall_ms);
/* Whether the reboot that was ordered is still called for. */
bool core_reboot_is_wanted(const struct core *core);
