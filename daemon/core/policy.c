// SPDX-License-Identifier: GPL-2.0-only
/* What an event does to a card. docs/architecture.md has this as a table. */
#include "core/engine.h"
#include "core/summary.h"

/* A driver that says it is done may still be bringing the link up. */
#define SETTLE_MS (5 * SECOND_MS)

static void count_event(struct card_counters *counters, const struct event *event)
{
	if (event->kind == EVENT_IOMMU_FAULT)
		counters->iommu_faults += event->count;
	else if (event->kind == EVENT_AER && event->severity == SEVERITY_FATAL)
		counters->aer_fatal += event->count;
	else if (event->kind == EVENT_AER && event->severity == SEVERITY_NONFATAL)
		counters->aer_nonfatal += event->count;
	else if (event->kind == EVENT_AER)
		counters->aer_correctable += event->count;
}

/* Turns the error that passes the limit into the warning. */
static bool rate_is_high(const struct core *core, struct watched *watched, struct event *event)
{
	if (event->time_ms - watched->correctable_since_ms > core->config.correctable_window_ms) {
		watched->correctable_since_ms = event->time_ms;
		watched->correctable = 0;
	}
	watched->correctable += event->count;
	if (watched->correctable < (uint64_t)core->config.correctable_limit)
		return false;
	event->origin = ORIGIN_DAEMON;
	event->effect = EFFECT_DEGRADED;
	event->count = watched->correctable;
	STR_SET(event->signature, "correctable_rate");
	event->meaning[0] = '\0';
	STR_ADD(event->meaning, "correctable PCIe errors keep coming: %llu within %s",
		(unsigned long long)event->count,
		duration_word(MAX(event->time_ms - watched->correctable_since_ms, SECOND_MS)).text);
	watched->correctable_since_ms = LONG_AGO_MS;
	return true;
}

/* A vendor's reset unbinds the driver first, and then takes the link down for seconds. */
static bool was_just_unbound(const struct core *core, const struct card *card)
{
	return !card->place.driver[0] &&
	       core->now_ms - watched_of(card)->unbound_ms < core->config.recovery_ms;
}

/* Silence is expected of a card that is recovering, or that was taken away. */
static bool is_news_of(const struct core *core, const struct card *card, const struct event *event)
{
	const struct watched *watched = watched_of(card);

	if (ladder_is_resetting(card))
		return !event_is_dropout(event) && event->kind != EVENT_DEVICE_RESET &&
		       event->effect < EFFECT_SILENT;
	if (event->effect == EFFECT_SILENT && event->origin == ORIGIN_DAEMON &&
	    was_just_unbound(core, card))
		return false;
	if (event->effect == EFFECT_SILENT)
		return !watched->recovering && (card->present || watched->latch != AW_STATE_OK);
	if (event->effect == EFFECT_RESET_DONE || event->effect == EFFECT_RESET_FAILED)
		return watched->recovering || watched->latch != AW_STATE_OK;
	return true;
}

bool policy_admit(struct core *core, struct event *event, const bdf_t *cards, int card_count)
{
	const struct event original = *event;
	bool correctable = event->kind == EVENT_AER && event->severity == SEVERITY_CORRECTABLE &&
			   !str_equal(event->signature, STORM_SIGNATURE);
	bool admit = card_count == 0 && !correctable && event->effect != EFFECT_RESET_DONE;

	for (int i = 0; i < card_count; i++) {
		struct card *card = core_card(core, cards[i]);
		struct event copy = original;

		/* The module keeps its own counters. */
		if (original.origin == ORIGIN_KERNEL_LOG)
			count_event(&card->counters, &original);
		if (original.effect == EFFECT_SILENT && !original.past)
			watched_of(card)->settled_ms = NEVER_MS;
		if (correctable ? rate_is_high(core, watched_of(card), &copy)
				: is_news_of(core, card, &original)) {
			*event = copy;
			admit = true;
		}
	}
	return admit;
}

/* Whether this fault starts the burst that reaches the limit. */
static bool bursts_keep_coming(const struct config *config, struct bursts *bursts, int64_t time_ms)
{
	if (bursts->count > 0 && time_ms - bursts->began_ms[0] < config->burst_gap_ms)
		return false;
	memmove(bursts->began_ms + 1, bursts->began_ms, (BURSTS_MAX - 1) * sizeof(time_ms));
	bursts->began_ms[0] = time_ms;
	bursts->count = MIN(bursts->count + 1, BURSTS_MAX);
	return bursts->count >= config->burst_limit &&
	       time_ms - bursts->began_ms[config->burst_limit - 1] <= config->burst_window_ms;
}

static void fail_for(struct core *core, struct card *card, enum aw_cause cause)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "");

	event_set_cause(&event, cause);
	core_event(core, &event);
}

static void fail_for_stall(struct core *core, struct card *card, const struct event *cause)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "stalled_host");

	event.effect = EFFECT_FAILED;
	STR_SET(event.meaning, cause->in_driver
				       ? "it counts as failed, since a task is stuck in its driver"
				       : "it counts as failed, since the host stalled as it erred");
	core_event(core, &event);
}

static void degrade(const struct core *core, struct docket *docket, const struct event *event)
{
	if (docket)
		docket->degrades_until_ms =
			event_family(event) == FAMILY_NOTICE && event->kind != EVENT_ECC
				? NEVER_MS
				: core->now_ms + core->config.quiet_ms;
}

static void begin_recovery(struct core *core, struct card *card)
{
	struct watched *watched = watched_of(card);

	if (core_card_is_resetting(card) || watched->latch != AW_STATE_OK)
		return;
	if (vendor_traits(card->place.vendor)->recovers &&
	    core->now_ms - watched->recovered_ms <= core->config.restrike_ms) {
		fail_for(core, card, AW_CAUSE_STRUCK_AGAIN);
		return;
	}
	watched->recovering = true;
	watched->recovery_ends_ms = core->now_ms + core->config.recovery_ms;
	watched->settled_ms = NEVER_MS;
}

/* The reason comes first: a latch is saved at once, and a next daemon may have to tell of it. */
static void condemn(struct core *core, struct docket *docket, struct card *card,
		    const struct event *event, enum aw_state latch)
{
	if (latch > watched_of(card)->latch)
		event_phrase(event, card->reason, sizeof(card->reason));
	contain_card(core, docket, card, latch);
}

static void take_fatal(struct core *core, struct docket *docket, struct card *card,
		       const struct event *event)
{
	if (vendor_traits(card->place.vendor)->recovers)
		begin_recovery(core, card);
	else
		condemn(core, docket, card, event, AW_STATE_FAILED);
}

/* From the card, or from a port that leads to it alone. */
static bool is_own(const struct core *core, const struct card *card, const struct event *event)
{
	bdf_t cards[CARDS_MAX];

	return event->device == card->place.device ||
	       (event->device == card->place.path[0] && core_cards_of(core, event, cards) == 1);
}

/* Where the module counts bursts, its verdict stands: it sees each fault, and we see sums. */
static void take_minor(struct core *core, struct docket *docket, struct card *card,
		       const struct event *event)
{
	struct watched *watched = watched_of(card);
	bool iommu = event->kind == EVENT_IOMMU_FAULT;

	degrade(core, docket, event);
	if (event->guess || watched->latch != AW_STATE_OK || core_card_is_resetting(card))
		return;
	if (!iommu && (!is_own(core, card, event) || event->aer_status == AER_UNSUPPORTED_REQUEST))
		return;
	if (card->recovery.step == STEP_PROBATION)
		fail_for(core, card, AW_CAUSE_STRUCK_AGAIN);
	else if (event->origin != ORIGIN_MODULE &&
		 bursts_keep_coming(&core->config, iommu ? &watched->iommu : &watched->nonfatal,
				    event->time_ms))
		fail_for(core, card, iommu ? AW_CAUSE_IOMMU_BURSTS : AW_CAUSE_NONFATAL_BURSTS);
}

static void take_lost_chip(struct core *core, struct docket *docket, struct card *card,
			   const struct event *event)
{
	int chip = card_chip_of(card, event);

	if (chip < 0) {
		degrade(core, docket, event);
	} else if (!core_card_is_resetting(card)) {
		if (!card_is_down(card))
			event_phrase(event, card->reason, sizeof(card->reason));
		contain_chip(core, docket, card, chip);
	}
}

static enum effect effect_of(const struct event *event)
{
	bool fatal = event->kind == EVENT_AER && event->severity == SEVERITY_FATAL;

	if (event->guess && event->effect != EFFECT_NONE)
		return EFFECT_DEGRADED;
	return fatal ? EFFECT_CONTAINED : event->effect;
}

static void take_effect(struct core *core, struct docket *docket, struct card *card,
			const struct event *event)
{
	struct watched *watched = watched_of(card);

	switch (effect_of(event)) {
	case EFFECT_DEGRADED:
		degrade(core, docket, event);
		break;
	case EFFECT_CONTAINED:
		take_fatal(core, docket, card, event);
		break;
	case EFFECT_RESET_BEGAN:
		ladder_notice_reset(core, card);
		begin_recovery(core, card);
		break;
	case EFFECT_RESET_DONE:
		watched->settled_ms = core->now_ms + SETTLE_MS;
		break;
	case EFFECT_RESET_FAILED:
		if (watched->recovering)
			condemn(core, docket, card, event, AW_STATE_FAILED);
		break;
	case EFFECT_FAILED:
		condemn(core, docket, card, event, AW_STATE_FAILED);
		break;
	case EFFECT_CHIP_LOST:
		take_lost_chip(core, docket, card, event);
		break;
	case EFFECT_SILENT:
	case EFFECT_LOST:
		if (is_news_of(core, card, event))
			condemn(core, docket, card, event, AW_STATE_LOST);
		break;
	default:
		if (event->kind == EVENT_IOMMU_FAULT ||
		    (event->kind == EVENT_AER && event->severity == SEVERITY_NONFATAL))
			take_minor(core, docket, card, event);
	}
}

void policy_apply(struct core *core, struct docket *docket, struct card *card,
		  const struct event *event, int card_count)
{
	enum aw_state before = card->state;
	unsigned int reasons = watched_of(card)->reasons;
	bool harmless = event->aer_status == AER_UNSUPPORTED_REQUEST ||
			(event->severity == SEVERITY_NONFATAL && card_count > 1);

	if (event->kind == EVENT_AER && event_is_uncorrectable(event) && !harmless)
		watched_of(card)->uncorrectable_ms = core->now_ms;
	take_effect(core, docket, card, event);
	if (watched_of(card)->latch == AW_STATE_OK && stall_condemns(core, card, event))
		fail_for_stall(core, card, event);
	/* A verdict that came of this event has given its own reason. */
	if (watched_of(card)->reasons != reasons)
		return;
	card_refresh(core, card, false);
	if (card->state > before ||
	    (card->state == AW_STATE_DEGRADED && event->effect == EFFECT_CHIP_LOST)) {
		watched_of(card)->reasons++;
		event_phrase(event, card->reason, sizeof(card->reason));
		if (!docket || !docket->quiet)
			card->incident = docket ? docket->incident->id : 0;
	}
}

bool core_card_is_resetting(const struct card *card)
{
	return watched_of(card)->recovering || ladder_is_resetting(card);
}

void core_card_answers(struct core *core, struct card *card, bool answers)
{
	struct watched *watched = watched_of(card);

	if (!answers)
		watched->settled_ms = NEVER_MS;
	else if (watched->silent)
		watched->settled_ms = core->now_ms + SETTLE_MS;
	watched->silent = !answers;
}

static void end_recovery(struct core *core, struct card *card)
{
	struct watched *watched = watched_of(card);

	watched->recovering = false;
	watched->recovered_ms = core->now_ms;
	FOR_DOCKETS(docket, core, card) {
		if (!incident_first(docket->incident, event_is_grave))
			continue;
		notes_add(&docket->incident->notes, NOTE_EVIDENCE, "The card came back.");
		if (vendor_traits(card->place.vendor)->recovers)
			docket->degrades_until_ms = core->now_ms + core->config.quiet_ms;
	}
}

/* Told late, because a remove and rescan is no removal, and a surprise is known only afterwards. */
static void tell_removal(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_CARD_REMOVED, "removed");

	watched_of(card)->removal_untold = false;
	STR_SET(event.meaning, "removed in good order");
	if (card->state == AW_STATE_GONE)
		core_event(core, &event);
}

void policy_tick(struct core *core, struct card *card)
{
	struct watched *watched = watched_of(card);
	bool back = card->present && !watched->silent;

	if (watched->recovering && back &&
	    core->now_ms >= MIN(watched->settled_ms, watched->recovery_ends_ms))
		end_recovery(core, card);
	else if (watched->recovering && core->now_ms >= watched->recovery_ends_ms)
		fail_for(core, card, AW_CAUSE_NOT_RECOVERED);
	card_refresh(core, card, false);
	if (watched->removal_untold && card->state != AW_STATE_RECOVERING)
		tell_removal(core, card);
}
