/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a soak. daemon/soak/ has its log and its verdict. */
#pragma once

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "server/server.h"
#include "soak/soak.h"
#include "vendor/load_tool.h"

/* plan.c: what is to be loaded, with what, and for how long. */
#define SERVERS_MAX 16
#define PROGRAMS_MAX (CARDS_MAX * CHIPS_MAX)

struct soak_options {
	const char *servers[SERVERS_MAX];
	int server_count;
	const char *model, *key_file, *load, *time, *tokens;
	bool quick;
};

/* Command lines that run side by side. Each ends with NULL. */
struct programs {
	int count;
	char **words[PROGRAMS_MAX];
};

struct plan {
	bool quick;
	enum load_kind load;
	int tokens;
	int server_count;
	struct server servers[SERVERS_MAX];
	struct programs computing; /* unless the load is a server's */
	struct programs copying;
	int64_t total_ms, spans_ms[PHASE_COUNT];
	char why_skipped[PHASE_COUNT][256]; /* of those with no time */
	int card_count;
	struct soak_card cards[CARDS_MAX];
};

/* Prints an error and returns false if there can be no soak. Free it either way. */
bool plan_make(const struct soak_options *options, char **card_names,
	       const struct host_status *status, struct plan *ret);
void plan_free(struct plan *plan);

/* run.c: goes through the phases, and leaves no load running. 0, or the first error of the log. */
int soak_run(const struct plan *plan, struct soak_log *log);

/* watch.c: samples the cards each second, and sees what must end a phase. */
struct watcher {
	struct soak_log *log;
	struct config config;
	int signals;
	int64_t began_ms, total_ms, sample_due_ms;
	int error; /* the first of the log */
	enum phase phase;
	struct soak_phase how; /* of that phase so far */
	bool interrupted;
	bool blind;	       /* a card's readings have stopped */
	bool expects_failures; /* of a server that is starting again */
	int refusals;
	char refusal[512]; /* the last, in the server's words */
};

int watch_begin(struct watcher *watcher, struct soak_log *log, int64_t total_ms);
int64_t watch_now_ms(const struct watcher *watcher);
/* It takes the reference. A line that does not reach the disk stops the soak. */
void watch_log(struct watcher *watcher, const char *type, json_t *line);
/* Writes how the phase stands. */
void watch_log_phase(struct watcher *watcher);
/* Ends the phase and the soak, unless something else has. */
void watch_stop(struct watcher *watcher, const char *format, ...) PRINTF(2, 3);
/* False: the phase must end, as how says. */
bool watch_until(struct watcher *watcher, int64_t until_ms);
/* The same, until the requests that are running have been answered. Of these, the second ends the
 * workers. */
bool watch_load_pause(struct watcher *watcher);
bool watch_load_end(struct watcher *watcher);
/* After a failure: gives the daemon time to say what it has seen. */
void watch_aftermath(struct watcher *watcher);
void watch_end(struct watcher *watcher);

/* readings.c: what the daemon says. */
/* A line for the log. */
json_t *readings_line(const struct soak *soak, const struct host_status *status,
		      const struct config *config);
bool temperature_is_known(const struct card_status *card);
/* What the incidents since the soak began, and any that stands, say of each suspect. */
void readings_of_incidents(const struct soak *soak, struct sign ret[SUSPECT_COUNT]);

/* progress.c: on standard error. */
void soak_show_progress(const struct watcher *watcher);
void soak_show_phase(const struct watcher *watcher);

/*
 * load.c: the load, as processes that each ask a server or run a program again and again. They end
 * when we do, however that is, and when load_keep_alive() has not been called for a while.
 */
struct load_work {
	const struct server *server; /* or NULL */
	struct generation generation;
	bool once;
	char **words;
};

struct load_report {
	enum {
		LOAD_ANSWERED,
		LOAD_REFUSED,
		LOAD_FAILED,
	} outcome;
	bool out_of_memory;
	struct load_failure failure; /* its tokens count for an answer too */
};

/* What the workers are told, and tell, in memory that they share with us. */
struct load_state {
	volatile bool finish, paused;
	volatile int asking; /* requests that await their answer */
	volatile int tokens;
};

/* The descriptor that shows a report, or a negative errno value. */
int load_begin(void);
int load_add(const struct load_work *work);
/* Those that have not ended. A report is readable before its worker is no longer counted. */
int load_count(void);
const struct load_state *load_state(void);
bool load_take_report(struct load_report *ret);
/* False if a worker has been ended by anyone but us. */
bool load_keep_alive(void);
/* Programs are stopped, and no request is made. Those that wait then all go on at once. */
void load_pause(bool paused);
/* Each request that runs is the last. */
void load_finish(void);
void load_stop(void);

/* In a worker. */
void load_tell(const struct load_report *report);
struct parser *out_of_memory_parser(bool *found);

/* program.c: in a worker, runs a program until it fails or the worker is told to end. */
void program_work(char **words, const struct load_state *state);
