// SPDX-License-Identifier: GPL-2.0-only
/* What the daemon asks for. Whatever touches a card is queued for the thread, and done in order. */
#include <linux/kfifo.h>

#include "accelward.h"

#define REQUEST_FLAGS \
	(AW_FLAG_OPERATOR | AW_FLAG_ANSWERED | AW_FLAG_STANDS | AW_FLAG_FORCE | AW_FLAG_MAINTENANCE)

/* Under aw_lock. */
static DEFINE_KFIFO(requests, struct aw_request, 2 * AW_CARDS_MAX);

static bool is_valid(const struct aw_request *request)
{
	if ((request->flags & ~REQUEST_FLAGS) ||
	    memchr_inv(request->reserved, 0, sizeof(request->reserved)))
		return false;
	switch (request->operation) {
	case AW_OP_PUBLISH:
		return request->state <= AW_STATE_LOST;
	case AW_OP_LATCH:
		return request->state == AW_STATE_FAILED || request->state == AW_STATE_LOST;
	default:
		return request->operation >= AW_OP_FENCE && request->operation <= AW_OP_RELEASE;
	}
}

static void publish(struct aw_card *card, const struct aw_request *request)
{
	card->maintenance = request->flags & AW_FLAG_MAINTENANCE;
	aw_publish(card, request->state);
}

int aw_request_submit(const struct aw_request *request)
{
	struct aw_card *card;
	int err = 0;

	if (!is_valid(request))
		return -EINVAL;
	raw_spin_lock_irq(&aw_lock);
	card = aw_card_find(request->device);
	if (!card)
		err = -ENODEV;
	else if (request->operation == AW_OP_PUBLISH)
		publish(card, request);
	else if (!kfifo_in(&requests, request, 1))
		err = -EAGAIN;
	raw_spin_unlock_irq(&aw_lock);
	aw_watch_kick();
	return err;
}

/* An operator's latch says nothing against the card, so it may still be fenced at once. */
static void latch(struct aw_card *card, const struct aw_request *request)
{
	if ((request->flags & (AW_FLAG_OPERATOR | AW_FLAG_STANDS)) == AW_FLAG_OPERATOR &&
	    !aw_is_in_doubt(card))
		aw_doubt_reached(card);
	aw_latch(card, request->state, AW_CAUSE_DAEMON);
}

static struct aw_card *take(struct aw_request *ret)
{
	struct aw_card *card = NULL;

	raw_spin_lock_irq(&aw_lock);
	if (kfifo_out(&requests, ret, 1))
		card = aw_card_find(ret->device);
	if (card && (ret->flags & AW_FLAG_ANSWERED))
		aw_doubt_heard(card);
	if (card && ret->operation == AW_OP_LATCH)
		latch(card, ret);
	raw_spin_unlock_irq(&aw_lock);
	return card;
}

void aw_requests_run(void)
{
	unsigned int budget = kfifo_size(&requests);
	struct aw_request request;
	struct aw_card *card;

	while (budget-- && (card = take(&request))) {
		if (request.operation == AW_OP_CLEAR)
			aw_clear(card, request.flags);
		else if (request.operation == AW_OP_LATCH || request.operation == AW_OP_FENCE)
			aw_fence(card, request.flags);
		else
			aw_unfence(card, request.operation, request.flags);
	}
}

static bool are_valid(const struct aw_settings *settings)
{
	return settings->mode <= AW_MODE_OBSERVE && settings->poll_card <= AW_SWITCH_OFF &&
	       settings->poll_ms && settings->dropout_polls &&
	       settings->burst_limit <= AW_BURST_LIMIT_MAX &&
	       (!settings->stall_ms || settings->stall_ms >= AW_STALL_MS_MIN) &&
	       (!settings->storm_rate || settings->storm_hold_ms) &&
	       !memchr_inv(settings->reserved, 0, sizeof(settings->reserved));
}

/* A change of mode makes no fence and lifts none: what a latch still means is the daemon's to say.
 */
int aw_settings_apply(const struct aw_settings *settings)
{
	if (!are_valid(settings))
		return -EINVAL;
	raw_spin_lock_irq(&aw_lock);
	aw_settings = *settings;
	raw_spin_unlock_irq(&aw_lock);
	aw_watch_kick();
	return 0;
}
