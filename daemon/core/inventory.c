// SPDX-License-Identifier: GPL-2.0-only
/* The inventory: cards that come, go and change hands, and what is read of them. */
#include "core/private.h"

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

void forget_faults(struct card *card)
{
	struct card_private *priv = card_priv(card);

	priv->silent_since_ms = priv->survived_ms = 0;
	priv->correctable_since_ms = LONG_AGO_MS;
	priv->at_limit_ms = NEVER_MS;
	priv->iommu.count = priv->nonfatal.count = priv->errors.count = 0;
	priv->ecc_corrected.known = priv->ecc_uncorrected.known = false;
	for (int i = 0; i < WARNING_COUNT; i++) {
		priv->warnings[i].raised = false;
		priv->warnings[i].changing_since_ms = NEVER_MS;
	}
}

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
	STR_SET(event.meaning, "the platform removed and reset its port after an error");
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
		card_go_away(core, card, "its driver let go of it");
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
	if (!card->present)
		return;
	if (card->place.driver[0])
		repair_notice_reset(core, card);
	note_departure(core, card);
	set_assigned(card, false);
	card->present = false;
	card->place.driver[0] = '\0';
	card_priv(card)->removal_untold = !card_is_latched(card) && !core_card_is_resetting(card);
	card_go_away(core, card, "removed in good order");
	settle(core);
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
