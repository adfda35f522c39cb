/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns log text into events. The origin chooses what is believed:
 *
 * ORIGIN_KERNEL_LOG  Each feed is one raw /dev/kmsg record. Only the kernel's own records count,
 *                    and a pattern must start the text. time_ms is the record's timestamp.
 * ORIGIN_JOB         A job's output, in any container log format. Only what runtimes print counts,
 *                    and no event has an effect.
 * ORIGIN_SAVED_LOG   Anything that people save or paste.
 *
 * In the last two, time_ms is the line's uptime stamp, else its date, else TIME_UNKNOWN.
 */
#pragma once

#include "model/event.h"

/* A longer line is cut to this. */
#define PARSER_LINE_MAX (64 * KIB)

/*
 * Starts the signature of a note that only quotes an error of a card's driver or runtime, which no
 * other signature fits. Such a note with no text only counts more of them.
 */
#define UNRECOGNISED_PREFIX "unrecognised-"

/* Starts the signature of a line of our own module, about a card or its link. */
#define MODULE_PREFIX "module-"

struct parser;

struct parser_totals {
	uint64_t lines;
	uint64_t lines_cut;
	uint64_t first_line_cut;
	bool has_log;	   /* and not only prose and tables */
	bool year_guessed; /* for some date */
	int64_t dated_ms;  /* the last date read that had its year, or 0 */
};

/* What a log leaves unsaid. With all zero, dates are in UTC and one with no year has no wall_ms. */
struct parser_locale {
	int64_t latest_ms; /* when the log was saved, from which a missing year is guessed */
	int64_t (*to_utc)(int64_t local_ms);
	/* Turns a line of another encoding into UTF-8, in place, and returns its length. */
	size_t (*recode)(char *text, size_t length, size_t size);
};

/* NULL when out of memory. */
struct parser *parser_new(enum origin origin, event_sink *sink, void *data);
/* A cheap one, which borrows the tables of the model. The model must outlive it. */
struct parser *parser_new_like(const struct parser *model, event_sink *sink, void *data);
/* Drops what is half read: flush first. Takes NULL. */
void parser_free(struct parser *parser);
void parser_set_locale(struct parser *parser, const struct parser_locale *locale);

/* UTF-8 or another superset of ASCII, in pieces of any size. */
void parser_feed(struct parser *parser, const void *bytes, size_t size);
/* Whether an event of several lines is half read. */
bool parser_is_waiting(const struct parser *parser);
/* Whether it holds nothing that a later line could need. */
bool parser_is_idle(const struct parser *parser);
/* Emits the half read events that began in its first so many lines. An unfinished line stays. */
void parser_flush_to(struct parser *parser, uint64_t lines);
/*
 * Ends an unfinished line, and emits what is half read. Feeding may go on afterwards. In the live
 * log, the late lines of a firmware record then give a second event only if they make it more
 * severe.
 */
void parser_flush(struct parser *parser);

struct parser_totals parser_totals(const struct parser *parser);

/* host_name.c */
/* False for "localhost" and its kin, which any host may call itself. */
bool host_name_is_own(const char *name);
/* Whether the second is the first with a domain after it. Case does not matter. */
bool host_name_is_short_for(const char *name, const char *full);

/*
 * ascend/black_box.c: the physical id of the chip that an entry under hisi_logs/device-FOLDER is
 * about. named is the event's chip: none, a physical id, or the chip's place on its card.
 */
int black_box_chip(int folder, int named);
