/* SPDX-License-Identifier: GPL-2.0-only */
/* A host in miniature around the pure core: cards, jobs, a clock, and what became of decisions. */
#pragma once

#include "core/core.h"

#define JOBS_MAX 128
#define TOLD_MAX 128
#define CARD_BYTES (100 * GIB)

struct job {
	pid_t pid;
	struct card *card;
	int chip;
	int64_t bytes, growth; /* a second */
	struct identity identity;
	bool gone, listed;
	bool ignores_term, unkillable, dumps_core, unattributed;
	bool leaks; /* the driver keeps its memory when it ends */
	bool paused;
	int terms, kills, pauses;
};

/* An incident as last stored. */
struct told {
	enum event_kind kind;
	enum blame blame;
	enum aw_state state;
	bool suspected, over;
	int alerts, holder_count, observed;
	enum priority priority;
	char actions[512]; /* "fence:done sigterm:done " */
	char summary[768];
	char notes[4096];
};

/* What a card's sensors read, and by how much that changes each second. */
struct sensors {
	double celsius, warming, watts, busy;
	int64_t unowned;
};

/* How a card takes a reset. */
struct patient {
	bool incurable, hangs, refuses;
	int resets;
	int64_t made;	       /* the last attempt that was carried through */
	struct decision asked; /* the step that the core waits for, if it has a card */
};

extern struct world {
	struct core *core;
	struct sensors sensors[CARDS_MAX];
	bool scans_hang, identities_hang;
	int job_count;
	struct job jobs[JOBS_MAX];
	int fences, signals, alerts, incident_count;
	struct told told[TOLD_MAX];
	char last_alert[768];

	struct patient patients[CARDS_MAX];
	bool has_agent; /* the vendor's */
	bool disk_fails, disk_hangs;
	struct ledger disk;
	int resets, reboots, pauses, answers;
	bool answer_ok;
	char answer[512];
	void (*catch_up)(void); /* what a restarted daemon reads before it resumes */
	decision_sink *watcher; /* sees each decision first */
} world;

void world_start(const char *config);
void world_end(void);
/* Another daemon takes over, as after kill -9 or in a new boot. All cards get new pointers. */
void world_restart(bool new_boot);
void world_run(double seconds);
/* The newest incident, or one that is all zeros. */
const struct told *world_latest(void);

/* Card n is at bus n + 1, below a port of its own; with a switch, also below a port in common. */
struct card *world_card(enum aw_vendor vendor, int chips, bool behind_switch);
struct job *world_job(struct card *card, int percent, const char *name);
void world_exit(struct job *job);

/* A line from the kernel, now. */
struct event world_event(enum event_kind kind, enum effect effect, bdf_t device);
void world_raise(enum event_kind kind, enum effect effect, const struct card *card);
void world_aer(bdf_t device, enum severity severity, unsigned int bit);
void world_clear(const struct card *card, bool by_operator);
void world_dropout(struct card *card);
void world_page_fault(const struct job *job, enum severity severity);
