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

struct letter {
	struct letter *next;
	uint64_t number;
	bool kept;
	size_t size;
	char body[];
};

struct outbox {
	struct helper_ops ops;
	struct helper *helper;
	struct letter *first, *last; /* the first is with the helper, or due a retry */
	size_t bytes, limit_bytes;
	uint64_t posted, dropped;
	int error;
	int64_t sent_ms;
	bool urgent;
	struct timer retry;
};

static void unlink_letter(struct outbox *outbox, struct letter **link)
{
	struct letter *letter = *link;

	*link = letter->next;
	outbox->bytes -= letter->size;
	free(letter);
}

static void send_first(void *data)
{
	struct outbox *outbox = data;

	outbox->sent_ms = clock_monotonic_ms();
	if (helper_call(outbox->helper, outbox->first->body, outbox->first->size, 0) < 0)
		timer_start(&outbox->retry, RETRY_MS, send_first, outbox);
}

static void delivered(void *data, int result)
{
	struct outbox *outbox = data;

	outbox->error = result;
	if (result < 0) {
		timer_start(&outbox->retry, RETRY_MS, send_first, outbox);
		return;
	}
	unlink_letter(outbox, &outbox->first);
	if (outbox->first)
		send_first(outbox);
}

struct outbox *outbox_new(const char *name, int (*deliver)(const void *message, size_t size),
			  size_t limit_bytes)
{
	struct outbox *outbox = calloc(1, sizeof(*outbox));

	if (!outbox)
		return NULL;
	outbox->ops = (struct helper_ops){ .name = name, .serve = deliver, .done = delivered };
	outbox->limit_bytes = limit_bytes;
	outbox->helper = helper_new(&outbox->ops, outbox);
	if (!outbox->helper) {
		free(outbox);
		return NULL;
	}
	helper_rest_after(outbox->helper, REST_MS);
	return outbox;
}

void outbox_keep_warm(struct outbox *outbox)
{
	helper_keep_ready(outbox->helper);
}

void outbox_make_urgent(struct outbox *outbox)
{
	outbox->urgent = true;
}

int outbox_post(struct outbox *outbox, const void *message, size_t size)
{
	struct letter *letter = malloc(sizeof(*letter) + size);

	if (!letter) {
		outbox->dropped++;
		return -ENOMEM;
	}
	*letter = (struct letter){ .number = ++outbox->posted, .size = size };
	memcpy(letter->body, message, size);
	outbox->bytes += size;
	if (!outbox->first) {
		outbox->first = outbox->last = letter;
		outbox->sent_ms = clock_monotonic_ms();
		if (outbox->urgent)
			send_first(outbox);
		else
			timer_start(&outbox->retry, GIVE_WAY_MS, send_first, outbox);
		return 0;
	}
	outbox->last->next = letter;
	outbox->last = letter;
	for (struct letter **link = &outbox->first->next;
	     outbox->bytes > outbox->limit_bytes && *link != letter;) {
		if ((*link)->kept) {
			link = &(*link)->next;
			continue;
		}
		unlink_letter(outbox, link);
		outbox->dropped++;
	}
	return 0;
}

uint64_t outbox_post_kept(struct outbox *outbox, const void *message, size_t size)
{
	if (outbox_post(outbox, message, size) < 0)
		return 0;
	outbox->last->kept = true;
	return outbox->posted;
}

bool outbox_has_delivered(const struct outbox *outbox, uint64_t number)
{
	return number > 0 && (!outbox->first || outbox->first->number > number);
}

bool outbox_is_empty(const struct outbox *outbox)
{
	return !outbox->first;
}

uint64_t outbox_dropped(const struct outbox *outbox)
{
	return outbox->dropped;
}

int outbox_error(const struct outbox *outbox)
{
	if (outbox->first && clock_monotonic_ms() - outbox->sent_ms > SLOW_MS)
		return -ETIMEDOUT;
	return outbox->error;
}

void outbox_flush(const struct outbox *outbox, int64_t limit_ms)
{
	int64_t end_ms = clock_monotonic_ms() + limit_ms;

	for (int64_t left_ms = limit_ms; outbox->first && left_ms > 0;) {
		loop_step(left_ms);
		left_ms = end_ms - clock_monotonic_ms();
	}
}
