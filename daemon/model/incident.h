/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of one failure, with the recent past of its card and holders, a verdict and actions.
 */
#pragma once

#include "model/bmc.h"
#include "model/card.h"
#include "model/event.h"
#include "model/holder.h"

#define INCIDENT_EVENTS_MAX 24
#define INCIDENT_HOLDERS_MAX 256
#define INCIDENT_STALLS_MAX 16
/* A CPU that is stuck for this long is unlikely to come back by itself. */
#define STALL_LONG_MS MINUTE_MS

/* As the journal has them. */
enum priority {
	PRIORITY_CRITICAL = 2,
	PRIORITY_ERROR,
	PRIORITY_WARNING,
	PRIORITY_NOTICE,
	PRIORITY_INFO,
};

enum action_kind {
	ACTION_FENCE,
	ACTION_CLEAR,
	ACTION_SIGTERM,
	ACTION_SIGKILL,
	ACTION_DRAIN, /* a holder's memory came back */
	ACTION_RESET,
	ACTION_CHECK,
	ACTION_PROBATION,
	ACTION_REBOOT,
	ACTION_PAUSE,
	ACTION_RESUME,
	ACTION_TEST,
};

enum action_result {
	RESULT_PENDING,
	RESULT_DONE,
	RESULT_FAILED,
	RESULT_OBSERVED,
};

struct action {
	enum action_kind kind;
	enum action_result result;
	bdf_t device;
	pid_t pid;
	bool ended; /* the process has since exited */
	char detail[WHY_SIZE];
};

/* A holder as it was when the incident began. */
struct holder {
	uint64_t serial; /* of its process; 0 if only an earlier daemon has seen that */
	pid_t pid;
	struct identity identity;
	struct holding holding;
	bool exited; /* by now */
};

/* One CPU's stall, or with cpu -1 that of a CPU which the kernel did not name. */
struct stall {
	int cpu;
	int64_t since_ms, seen_ms;
	enum {
		STALL_GOES_ON,
		STALL_ENDED,
		STALL_UNREPORTED, /* no end was seen, and its reports have stopped */
	} state;
};

/* What the host sees of a job that says it is stuck. */
enum hang_sign {
	HANG_CARD_ANSWERS = 1 << 0, /* and is well, since then */
	HANG_HOLDER_BLOCKED = 1 << 1,
	HANG_VENDOR_SILENT = 1 << 2,
	HANG_RANK_FAILED = 1 << 3,
};

struct incident {
	uint64_t id;
	uint64_t cause;		   /* the incident that this one is a side effect of, or 0 */
	int64_t first_ms, last_ms; /* of its events */
	int64_t wall_ms;
	enum event_kind kind; /* of the first cause */
	bdf_t device;	      /* the card, else the source of the first cause, else none */
	int card_count;
	bdf_t cards[CARDS_MAX]; /* all that are concerned: several for a fault of a shared port */

	bool held;    /* stays open, however quiet */
	bool sealed;  /* takes no more events */
	bool gathers; /* takes all minor events of its kind and place, so that they raise no alerts
		       */
	bool in_maintenance;

	int event_count;
	struct event *events;	  /* the first cause first; the rest followed from it */
	uint64_t events_left_out; /* past INCIDENT_EVENTS_MAX */
	struct notes notes;	  /* that came with the events */

	struct card *card; /* as it was at the start; NULL with no inventory */
	int64_t hot_from;  /* its temperature warning level, in millidegrees */
	struct bmc bmc;	   /* at the start, if that was fresh */
	struct bmc_evidence bmc_evidence;
	enum aw_state state;
	unsigned int lost_chips; /* a bit for each dead chip of a card that runs on */
	bool shared_port;	 /* all the cards under one port failed: */
	bdf_t shared_port_device;
	int holder_count;
	struct holder *holders; /* largest first */
	int survivor_count;
	struct holder *survivors; /* the ranks that its holders' jobs have on other chips */
	int stall_count;
	struct stall stalls[INCIDENT_STALLS_MAX];
	bool life_fails;	 /* the host fails its test of life */
	char life_news[448];	 /* the latest on that, in sentences; or empty */
	unsigned int hang_signs; /* of a stuck job: enum hang_sign */

	pid_t unkillable; /* a holder that has outlived SIGKILL, or 0 */
	bool needs_power_cycle;
	bool answers_again; /* its card, which had dropped out */
	int action_count;
	struct action *actions;

	enum priority priority;
	enum priority worst_alert; /* so far */
	enum blame blame;
	bool suspected; /* the blame rests on a trend, and is not proven */
	bool over;	/* a warning that got its all-clear */
	char summary[1280];
	bool names_next_step; /* the summary ends with one of its own */
	struct notes verdict;
};

/* How far an open incident has been told, and what it still does to its cards. */
struct progress {
	int64_t degrades_until_ms;
	bool awaits_all_clear;
	bool clearing; /* has had that, but another chip or code keeps the card unwell */
	bool changed;  /* in substance */
	bool news;     /* worth another alert, though no more severe */
	bool alerted;
	enum priority alerted_priority;
	enum aw_state alerted_state;
	uint64_t alerted_total;
	int64_t opened_ms, alerted_ms;
};

struct incident *incident_new(void);
void incident_free(struct incident *incident);

/* Counts a repeat, or lists the event. True if it was new. Its notes are copied. */
bool incident_add_event(struct incident *incident, const struct event *event);
void incident_add_card(struct incident *incident, bdf_t device);
bool incident_has_card(const struct incident *incident, bdf_t device);
/* These return NULL when there is no room. The pointer lasts until the next is added. */
struct holder *incident_add_holder(struct incident *incident, const struct holder *holder);
/* Also NULL for one that it has. */
struct holder *incident_add_survivor(struct incident *incident, const struct holder *holder);
struct action *incident_add_action(struct incident *incident, const struct action *action);

struct action *incident_action(const struct incident *incident, enum action_kind kind, bdf_t device,
			       pid_t pid);
/* With repeats, and those left out. */
uint64_t incident_event_total(const struct incident *incident);
const struct event *incident_find(const struct incident *incident, enum event_kind kind);
/* Of its card, else as its events say. */
enum aw_vendor incident_vendor(const struct incident *incident);
/* The holder that its first cause names, or NULL. */
const struct holder *incident_culprit(const struct incident *incident);

/* The longest stall that goes on, else the longest of all, or NULL. */
const struct stall *incident_stall(const struct incident *incident);
bool incident_is_stalled(const struct incident *incident);

const char *priority_name(enum priority priority);
/* PRIORITY_INFO for a word that is none. */
enum priority priority_of_name(const char *name);
const char *action_name(enum action_kind kind);
const char *action_result_name(enum action_result result);
