/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A bounded queue of messages that a helper process delivers in order, for output that can block:
 * the journal, the disk. A message that fails is tried again; a delivery has no deadline.
 */
#pragma once

#include "base/macro.h"

struct write_queue;

/* deliver() runs in the helper. Past the limit, the oldest waiting messages are dropped. */
struct write_queue *write_queue_new(const char *name,
				    int (*deliver)(const void *message, size_t size),
				    size_t limit_bytes);
/* Its helper then stays while there is nothing to deliver, so that no message waits for a fork. */
void write_queue_keep_warm(struct write_queue *queue);
/* Its messages then go at once. Those of other queues wait a few milliseconds. */
void write_queue_make_urgent(struct write_queue *queue);
int write_queue_post(struct write_queue *queue, const void *message, size_t size);

/* The same for one that is never dropped. Returns its number, or 0 if there is no memory for it. */
uint64_t write_queue_post_kept(struct write_queue *queue, const void *message, size_t size);
bool write_queue_has_delivered(const struct write_queue *queue, uint64_t number);

bool write_queue_is_empty(const struct write_queue *queue);
uint64_t write_queue_dropped(const struct write_queue *queue);
/* The error of the last delivery, or -ETIMEDOUT if the current one has taken over ten seconds. */
int write_queue_error(const struct write_queue *queue);

/* Runs the loop until the write queue is empty, for at most this long. */
void write_queue_flush(const struct write_queue *queue, int64_t limit_ms);
