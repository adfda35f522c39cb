// SPDX-License-Identifier: GPL-2.0-only
#include "base/write_queue.h"

#include <string.h>

#include "base/clock.h"

#define RETRY_MS 1000
#define SLOW_MS (10 * SECOND_MS)

struct queue_item {
	struct queue_item *next;
	uint64_t number;
	bool kept;
	size_t size;
	int (*deliver)(const void *message,
		       size_t size); /* the helper is a fork, so this holds there */
	char body[];
};

static int serve(const void *request, UNUSED size_t size)
{
	const struct queue_item *item = request;

	return item->deliver(item->body, item->size);
}

static void unlink_item(struct write_queue *queue, struct queue_item **link)
{
	struct queue_item *item = *link;

	*link = item->next;
	queue->bytes -= item->size;
	free(item);
}

static void send_next(void *data)
{
	struct writer *writer = data;
	bool waiting = false;

	for (struct write_queue *queue = writer->queues; queue && !writer->at_work;
	     queue = queue->next) {
		waiting = waiting || queue->first;
		if (!queue->first || clock_monotonic_ms() < queue->retry_ms)
			continue;
		queue->since_ms = clock_monotonic_ms();
		if (helper_call(&writer->helper, queue->first,
				sizeof(*queue->first) + queue->first->size, 0) == 0)
			writer->at_work = queue;
	}
	if (waiting && !writer->at_work)
		timer_start(&writer->timer, RETRY_MS, send_next, writer);
}

static void delivered(void *data, int result)
{
	struct writer *writer = data;
	struct write_queue *queue = writer->at_work;

	queue->error = MIN(result, 0);
	if (queue->done)
		queue->done(queue->first->body, result);
	writer->at_work = NULL;
	queue->retry_ms = 0;
	if (result >= 0 || (queue->limit_bytes == 0 && queue->first->next))
		unlink_item(queue, &queue->first);
	else
		queue->retry_ms = clock_monotonic_ms() + RETRY_MS;
	send_next(writer);
}

void writer_start(struct writer *writer)
{
	writer->helper = (struct helper){ writer->name, serve, NULL, delivered, writer };
	helper_keep_ready(&writer->helper);
}

void writer_add(struct writer *writer, struct write_queue *queue)
{
	struct write_queue **link = &writer->queues;

	while (*link)
		link = &(*link)->next;
	*link = queue;
	queue->writer = writer;
}

static bool has_work(const struct writer *writer)
{
	for (const struct write_queue *queue = writer->queues; queue; queue = queue->next)
		if (queue->first && (queue->limit_bytes > 0 || !queue->retry_ms))
			return true;
	return false;
}

void writer_flush(const struct writer *writer, int64_t limit_ms)
{
	int64_t end_ms = clock_monotonic_ms() + limit_ms;

	while (has_work(writer) && clock_monotonic_ms() < end_ms)
		loop_step(MAX(end_ms - clock_monotonic_ms(), 0));
}

int write_queue_post(struct write_queue *queue, const void *message, size_t size)
{
	struct queue_item *item = malloc(sizeof(*item) + size);
	struct writer *writer = queue->writer;
	struct queue_item **link = &queue->first;

	if (!item) {
		queue->dropped++;
		return -ENOMEM;
	}
	*item = (struct queue_item){ NULL, ++queue->posted, false, size, queue->deliver };
	memcpy(item->body, message, size);
	if (!queue->first)
		queue->since_ms = clock_monotonic_ms();
	*(queue->first ? &queue->last->next : &queue->first) = item;
	queue->last = item;
	queue->bytes += size;
	if (writer->at_work == queue)
		link = &queue->first->next;
	while (queue->bytes > queue->limit_bytes && *link && *link != item) {
		if ((*link)->kept) {
			link = &(*link)->next;
			continue;
		}
		unlink_item(queue, link);
		queue->dropped++;
	}
	if (queue->first == item)
		queue->retry_ms = 0;
	if (writer->delay_ms == 0)
		send_next(writer);
	else if (!writer->timer.active ||
		 writer->timer.due_ms > clock_monotonic_ms() + writer->delay_ms)
		timer_start(&writer->timer, writer->delay_ms, send_next, writer);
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

int write_queue_error(const struct write_queue *queue)
{
	if (queue->first && clock_monotonic_ms() - queue->since_ms > SLOW_MS)
		return -ETIMEDOUT;
	return queue->error;
}
