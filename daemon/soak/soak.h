/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A load test: its log, and the verdict that is made from the log alone. accelwardctl runs the
 * test, and the daemon reports it, if need be in the next boot. docs/reference/soak.md has the
 * rules.
 */
#pragma once

#include "model/bmc.h"
#include "recorder/postmortem/postmortem.h"

/* In the order in which they run. */
enum phase {
	PHASE_IDLE,
	PHASE_MEMORY,
	PHASE_LINK,
	PHASE_HEAT,
	PHASE_POWER,
	PHASE_LENGTH,
	PHASE_COUNT,
};

/* From END_OPEN on, the soak ends with the phase. */
enum phase_end {
	END_NOT_BEGUN,
	END_DONE,
	END_SKIPPED,
	END_OPEN,
	END_STOPPED, /* by the operator, or because the soak could not go on safely */
	END_HOT,
	END_LOAD_FAILED,
	END_CARD_FAILED,
	END_HOST_DOWN,
	END_COUNT,
};

/* In the order in which equal answers take the blame. */
enum soak_suspect {
	SUSPECT_HEAT,
	SUSPECT_POWER,
	SUSPECT_MEMORY,
	SUSPECT_LINK,
	SUSPECT_SOFTWARE,
	SUSPECT_CARD,
	SUSPECT_COUNT, /* in a verdict: the cause is not known */
};

enum load_kind {
	LOAD_SERVER,
	LOAD_COMMAND,
	LOAD_TOOL,
	LOAD_KIND_COUNT,
};

/* In the units of the status. */
enum soak_quantity {
	QUANTITY_TEMPERATURE,
	QUANTITY_TEMPERATURE_LIMIT,
	QUANTITY_HOT_FROM, /* where the soak stops */
	QUANTITY_POWER,
	QUANTITY_UTILISATION,
	QUANTITY_MEMORY_USED, /* of the card's fullest chip */
	QUANTITY_MEMORY_TOTAL,
	QUANTITY_FREQUENCY,
	QUANTITY_FREQUENCY_MAX,
	QUANTITY_LINK_ERRORS, /* these three are counts since any time */
	QUANTITY_AER_CORRECTABLE,
	QUANTITY_AER_UNCORRECTABLE,
	QUANTITY_LINK_WIDTH,
	/* Of the host. So is QUANTITY_POWER. */
	QUANTITY_FAN_RPM,
	QUANTITY_FAN_PERCENT,
	QUANTITY_INLET_TEMPERATURE,
	QUANTITY_LOAD,	 /* how many requests or commands are running */
	QUANTITY_TOKENS, /* of the long answer so far */
	QUANTITY_COUNT,
};

/* In place of a card's index. */
#define SOAK_HOST (-1)

struct soak_card {
	bdf_t device;
	bool tested; /* the others are only watched */
	char serial[48];
};

struct soak_phase {
	enum phase_end end;
	int64_t from_ms, to_ms; /* all times are since the soak began */
	int card;		/* that ended it, or SOAK_HOST */
	int answers;
	int longest; /* in tokens: the prompt in the memory phase, and otherwise the answer */
	char why[512];
};

struct load_failure {
	int64_t at_ms;
	int prompt_tokens, tokens;
	char what[192];	 /* in our words */
	char quote[512]; /* in the load's own, which only root may see */
};

/* What is known for or against one suspect. */
struct sign {
	enum factor_answer answer;
	int card; /* or SOAK_HOST */
	char reason[640];
};

struct soak {
	int64_t wall_ms, uptime_ms;
	uint64_t boot;
	char host[65];
	bool quick;
	enum load_kind load;
	int tokens;
	int card_count;
	struct soak_card cards[CARDS_MAX];

	struct soak_phase phases[PHASE_COUNT];
	int failure_count;
	struct load_failure failures[2];  /* the first, and its repeat */
	struct sign signs[SUSPECT_COUNT]; /* from the daemon's incidents and the post-mortem */
	int64_t last_ms;
	int64_t edge_ms; /* when the load was last switched on from nothing, or -1 */
	bool hung;	 /* the host went down by a panic or its watchdog */
	bool over;
	uint64_t incident; /* that reported it, or 0 */

	struct bmc_readings bmc; /* the latest, as of ... */
	int64_t bmc_ms;		 /* ... this time, or -1 */
	struct fans fans_at_rest;
	enum fan_response fans; /* to the load so far */

	size_t sample_count;
	struct soak_sample {
		int64_t at_ms;
		float (*values)[QUANTITY_COUNT]; /* the host's, and then each card's */
	} * samples;
};

/* names.c: as JSON has them. */
const char *phase_name(enum phase phase);
const char *phase_end_name(enum phase_end end);
const char *suspect_name(enum soak_suspect suspect);
const char *load_kind_name(enum load_kind kind);
const char *quantity_name(enum soak_quantity quantity);
/* For people. */
const char *phase_title(enum phase phase);
const char *suspect_title(enum soak_suspect suspect);

/* log.c: the log is JSON Lines. Whoever writes a line takes it in as a later reader would. */
#define SOAK_FOLDER STATE_FOLDER "/soaks"
/* The soak that runs, or has yet to be reported. It is locked while it runs. */
#define SOAK_PATH SOAK_FOLDER "/current.jsonl"

struct soak_log {
	int fd;
	struct soak soak;
};

/* -EEXIST: the last one has not been reported. It takes the reference to the first line. */
int soak_log_create(struct soak_log *ret, json_t *line);
/*
 * To add to it, it takes the lock, and -EWOULDBLOCK says that the soak still runs. -EBADMSG: it is
 * no such log. -EPROTO: a later release wrote it. Close it after an error too.
 */
int soak_log_open(struct soak_log *ret, const char *path, bool to_add);
/* It takes the reference. The line is on the disk on return. */
int soak_log_add(struct soak_log *log, const char *type, int64_t at_ms, json_t *line);
int soak_log_end_phase(struct soak_log *log, int64_t at_ms, enum phase phase,
		       const struct soak_phase *how);
int soak_log_sign(struct soak_log *log, int64_t at_ms, enum soak_suspect suspect,
		  const struct sign *sign);
/* Sets "device", unless the card is SOAK_HOST. */
void soak_put_card(json_t *line, const struct soak *soak, int card);
void soak_log_close(struct soak_log *log);
#define AUTO_SOAK_LOG __attribute__((cleanup(soak_log_close)))

/* Moves the current log among the earlier ones, and drops the oldest of those. */
int soak_log_put_away(void);
/* The current log, else the newest of the earlier ones. False if there is none. */
bool soak_log_newest(struct path *ret);

/* lines.c */
#define SOAK_FORMAT 1
/* False if it is out of place, or there is no memory for it. */
bool soak_take_line(struct soak *soak, const json_t *line);

/* ending.c: ends the log of a soak that did not end it, from the post-mortem of its boot. */
int soak_log_finish(struct soak_log *log);

/* samples.c */
/* NAN if it is not known. */
static inline double soak_value(const struct soak *soak, size_t sample, int card,
				enum soak_quantity quantity)
{
	return soak->samples[sample].values[card + 1][quantity];
}

/* Of the known values in a span of time. With none, all are NAN. */
struct value_range {
	double first, last, lowest, highest, mean;
	double rises; /* added up, so that a count that starts again loses nothing */
};

struct value_range soak_extent(const struct soak *soak, int card, enum soak_quantity quantity,
			       int64_t from_ms, int64_t to_ms);
/* The mean over the later half of the idle phase. */
double soak_at_rest(const struct soak *soak, int card, enum soak_quantity quantity);

/* How a card answered the load, in samples. */
struct response {
	int loaded; /* while the load was on */
	int known;  /* from the first of those on, with a reading that could show work */
	int worked; /* of those */
	int starts; /* from rest to work */
};

struct response soak_response(const struct soak *soak, int card, int64_t from_ms, int64_t to_ms);
/* The index of a card, or SOAK_HOST. */
int soak_card_index(const struct soak *soak, bdf_t device);
/* The phase that ended the soak early, or PHASE_COUNT. */
enum phase soak_last_phase(const struct soak *soak);
/* When that was: the first failure, and not the wait that follows it. Else the last line. */
int64_t soak_ended_ms(const struct soak *soak);

/* The verdict. Pure: the daemon and accelwardctl come to the same one. */
enum soak_result {
	SOAK_PASS,
	SOAK_FAIL,
	SOAK_INCOMPLETE,
};

enum phase_result {
	PHASE_PASSED,
	PHASE_FAILED,
	PHASE_STOPPED,
	PHASE_SKIPPED,
	PHASE_UNREACHED,
};

struct soak_verdict {
	enum soak_result result;
	enum soak_suspect cause;
	bool proven;
	int card; /* or SOAK_HOST */
	struct phase_verdict {
		enum phase_result result;
		char why[1024];
	} phases[PHASE_COUNT];
	bool missed[CARDS_MAX]; /* some phase did not reach it */
	struct sign signs[SUSPECT_COUNT];
	bool no_fan_sped_up;
	char summary[1280];
	struct notes notes;
};

const char *soak_result_name(enum soak_result result);
const char *phase_result_name(enum phase_result result);

/* verdict.c. The caller clears the notes. */
void soak_judge(const struct soak *soak, struct soak_verdict *ret);
/* Its result for one card: a fault of another card, or a load that missed it, leaves it untested.
 */
enum soak_result soak_result_of_card(const struct soak *soak, const struct soak_verdict *verdict,
				     int card);

/* phases.c */
void phase_judge(const struct soak *soak, enum phase phase, struct soak_verdict *verdict);
/* The server ended its answers well before the length that was asked for. */
bool length_falls_short(const struct soak *soak);
/* The link's errors in a span of time, by the host's count or the card's. */
int link_errors(const struct soak *soak, int card, int64_t from_ms, int64_t to_ms);
bool link_errs(const struct soak *soak, int card, int64_t from_ms, int64_t to_ms);

/* signs.c: weighs each suspect, once the phases are judged. */
void signs_weigh(const struct soak *soak, struct soak_verdict *verdict);
/* The weightiest answer stands, and of equals the first. */
void sign_offer(struct sign *sign, enum factor_answer answer, int card, const char *format, ...)
	PRINTF(4, 5);

/* advice.c */
void soak_advise(const struct soak *soak, struct soak_verdict *verdict);

/* report.c: docs/reference/json.md lists the fields. */
json_t *soak_json(const struct soak *soak, const struct soak_verdict *verdict);
/* Its two halves, between which a page has its charts. */
void soak_print_verdict(FILE *out, const json_t *report);
void soak_print_details(FILE *out, const json_t *report);
enum style phase_style(enum phase_result result);
const char *soak_headline(const struct soak_verdict *verdict);

/* page.c: a stream of html_begin(), for the caller to end. NULL when out of memory. */
FILE *soak_page(const struct soak *soak, const struct soak_verdict *verdict);
