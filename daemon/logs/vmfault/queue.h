/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers the lines of one queue, and keeps of its packets only the likeliest. */
#pragma once
#include "logs/vmfault/line.h"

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
