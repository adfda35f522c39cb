// SPDX-License-Identifier: GPL-2.0-only
/* Gives the rule what has become of the cards that incidents wait for. */
#include "accelwardd/closing/closing.h"
#include "recorder/recorder.h"

/* A fence that outlives a reboot waits 30 s for the card's serial number, and then has this long.
 */
#define SERIAL_WAIT_MS (35 * SECOND_MS)
#define SETTLE_MS (SECOND_MS / 2)

/* Since when each of the core's cards has been in service under one serial number; or 0. */
static struct in_service {
	int64_t since_ms;
	bool named;
} in_service[CARDS_MAX];

/* Of a card that belongs to a VM it is only known that nothing is held against it. */
static bool is_in_service(const struct core *core, const struct card *card)
{
	if (card_is_assigned(card))
		return card->present && card->state == AW_STATE_OK && !card->operator_fence.on;
	for (int i = 0; i < card->place.chip_count; i++)
		if (core_chip_usable(core, card, i) != USABLE_YES)
			return false;
	return card->present;
}

static void follow(const struct card *card)
{
	const struct core *core = service_core();
	struct in_service *known = &in_service[core_card_index(core, card)];
	bool named = card_record_serial(card)[0];

	if (!is_in_service(core, card))
		known->since_ms = 0;
	else if (!known->since_ms || named != known->named)
		*known = (struct in_service){ core->now_ms, named };
}

static bool may_yet_give_serial(const struct card *card)
{
	return card->present && card_record_awaits_serial(card, SERIAL_WAIT_MS);
}

static const struct card_key *missing_at(bdf_t device)
{
	const struct card_key *key;

	for (int i = 0; (key = expected_missing_card(i)); i++)
		if (key->device == device)
			break;
	return key;
}

/* Its address can change at a reboot, and it can be moved to another slot. */
static const struct card *find(const struct core *core, const struct awaited_card *awaited)
{
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->present &&
		    serial_is_same(card_record_serial(core->cards[i]), awaited->serial))
			return core->cards[i];
	return missing_at(awaited->device) ? NULL : core_card(core, awaited->device);
}

static bool is_forgotten(const struct core *core, const struct awaited_card *awaited)
{
	for (int i = 0; awaited->serial[0] && i < core->card_count; i++)
		if (may_yet_give_serial(core->cards[i]))
			return false;
	return !missing_at(awaited->device);
}

static struct card_outcome outcome_of(const struct awaited_card *awaited)
{
	const struct core *core = service_core();
	const struct card *card = find(core, awaited);
	int64_t since_ms;

	if (!card)
		return (struct card_outcome){ .forgotten = is_forgotten(core, awaited) };
	since_ms = in_service[core_card_index(core, card)].since_ms;
	if ((awaited->serial[0] && may_yet_give_serial(card)) ||
	    (since_ms && core->now_ms - since_ms < SETTLE_MS))
		return (struct card_outcome){ 0 };
	return (struct card_outcome){
		.replaced = serial_is_other(card_record_serial(card), awaited->serial),
		.back = since_ms,
	};
}

/* The incident of a card that is missing has no serial number of its own. */
static void name_missing_cards(struct resolutions *all)
{
	for (struct resolution *each = all->items; each < all->items + all->count; each++) {
		const struct card_key *key =
			each->incident.kind == EVENT_CARD_MISSING && each->out_count == 1
				? missing_at(each->out->device)
				: NULL;

		if (!key || !key->serial[0] || each->out->serial[0])
			continue;
		STR_SET(each->out->serial, key->serial);
		all->changed = true;
	}
}

/* The post-mortem may quarantine a card, and a check may find that one failed unseen. */
static void tick(void)
{
	const struct core *core = service_core();
	struct resolution_facts facts = { core->wall_ms, outcome_of, open_incidents_has };

	for (int i = 0; i < core->card_count; i++)
		follow(core->cards[i]);
	if (!postmortem_is_over() || core_is_checking(core))
		return;
	name_missing_cards(resolutions_now());
	resolutions_review(resolutions_now(), &facts);
	resolutions_save();
}

static bool is_last_to_await(const struct resolution *resolution, bdf_t device)
{
	const struct resolutions *all = resolutions_now();

	while (++resolution < all->items + all->count)
		for (int i = 0; i < resolution->out_count; i++)
			if (resolution->out[i].device == device)
				return false;
	return true;
}

/* Of an earlier release's incidents, only those of trouble that is there now are open. */
static bool stands(const struct resolution *resolution)
{
	const struct incident_brief *incident = &resolution->incident;

	for (int i = 0; i < resolution->out_count; i++) {
		bdf_t device = resolution->out[i].device;
		const struct card *card = core_card(service_core(), device);

		if (!card && missing_at(device) && is_last_to_await(resolution, device))
			return true;
		if (card && !is_in_service(service_core(), card) &&
		    (card->incident == incident->id ||
		     card->operator_fence.incident == incident->id ||
		     (incident->cause && card->incident == incident->cause)))
			return true;
	}
	return resolution->awaits == AWAITS_ALL_CLEAR && open_incidents_has(incident->id);
}

static void ready(void)
{
	resolutions_begin(stands);
}

const struct part review_part = { .ready = ready, .tick = tick, .card = follow };
