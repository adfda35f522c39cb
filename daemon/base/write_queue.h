/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bounded queues of messages that a helper process delivers in order, for output that can block:
 * the journal, the disk. A message that fails is tried again; a delivery has no deadline.
 */
#pragma once

#include "base/helper.h"
#include "base/loop.h"

/* Serves its queues, the first that has a message first. Set name and delay_ms, and zero the rest.
 */
struct writer {
	const char *name;
	int64_t delay_ms; /* before it is woken, so that more urgent work goes first */
	struct helper helper;
	struct write_queue *queues, *at_work;
	struct timer timer;
};

/* Set the first three, and zero the rest. */
struct write_queue {
	int (*deliver)(const void *message, size_t size); /* in the helper */
	/* Past this, the oldest waiting messages are dropped. With 0, only the newest waits. */
	size_t limit_bytes;
	void (*done)(const void *message, int result); /* after each try; or NULL */
	struct writer *writer;
	struct write_queue *next;
	struct queue_item *first, *last;
	size_t bytes;
	uint64_t posted, dropped;
	int error;
	int64_t since_ms, retry_ms;
};

/* Its process starts now and stays, so that no message waits for a fork. */
void writer_start(struct writer *writer);
void writer_add(struct writer *writer, struct write_queue *queue);
/* Runs the loop until all is delivered, for at most this long. A queue with no room gets one try.
 */
void writer_flush(const struct writer *writer, int64_t limit_ms);

int write_queue_post(struct write_queue *queue, const void *message, size_t size);
/* The same for one that is never dropped. Returns its number, or 0 if there is no memory for it. */
uint64_t write_queue_post_kept(struct write_queue *queue, const void *message, size_t size);
bool write_queue_has_delivered(const struct write_queue *queue, uint64_t number);
/* The error of the last delivery, or -ETIMEDOUT if a message has waited over ten seconds. */
int write_queue_error(const struct write_queue *queue);
