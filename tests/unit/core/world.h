/* SPDX-License-Identifier: GPL-2.0-only */
/* A host in miniature around the pure core: cards, jobs, a clock, and what became of its
 * operations. */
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

/* How a card takes a reset and a health check, and what the core waits for. */
struct patient {
	bool incurable, hangs, refuses;
	bool fails_test, test_goes_on;
	bool not_asked; /* its health check cannot ask its chips */
	bool needs_dma; /* to answer its health check */
	int resets, tests;
	int64_t made; /* the last attempt that was carried through */
	bool fenced, silent;

	enum step step;
	int64_t attempt;
	uint64_t check;
	bool find_agent, clear, force;
};

/* Each sees an operation before it is carried out. Any may be NULL. */
struct watcher {
	void (*fence)(const struct card *card, const struct fence_order *order);
	void (*unfence)(const struct card *card);
	void (*signal)(const struct process *process, enum action_kind action);
	void (*reset)(const struct card *card);
	void (*reboot)(const struct card *card);
	void (*publish)(const struct card *card);
	void (*cleared)(const struct card *card, bool by_operator);
	void (*alert)(const struct incident *incident);
	void (*action)(const struct action *action);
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
	struct budgets disk;
	int resets, reboots, pauses, answers;
	bool answer_ok;
	char answer[512];
	void (*catch_up)(void); /* what a restarted daemon reads before it resumes */
	bool cards_not_polled;	/* as on arm64 */
	int operations, asks, checks;
	struct watcher watcher;
} world;

void world_start(const char *config);
void world_end(void);
/* Another daemon takes over, as after kill -9 or in a new boot. All cards get new pointers. */
void world_restart(bool new_boot);
/* The module is loaded anew. Its fences stay in the hardware. */
void world_reload_module(void);
void world_set_mode(enum aw_mode mode);
void world_maintenance(bool on);
void world_card_maintenance(const struct card *card, bool on);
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
/* An operator's, through sysfs: there is no health check. */
void world_clear(struct card *card);
void world_revive(struct card *card);
void world_set_driver(struct card *card, const char *driver);
void world_dropout(struct card *card);
void world_page_fault(const struct job *job, enum severity severity);
