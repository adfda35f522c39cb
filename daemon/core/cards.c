// SPDX-License-Identifier: GPL-2.0-only
/* The inventory, and each card's state. */
#include "core/engine.h"

struct card *core_card(const struct core *core, bdf_t device)
{
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->place.device == device)
			return core->cards[i];
	return NULL;
}

int core_card_index(const struct core *core, const struct card *card)
{
	int index = 0;

	while (core->cards[index] != card)
		index++;
	return index;
}

bool card_is_down(const struct card *card)
{
	for (int i = 0; i < card->place.chip_count; i++)
		if (card->chips[i].lost)
			return true;
	return watched_of(card)->latch != AW_STATE_OK;
}

static bool is_degraded(const struct core *core, const struct card *card)
{
	if (card_is_down(card) || card->recovery.step == STEP_PROBATION)
		return true;
	FOR_DOCKETS(docket, core, card)
		if (docket->degrades_until_ms > core->now_ms)
			return true;
	return false;
}

static enum aw_state state_of(const struct core *core, const struct card *card)
{
	const struct watched *watched = watched_of(card);

	if (watched->latch != AW_STATE_OK)
		return watched->latch;
	if (core_card_is_resetting(card) || watched->away_until_ms > core->now_ms)
		return AW_STATE_RECOVERING;
	if (!card->present)
		return AW_STATE_GONE;
	return is_degraded(core, card) ? AW_STATE_DEGRADED : AW_STATE_OK;
}

/* An old warning keeps its own state when the card fails for another reason. */
static bool follows(const struct docket *docket, enum aw_state state)
{
	const struct incident *incident = docket->incident;

	if (incident->sealed || !docket->alerted)
		return !incident->sealed;
	return (incident->held || docket->changed) &&
	       (state <= AW_STATE_DEGRADED || incident->action_count > 0 ||
		incident_first(incident, event_is_grave));
}

void card_refresh(struct core *core, struct card *card, bool changed)
{
	enum aw_state state = state_of(core, card);

	if (state == card->state && !changed)
		return;
	card->state = state;
	FOR_DOCKETS(docket, core, card) {
		struct incident *incident = docket->incident;

		if (incident->device == card->place.device && incident->state != state &&
		    follows(docket, state)) {
			incident->state = state;
			docket_touch(core, docket);
		}
	}
	decide(core, (struct decision){ DECISION_CARD, .card = card });
}

static void forget_faults(struct watched *watched)
{
	watched->recovering = watched->silent = false;
	watched->recovered_ms = watched->uncorrectable_ms = watched->correctable_since_ms =
		LONG_AGO_MS;
	watched->iommu.count = watched->nonfatal.count = 0;
	watched->ecc_corrected.known = watched->ecc_uncorrected.known = false;
	for (int i = 0; i < WARNING_COUNT; i++) {
		watched->warnings[i].raised = false;
		watched->warnings[i].changing_since_ms = NEVER_MS;
	}
}

static struct card *add_card(struct core *core, const struct card_place *place)
{
	struct watched *watched = core->card_count < CARDS_MAX ? calloc(1, sizeof(*watched)) : NULL;

	if (!watched)
		return NULL;
	forget_faults(watched);
	watched->card.place = *place;
	watched->found_ms = core->now_ms;
	watched->unbound_ms = watched->ladder.failed_ms = LONG_AGO_MS;
	watched->ladder.silent_since_ms = NEVER_MS;
	for (int i = 0; i < CHIPS_MAX; i++)
		watched->card.chips[i].ids.logged = watched->card.chips[i].ids.handle = -1;
	core->cards[core->card_count++] = &watched->card;
	return &watched->card;
}

struct card *core_card_present(struct core *core, const struct card_place *place)
{
	struct card *card = core_card(core, place->device) ?: add_card(core, place);
	bool same;

	if (!card)
		return NULL;
	same = card->present && str_equal(card->place.driver, place->driver) &&
	       str_equal(card->place.model, place->model);
	if (card->present && card->place.driver[0] && !place->driver[0]) {
		watched_of(card)->away_until_ms = core->now_ms + core->config.removal_ms;
		watched_of(card)->unbound_ms = core->now_ms;
		if (card->state < AW_STATE_RECOVERING)
			STR_SET(card->reason, "its driver let go of it");
		ladder_notice_reset(core, card);
	} else if (!same) {
		watched_of(card)->away_until_ms = 0;
	}
	card->place = *place;
	card->present = true;
	card_refresh(core, card, !same);
	return card;
}

struct card *core_card_remembered(struct core *core, const struct card_place *place)
{
	struct card *card = core_card(core, place->device) ?: add_card(core, place);

	if (card)
		card_refresh(core, card, false);
	return card;
}

struct event own_event(const struct core *core, const struct card *card, enum event_kind kind,
		       const char *signature)
{
	struct event event = event_new(kind);

	event.origin = ORIGIN_DAEMON;
	event.time_ms = core->now_ms;
	event.wall_ms = core->wall_ms;
	event.device = card->place.device;
	event.vendor = card->place.vendor;
	STR_SET(event.signature, signature);
	return event;
}

void core_card_absent(struct core *core, struct card *card)
{
	struct watched *watched = watched_of(card);

	if (!card->present)
		return;
	if (card->place.driver[0])
		ladder_notice_reset(core, card);
	card->present = false;
	card->place.driver[0] = '\0';
	watched->away_until_ms = core->now_ms + core->config.removal_ms;
	if (watched->latch == AW_STATE_OK && !core_card_is_resetting(card)) {
		STR_SET(card->reason, "removed in good order");
		watched->removal_untold = true;
	}
	card_refresh(core, card, true);
}

void core_reading(struct core *core, struct card *card, int chip, enum metric metric, int64_t value)
{
	if (chip < 0 || chip >= card->place.chip_count || metric >= METRIC_COUNT)
		return;
	card->chips[chip].readings[metric] = (struct reading){ true, value, core->now_ms };
	if (metric < METRIC_TRENDS)
		series_add(&card->chips[chip].past[metric], core->now_ms,
			   (int32_t)MAX(MIN(value / metric_series_unit(metric), INT32_MAX),
					-INT32_MAX));
}

int card_chip_of(const struct card *card, const struct event *event)
{
	for (int i = 0; event->chip >= 0 && i < card->place.chip_count; i++)
		if (card->chips[i].ids.logged == event->chip)
			return i;
	return card->place.chip_count == 1 ? 0 : -1;
}

int64_t card_hot_from(const struct core *core, const struct card *card)
{
	struct reading limit = card_reading(card, METRIC_TEMPERATURE_LIMIT);

	return (limit.known ? limit.value : core->config.temperature_limit * 1000) -
	       core->config.temperature_margin * 1000;
}

static void close_dockets(struct core *core, const struct card *card, bool answers,
			  bool by_operator)
{
	struct action action = { ACTION_CLEAR, answers ? RESULT_DONE : RESULT_FAILED,
				 card->place.device };

	STR_SET(action.detail, !answers		   ? "the card does not answer"
			       : by_operator	   ? "by an operator"
			       : core->maintenance ? "it answers at the end of maintenance"
						   : "after its reset");
	FOR_DOCKETS(docket, core, card) {
		if (docket->incident->held) {
			incident_add_action(docket->incident, &action);
			docket_touch(core, docket);
		}
		if (answers &&
		    (docket->incident->card_count == 1 || card->state < AW_STATE_FAILED)) {
			docket->incident->sealed = true;
			docket->degrades_until_ms = 0;
			docket->standing = false;
		}
	}
}

void card_clear(struct core *core, struct card *card, bool answers, bool by_operator)
{
	struct watched *watched = watched_of(card);

	if (answers || by_operator)
		contain_cancel(core, card);
	close_dockets(core, card, answers, by_operator);
	if (answers) {
		watched->latch = AW_STATE_OK;
		watched->carried = false;
		forget_faults(watched);
		for (int i = 0; i < CHIPS_MAX; i++)
			card->chips[i].lost = false;
	}
	ladder_cleared(core, card, answers, by_operator);
}
