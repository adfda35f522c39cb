// SPDX-License-Identifier: GPL-2.0-only
/* The inventory: cards that come, go and change hands, and what is read of them. */
#include "core/repair/repair.h"

static struct card *add_card(struct core *core, const struct card_place *place)
{
	struct card_private *priv = core->card_count < CARDS_MAX ? calloc(1, sizeof(*priv)) : NULL;

	if (!priv)
		return NULL;
	forget_faults(&priv->card);
	priv->card.place = *place;
	priv->found_ms = core->now_ms;
	priv->repair.failed_ms = priv->asked_ms = LONG_AGO_MS;
	priv->repair.silent_since_ms = NEVER_MS;
	for (int i = 0; i < CHIPS_MAX; i++)
		priv->card.chips[i].ids.logged = priv->card.chips[i].ids.handle = -1;
	core->cards[core->card_count++] = &priv->card;
	card_touch(&priv->card);
	return &priv->card;
}

/* The platform's own recovery of a port looks like an orderly removal, but for the line before. */
static void note_departure(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_LINK_DOWN, "port_reset");
	struct card_private *priv = card_priv(card);
	int64_t reset_ms = core_priv(core)->port_reset_ms;

	if (!aw_is_within(reset_ms, core->now_ms, AW_PORT_RESET_MS) ||
	    priv->port_reset_ms == reset_ms)
		return;
	priv->port_reset_ms = reset_ms;
	event.effect = EFFECT_CONTAINED;
	event.points_at = BLAME_LINK;
	STR_SET(event.meaning, _("the platform removed and reset its port after an error"));
	raise_event(core, &event);
}

static void set_assigned(struct card *card, bool assigned)
{
	if (card->place.assigned == assigned)
		return;
	card->place.assigned = assigned;
	if (assigned)
		card_go_to_vm(card);
	else
		card_return_from_vm(card);
}

void core_card_assigned(struct core *core, struct card *card, bool assigned)
{
	set_assigned(card, assigned);
	settle(core);
}

struct card *core_card_present(struct core *core, const struct card_place *place)
{
	bool known = core_card(core, place->device);
	struct card *card = core_card(core, place->device) ?: add_card(core, place);
	bool same, unbound;

	if (!card)
		return NULL;
	same = card->present && str_equal(card->place.driver, place->driver) &&
	       str_equal(card->place.model, place->model);
	unbound = card->present && card->place.driver[0] && !place->driver[0];
	set_assigned(card, place->assigned);
	card->place = *place;
	card->present = true;
	if (unbound) {
		card_priv(card)->unbound_ms = core->now_ms;
		note_departure(core, card);
		card_go_away(core, card, _("its driver let go of it"), core->config.removal_ms);
		repair_notice_reset(core, card);
	} else if (!same) {
		if (known)
			card_probed(card);
		card_come_back(core, card);
	}
	settle(core);
	return card;
}

void core_card_probing(struct core *core, struct card *card, bool probing)
{
	card_priv(card)->probe_ms = probing ? core->now_ms : 0;
	if (!probing)
		card_probed(card);
	settle(core);
}

struct card *core_card_remembered(struct core *core, const struct card_place *place)
{
	struct card *card = core_card(core, place->device) ?: add_card(core, place);

	settle(core);
	return card;
}

void core_card_absent(struct core *core, struct card *card)
{
	struct card_private *priv = card_priv(card);

	if (!card->present)
		return;
	if (card->place.driver[0])
		repair_notice_reset(core, card);
	note_departure(core, card);
	set_assigned(card, false);
	card->present = false;
	card->place.driver[0] = '\0';
	priv->removal_untold = !card_is_latched(card) && !core_card_is_resetting(card);
	/* A probe that resets the card can have it removed, so it gets a probe's time to return. */
	if (aw_is_within(priv->silent_in_probe_ms, core->now_ms, core->config.removal_ms)) {
		card_go_away(core, card, _("it is not on the bus"), core->config.recovery_ms);
	} else {
		priv->silent_in_probe_ms = 0;
		card_go_away(core, card, _("removed in good order"), core->config.removal_ms);
	}
	settle(core);
}

/* A latch and a fence stay, since only a health check may lift them. */
void core_card_replaced(struct core *core, struct card *card, int64_t since_ms, uint64_t notice)
{
	bool own_failure = false;

	FOR_EACH_OPEN(open, core, card) {
		if (open->incident->last_ms >= since_ms)
			own_failure =
				own_failure || open->incident->id == card_state(card)->failure;
		else if (!incident_has_another_down(core, open, card))
			incident_seal(open);
	}
	if (card->repair.step == STEP_PROBATION)
		repair_enter(core, card, STEP_NONE, 0);
	if (!own_failure && !repair_is_at_work(card)) {
		forget_faults(card);
		repair_forget_failure(repair_priv(card));
		card_replaced(card, notice);
	}
	settle(core);
}

/* An idle card's power and load jitter, and a sensor flips between two degrees. */
static bool has_moved(enum metric metric, int64_t then, int64_t now)
{
	static const int64_t noise[METRIC_COUNT] = { [METRIC_TEMPERATURE] = 1000,
						     [METRIC_POWER] = 5000,
						     [METRIC_UTILISATION] = 5,
						     [METRIC_TEMPERATURE_LIMIT] = INT64_MAX,
						     [METRIC_FREQUENCY] = INT64_MAX };

	return llabs(now - then) > noise[metric];
}

bool core_reading(struct core *core, struct card *card, int chip, enum metric metric, int64_t value)
{
	struct reading *reading;
	int64_t *resting;
	bool moved;

	if (chip < 0 || chip >= card->place.chip_count || metric >= METRIC_COUNT)
		return false;
	reading = &card->chips[chip].readings[metric];
	resting = &card_priv(card)->resting[chip][metric];
	moved = !reading->known || has_moved(metric, *resting, value);
	if (metric < METRIC_TRENDS) {
		if (reading->known &&
		    core->now_ms - reading->time_ms <= QUIET_SAMPLES * core->config.sample_ms)
			series_hold(&card->chips[chip].past[metric], core->now_ms);
		series_add(&card->chips[chip].past[metric], core->now_ms,
			   (int32_t)MAX(MIN(value / metric_series_unit(metric), INT32_MAX),
					-INT32_MAX));
	}
	if (metric == METRIC_LINK_ERRORS)
		series_add(&card->chips[chip].link_errors, core->now_ms,
			   (int32_t)MIN(value, INT32_MAX));
	*reading = (struct reading){ true, value, core->now_ms };
	*resting = moved ? value : *resting;
	return moved;
}

void core_card_versions(struct core *core, struct card *card, const struct card_versions *versions)
{
	if (memcmp(&card->versions, versions, sizeof(*versions)) == 0)
		return;
	card->versions = *versions;
	card_touch(card);
	settle(core);
}

void core_chip_ids(struct card *card, int chip, const struct chip_ids *ids)
{
	card->chips[chip].ids = *ids;
}

void core_card_counters(struct card *card, const struct card_counters *counters)
{
	card->counters = *counters;
}

void core_card_answers(struct core *core, struct card *card, bool answers)
{
	struct card_private *priv = card_priv(card);
	bool was_silent = priv->silent_since_ms;

	if (!answers)
		priv->settled_ms = NEVER_MS;
	else if (was_silent)
		priv->settled_ms = core->now_ms + AW_SETTLE_MS;
	priv->silent_since_ms = answers ? 0 : priv->silent_since_ms ?: core->now_ms;
	/* A link that has died can be held down. */
	if (!answers && !was_silent && card->fence == FENCE_UNTOUCHED) {
		card_doubt_fence(card);
		settle(core);
	}
}
