/* SPDX-License-Identifier: GPL-2.0-only */
/* The faults and queues of one stream of lines. Where no prefix tells ranks apart, one stream has
 * several faults at once, and which queue is whose is decided only at the end. */
#pragma once

#include "logs/vmfault/fault.h"
#include "logs/vmfault/line.h"

#define WORKER_FAULTS_MAX 16
#define WORKER_QUEUES_MAX 64

struct worker {
	char stream[128];
	uint64_t last_seen; /* on the decoder's count of lines */
	int64_t last_ms;
	size_t fault_count, queue_count;
	struct fault faults[WORKER_FAULTS_MAX];
	struct queue *queues[WORKER_QUEUES_MAX];
	char unfinished[256]; /* the last line, if it was about a queue and said nothing */
	struct queue *naming; /* the last line was a piece of its kernel's name */
};

/* Whether a dump is still being printed. */
bool worker_is_printing(const struct worker *worker);
/* Whether the line can go on with a fault that has begun. */
bool worker_awaits(struct worker *worker, const struct dump_line *line);
/* If the line ends one that a mailer or a terminal wrapped, makes it the whole of that one. */
void worker_unwrap(struct worker *worker, struct dump_line *line);
/* Whether the line starts a new fault, and those before it must be sent first. */
bool worker_must_restart(struct worker *worker, const struct dump_line *line, uint64_t now);
/* False if the line is none of its own. `now` is the decoder's count of lines. */
bool worker_take_line(struct worker *worker, const struct dump_line *line,
		      const struct event *where, uint64_t now);
/* Gives each fault its suspect queue. */
void worker_settle(struct worker *worker);
void worker_clear(struct worker *worker);

/* queue.c: gathers the lines of one queue, and keeps of its packets only the likeliest. */
/* number is the line's number in its file, or 0. */
void queue_take_line(struct queue *queue, const struct dump_line *line, uint64_t number);
/* Takes the line as the rest of a wrapped kernel name, if it can be that. */
bool queue_take_symbol_piece(struct queue *queue, const struct dump_line *line);
/* How many argument bytes are still to come. */
uint64_t queue_bytes_wanted(const struct queue *queue);
bool queue_take_bytes(struct queue *queue, const struct dump_line *line);
/* Ends the packet that is being read, so that `suspect` is final. */
void queue_settle(struct queue *queue);

/* Whether it had work under way. */
bool queue_is_busy(const struct queue *queue);
/* From an address to the nearest memory that the suspect packet names. UINT64_MAX if it names none.
 */
uint64_t queue_distance(const struct queue *queue, uint64_t address);

/* analysis.c: says what a fault's lines prove, rule out and suggest, and what to try next. */
/* The event borrows the notes. */
struct event fault_analyse(const struct fault *fault, struct notes *notes);
