// SPDX-License-Identifier: GPL-2.0-only
#include "base/write_queue.h"

#include <errno.h>

#include "base/clock.h"
#include "base/helper.h"
#include "base/loop.h"

#define RETRY_MS 1000
#define SLOW_MS (10 * SECOND_MS)
/* So that an alert goes out before a fork or a write to the disk competes with it. */
#define GIVE_WAY_MS 5
#define REST_MS (5 * SECOND_MS)

struct queue_item {
	struct queue_item *next;
	uint64_t number;
	bool kept;
	size_t size;
	char body[];
};

struct write_queue {
	struct helper_ops ops;
	struct helper *helper;
	struct queue_item *first, *last; /* the first is with the helper, or due a retry */
	size_t bytes, limit_bytes;
	uint64_t posted, dropped;
	int error;
	int64_t sent_ms;
	bool urgent;
	struct timer retry;
};

static void unlink_item(struct write_queue *queue, struct queue_item **link)
{
	struct queue_item *item = *link;

	*link = item->next;
	queue->bytes -= item->size;
	free(item);
}

static void send_first(void *data)
{
	struct write_queue *queue = data;

	queue->sent_ms = clock_monotonic_ms();
	if (helper_call(queue->helper, queue->first->body, queue->first->size, 0) < 0)
		timer_start(&queue->retry, RETRY_MS, send_first, queue);
}

static void delivered(void *data, int result)
{
	struct write_queue *queue = data;

	queue->error = result;
	if (result < 0) {
		timer_start(&queue->retry, RETRY_MS, send_first, queue);
		return;
	}
	unlink_item(queue, &queue->first);
	if (queue->first)
		send_first(queue);
}

struct write_queue *write_queue_new(const char *name,
				    int (*deliver)(const void *message, size_t size),
				    size_t limit_bytes)
{
	struct write_queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return NULL;
	queue->ops = (struct helper_ops){ .name = name, .serve = deliver, .done = delivered };
	queue->limit_bytes = limit_bytes;
	queue->helper = helper_new(&queue->ops, queue);
	if (!queue->helper) {
		free(queue);
		return NULL;
	}
	helper_rest_after(queue->helper, REST_MS);
	return queue;
}

void write_queue_keep_warm(struct write_queue *queue)
{
	helper_keep_ready(queue->helper);
}

void write_queue_make_urgent(struct write_queue *queue)
{
	queue->urgent = true;
}

int write_queue_post(struct write_queue *queue, const void *message, size_t size)
{
	struct queue_item *item = malloc(sizeof(*item) + size);

	if (!item) {
		queue->dropped++;
		return -ENOMEM;
	}
	*item = (struct queue_item){ .number = ++queue->posted, .size = size };
	memcpy(item->body, message, size);
	queue->bytes += size;
	if (!queue->first) {
		queue->first = queue->last = item;
		queue->sent_ms = clock_monotonic_ms();
		if (queue->urgent)
			send_first(queue);
		else
			timer_start(&queue->retry, GIVE_WAY_MS, send_first, queue);
		return 0;
	}
	queue->last->next = item;
	queue->last = item;
	for (struct queue_item **link = &queue->first->next;
	     queue->bytes > queue->limit_bytes && *link != item;) {
		if ((*link)->kept) {
			link = &(*link)->next;
			continue;
		}
		unlink_item(queue, link);
		queue->dropped++;
	}
	return 0;
}

uint64_t write_queue_post_kept(struct write_queue *queue, const void *message, size_t size)
{
	if (write_queue_post(queue, message, size) < 0)
		return 0;
	queue->last->kept = true;
	return queue->posted;
}

bool write_queue_has_delivered(const struct write_queue *queue, uint64_t number)
{
	return number > 0 && (!queue->first || queue->first->number > number);
}

bool write_queue_is_empty(const struct write_queue *queue)
{
	return !queue->first;
}

uint64_t write_queue_dropped(const struct write_queue *queue)
{
	return queue->dropped;
}

int write_queue_error(const struct write_queue *queue)
{
	if (queue->first && clock_monotonic_ms() - queue->sent_ms > SLOW_MS)
		return -ETIMEDOUT;
	return queue->error;
}

void write_queue_flush(const struct write_queue *queue, int64_t limit_ms)
{
	int64_t end_ms = clock_monotonic_ms() + limit_ms;

	for (int64_t left_ms = limit_ms; queue->first && left_ms > 0;) {
		loop_step(left_ms);
		left_ms = end_ms - clock_monotonic_ms();
	}
}
