// SPDX-License-Identifier: GPL-2.0-only
/* What is proof against a card, and what is only suspicion. docs/containment.md has the table. */
#include "core/repair/repair.h"
#include "core/verdict/verdict.h"

/* However many suspicions there are, the card is asked no more often. */
#define ASK_AGAIN_MS SECOND_MS

static void fail_for(struct core *core, struct card *card, enum aw_cause cause)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "");

	event_set_cause(&event, cause);
	incident_fail_card(core, card, &event);
}

static void degrade(struct core *core, struct open_incident *open, struct card *card,
		    const struct event *event)
{
	bool awaits_all_clear = event_family(event) == FAMILY_NOTICE && event->kind != EVENT_ECC;
	char reason[sizeof(card->reason)];

	event_phrase(event, reason, sizeof(reason));
	card_degrade(core, card, open,
		     awaits_all_clear ? NEVER_MS : core->now_ms + core->config.quiet_ms, reason);
}

static void begin_driver_recovery(struct core *core, struct open_incident *open, struct card *card,
				  const struct event *event, bool fatal)
{
	struct card_private *priv = card_priv(card);
	struct aw_settings settings = config_settings(&core->config);

	if (repair_is_resetting(card) || card_is_latched(card))
		return;
	if (!card_state(card)->driver_recovering) {
		if (fatal && (step_is_on_trial(&card->repair) ||
			      aw_has_failed_again(priv->survived_ms, &settings, core->now_ms))) {
			fail_for(core, card, AW_CAUSE_FAILED_AGAIN);
			return;
		}
		priv->driver_deadline_ms = core->now_ms + core->config.recovery_ms;
		priv->settled_ms = NEVER_MS;
	}
	card_begin_driver_recovery(core, card, open, event, fatal);
}

static void take_fatal(struct core *core, struct open_incident *open, struct card *card,
		       const struct event *event)
{
	/* The kernel resets the link only for what it calls fatal itself. */
	if (event->origin == ORIGIN_KERNEL_LOG && !event->aer_fatal_bits)
		card_priv(card)->link_reset_ms = core->now_ms;
	if (aw_driver_recovers(card->place.vendor))
		begin_driver_recovery(core, open, card, event, true);
	else
		card_fail(core, card, open, event, AW_STATE_FAILED);
}

/* From the card, or from a port that leads to it alone. */
static bool is_own(const struct core *core, const struct card *card, const struct event *event)
{
	bdf_t cards[CARDS_MAX];

	return event->device == card->place.device ||
	       (event->device == card->place.path[0] && core_cards_of(core, event, cards) == 1);
}

static bool is_own_error(const struct core *core, const struct card *card,
			 const struct event *event)
{
	return event->kind == EVENT_AER && event_is_uncorrectable(event) && !event->guess &&
	       (event->severity == SEVERITY_FATAL ||
		(is_own(core, card, event) && !aw_aer_is_harmless(event->aer_status)));
}

/* Where the module counts bursts, its verdict stands: it sees each fault, and we see sums. */
static void take_minor(struct core *core, struct open_incident *open, struct card *card,
		       const struct event *event)
{
	struct card_private *priv = card_priv(card);
	struct aw_settings settings = config_settings(&core->config);
	bool iommu = event->kind == EVENT_IOMMU_FAULT;

	degrade(core, open, card, event);
	if (event->guess || card_is_latched(card) || core_card_is_resetting(card) ||
	    (!iommu && !is_own_error(core, card, event)))
		return;
	if (step_is_on_trial(&card->repair))
		fail_for(core, card, AW_CAUSE_FAILED_AGAIN);
	else if (event->origin != ORIGIN_MODULE &&
		 aw_bursts_add(iommu ? &priv->iommu : &priv->nonfatal, &settings, event->time_ms))
		fail_for(core, card, iommu ? AW_CAUSE_IOMMU_BURSTS : AW_CAUSE_NONFATAL_BURSTS);
}

static void take_lost_chip(struct core *core, struct open_incident *open, struct card *card,
			   const struct event *event)
{
	int chip = card_chip_of(card, event);

	if (chip < 0)
		degrade(core, open, card, event);
	else if (!core_card_is_resetting(card))
		card_lose_chip(core, card, open, event, chip);
}

/* What a VM does to its card, and what only may be this card's doing, is no proof. */
static enum effect effect_of(const struct card *card, const struct event *event)
{
	bool fatal = event->kind == EVENT_AER && event->severity == SEVERITY_FATAL;
	bool minor = event->kind == EVENT_IOMMU_FAULT ||
		     (event->kind == EVENT_AER && event->severity == SEVERITY_NONFATAL);

	if (card_is_assigned(card) ? event->effect != EFFECT_NONE || fatal || minor
				   : event->guess && (event->effect != EFFECT_NONE || fatal))
		return EFFECT_DEGRADED;
	return fatal ? EFFECT_CONTAINED : event->effect;
}

static void take_effect(struct core *core, struct open_incident *open, struct card *card,
			const struct event *event)
{
	switch (effect_of(card, event)) {
	case EFFECT_DEGRADED:
		degrade(core, open, card, event);
		break;
	case EFFECT_CONTAINED:
		take_fatal(core, open, card, event);
		break;
	case EFFECT_RESET_BEGAN:
		repair_notice_reset(core, card);
		begin_driver_recovery(core, open, card, event, false);
		break;
	case EFFECT_RESET_DONE:
		card_priv(card)->settled_ms = core->now_ms + AW_SETTLE_MS;
		break;
	case EFFECT_RESET_FAILED:
		if (card_state(card)->driver_recovering)
			card_fail(core, card, open, event, AW_STATE_FAILED);
		break;
	case EFFECT_FAILED:
		card_fail(core, card, open, event, AW_STATE_FAILED);
		break;
	case EFFECT_CHIP_LOST:
		take_lost_chip(core, open, card, event);
		break;
	case EFFECT_SILENT:
	case EFFECT_LOST:
		if (event_is_news_of(core, card, event))
			card_fail(core, card, open, event, AW_STATE_LOST);
		break;
	default:
		if (event->kind == EVENT_IOMMU_FAULT ||
		    (event->kind == EVENT_AER && event->severity == SEVERITY_NONFATAL))
			take_minor(core, open, card, event);
	}
}

/* Whether the card itself has just answered whoever reports this. */
static bool has_reached(const struct core *core, const struct card *card, const struct event *event)
{
	if (event->guess)
		return false;
	if (event->kind == EVENT_IOMMU_FAULT)
		return event->origin != ORIGIN_MODULE;
	if (event->origin == ORIGIN_VENDOR)
		return event->effect == EFFECT_FAILED;
	if (event->kind == EVENT_AER)
		return event->answered && event->device == card->place.device;
	/* A recovery that reset no link has not been near the card. */
	if (event->kind == EVENT_NOTE)
		return event->answered && card->state != AW_STATE_LOST &&
		       aw_is_within(card_priv(card)->link_reset_ms, core->now_ms,
				    core->config.recovery_ms);
	return event->answered;
}

void policy_suspect(struct card *card, const struct event *event)
{
	enum family family = event_family(event);

	if (family != FAMILY_NOTE && family != FAMILY_NOTICE && event->origin != ORIGIN_VENDOR)
		card_priv(card)->suspected = true;
}

void policy_apply(struct core *core, struct open_incident *open, struct card *card,
		  const struct event *event)
{
	struct aw_settings settings = config_settings(&core->config);

	if (has_reached(core, card, event))
		card_reached(card);
	if (!card_is_assigned(card) && is_own_error(core, card, event))
		aw_bursts_add(&card_priv(card)->errors, &settings, event->time_ms);
	else if (card_is_assigned(card) && open)
		notes_add(&open->incident->notes, NOTE_EVIDENCE,
			  _("The card belongs to a VM, so nothing is held against it."));
	take_effect(core, open, card, event);
	if (!card_is_latched(card) && !repair_is_resetting(card) && stall_is_proof(card, event))
		fail_for(core, card, AW_CAUSE_STUCK_CPU);
}

/* The card may have been reset since, so what would be proof only has it checked. */
void policy_apply_past(struct core *core, struct open_incident *open, struct card *card,
		       const struct event *event)
{
	enum effect effect = effect_of(card, event);
	bool minor = effect == EFFECT_DEGRADED || event->kind == EVENT_IOMMU_FAULT ||
		     (event->kind == EVENT_AER && event->severity == SEVERITY_NONFATAL);
	int64_t until_ms = event->time_ms + core->config.quiet_ms;
	char reason[sizeof(card->reason)];

	if (!open || card_is_down(card) || card_is_assigned(card))
		return;
	if (effect == EFFECT_CONTAINED || effect >= EFFECT_RESET_FAILED) {
		card_doubt_past(card);
		until_ms = NEVER_MS;
	} else if (!minor || until_ms <= core->now_ms) {
		return;
	}
	event_phrase(event, reason, sizeof(reason));
	card_degrade(core, card, open, MAX(until_ms, open->progress.degrades_until_ms), reason);
}

static void end_driver_recovery(struct core *core, struct card *card)
{
	if (card_state(card)->fatal)
		card_priv(card)->survived_ms = core->now_ms;
	FOR_EACH_OPEN(open, core, card) {
		if (!incident_first(open->incident, event_is_card_failure))
			continue;
		notes_add(&open->incident->notes, NOTE_EVIDENCE, _("The card came back."));
		if (aw_driver_recovers(card->place.vendor))
			open->progress.degrades_until_ms = core->now_ms + core->config.quiet_ms;
	}
	card_end_driver_recovery(core, card);
}

/* Told late, because a remove and rescan is no removal, and a surprise is known only afterwards. */
static void tell_removal(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_CARD_REMOVED, "removed");

	card_priv(card)->removal_untold = false;
	if (card_priv(card)->silent_in_probe_ms && !card->present)
		event_set_cause(&event, AW_CAUSE_SURPRISE_REMOVAL);
	else
		STR_SET(event.meaning, _("removed in good order"));
	if (card->state == AW_STATE_GONE)
		raise_event(core, &event);
}

/* No dropout is latched against a VM's card, and yet one that stays silent is not ok. */
static void tell_silence_in_vm(struct core *core, const struct card *card)
{
	struct event event = own_event(core, card, EVENT_DEVICE_ERROR, "silent_in_vm");

	event.effect = EFFECT_DEGRADED;
	STR_SET(event.meaning, _("it does not answer on the bus"));
	raise_event(core, &event);
}

void policy_tick(struct core *core, struct card *card)
{
	struct card_private *priv = card_priv(card);
	bool driver_recovering = card_state(card)->driver_recovering,
	     assigned = card_is_assigned(card);
	bool back = card->present && !priv->silent_since_ms;

	if (driver_recovering &&
	    (assigned || (back && core->now_ms >= MIN(priv->settled_ms, priv->driver_deadline_ms))))
		end_driver_recovery(core, card);
	else if (driver_recovering && core->now_ms >= priv->driver_deadline_ms)
		fail_for(core, card, AW_CAUSE_NOT_RECOVERED);
	card_refresh(core, card);
	if (priv->removal_untold && card->state != AW_STATE_RECOVERING)
		tell_removal(core, card);
	if (assigned && card->state == AW_STATE_OK && priv->silent_since_ms &&
	    core->now_ms - priv->silent_since_ms >= core->config.recovery_ms)
		tell_silence_in_vm(core, card);
	if (priv->suspected && core->now_ms - priv->asked_ms >= ASK_AGAIN_MS) {
		priv->suspected = false;
		priv->asked_ms = core->now_ms;
		if (card->state <= AW_STATE_DEGRADED && !assigned)
			ops_of(core)->ask_card(card);
	}
}
