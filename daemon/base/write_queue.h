/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A bounded queue of messages that a helper process delivers in order, for output that can block:
 * the journal, the disk. A message that fails is tried again; a delivery has no deadline.
 */
#pragma once

#include "base/macro.h"

struct outbox;

/* deliver() runs in the helper. Past the limit, the oldest waiting messages are dropped. */
struct outbox *outbox_new(const char *name, int (*deliver)(const void *message, size_t size),
			  size_t limit_bytes);
/* Its helper then stays while there is nothing to deliver, so that no message waits for a fork. */
void outbox_keep_warm(struct outbox *outbox);
/* Its messages then go at once. Those of other outboxes wait a few milliseconds. */
void outbox_make_urgent(struct outbox *outbox);
int outbox_post(struct outbox *outbox, const void *message, size_t size);

/* The same for one that is never dropped. Returns its number, or 0 if there is no memory for it. */
uint64_t outbox_post_kept(struct outbox *outbox, const void *message, size_t size);
bool outbox_has_delivered(const struct outbox *outbox, uint64_t number);

bool outbox_is_empty(const struct outbox *outbox);
uint64_t outbox_dropped(const struct outbox *outbox);
/* The error of the last delivery, or -ETIMEDOUT if the current one has taken over ten seconds. */
int outbox_error(const struct outbox *outbox);

/* Runs the loop until the outbox is empty, for at most this long. */
void outbox_flush(const struct outbox *outbox, int64_t limit_ms);
