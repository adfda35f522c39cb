// SPDX-License-Identifier: GPL-2.0-only
/* The way of an event: the cards that it concerns, its incident, and the policy for each card. */
#include "core/repair/repair.h"

/* Cards under one port that drop out this close together are one failure. */
#define TOGETHER_MS (3 * SECOND_MS)

static bdf_t common_port(const struct card *a, const struct card *b)
{
	for (int i = 0; i < a->place.path_length; i++)
		if (card_is_below(&b->place, a->place.path[i]))
			return a->place.path[i];
	return BDF_NONE;
}

/* A card that has just dropped out beside this one, or BDF_NONE. */
static bdf_t fallen_neighbour(const struct core *core, const struct card *card)
{
	FOR_EACH_OPEN(open, core, NULL) {
		const struct incident *incident = open->incident;
		const struct event *dropout = incident_first(incident, event_is_dropout);

		if (dropout && incident->card && !incident_has_card(incident, card->place.device) &&
		    core->now_ms - dropout->time_ms <= TOGETHER_MS &&
		    common_port(card, incident->card) != BDF_NONE)
			return incident->device;
	}
	return BDF_NONE;
}

static void note_shared_port(const struct core *core, struct incident *incident)
{
	bdf_t port;

	if (incident->card_count < 2)
		return;
	port = common_port(core_card(core, incident->cards[0]),
			   core_card(core, incident->cards[incident->card_count - 1]));
	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];
		bool fell = incident_has_card(incident, card->place.device) &&
			    card->state >= AW_STATE_RECOVERING;

		if (card_is_below(&card->place, port) && card->state != AW_STATE_GONE && !fell)
			return;
	}
	incident->shared_port = port != BDF_NONE;
	incident->shared_port_device = port;
}

static void end_warning_of(struct core *core, const struct card *card, const struct event *event)
{
	FOR_EACH_OPEN(open, core, card) {
		const struct event *first = &open->incident->events[0];

		if (first->kind == event->kind && (card || open->incident->card_count == 0) &&
		    (str_equal(first->signature, event->signature) ||
		     event_is_at_heat_limit(first)))
			incident_end_warning(core, open);
	}
}

static void end_warning(struct core *core, const struct event *event, const bdf_t *cards, int count)
{
	if (count == 0 && event_is_about_the_watch(event))
		end_warning_of(core, NULL, event);
	for (int i = 0; i < count; i++) {
		end_warning_of(core, core_card(core, cards[i]), event);
		card_refresh(core, core_card(core, cards[i]));
	}
}

/* An incident is named after its first card, which should not be one that died long ago. */
static void put_a_live_card_first(const struct core *core, bdf_t *cards, int count)
{
	for (int i = 1; i < count && card_is_down(core_card(core, cards[0])); i++) {
		bdf_t down = cards[0];

		if (card_is_down(core_card(core, cards[i])))
			continue;
		cards[0] = cards[i];
		cards[i] = down;
	}
}

static void take(struct core *core, const struct event *event, bdf_t *cards, int count)
{
	bool one_fell = count == 1 && event_is_dropout(event) && event->effect != EFFECT_CHIP_LOST;
	struct open_incident *open;

	put_a_live_card_first(core, cards, count);
	if (one_fell)
		cards[1] = fallen_neighbour(core, core_card(core, cards[0]));
	open = incident_take(core, event, cards, count + (one_fell && cards[1] != BDF_NONE));
	for (int i = 0; i < count; i++)
		policy_suspect(core_card(core, cards[i]), event);
	if (event_is_stuck_server(event))
		stuck_server_begin(core, open, event);
	if (event->origin == ORIGIN_JOB)
		return;
	stall_follow(core, open, event);
	for (int i = 0; i < count && event->past; i++)
		policy_apply_past(core, open, core_card(core, cards[i]), event);
	if (event->past)
		return;
	for (int i = 0; i < count; i++) {
		struct card *card = core_card(core, cards[i]);

		policy_apply(core, open, card, event);
		if (event->beyond_reset && card_is_down(card))
			repair_give_up(card, _("the vendor says that a reset will not help"));
	}
	if (open && count > 0 && event->kind == EVENT_VM_FAULT && event->severity == SEVERITY_FATAL)
		contain_faulted(core, open, event->pid,
				count == 1 ? core_card(core, cards[0]) : NULL);
	if (open && event_is_card_failure(event))
		note_shared_port(core, open->incident);
}

void event_take(struct core *core, const struct event *event)
{
	struct event admitted = *event;
	bdf_t cards[CARDS_MAX];
	int count;

	if (event->signature_id == SIGNATURE_HOST_ALIVE && event->origin == ORIGIN_DAEMON) {
		stalls_end_life_failure(core, event);
		return;
	}
	if (event_is_stuck_server(event) && event->effect == EFFECT_ALL_CLEAR) {
		stuck_server_end(core, event);
		return;
	}
	if (event->origin != ORIGIN_JOB)
		stall_recall_driver(core, &admitted);
	count = core_cards_of(core, &admitted, cards);
	if (count < 0)
		return;
	/* A driver's index, a job's pid or an address without its domain can fit several cards. */
	if (count > 1 && (event->no_segment || event->device == BDF_NONE))
		admitted.guess = true;
	if (event->kind == EVENT_HOST_LOCKUP && !event->past && !event->guess)
		count = stall_cards(core, &admitted, cards, count);
	if (event->effect == EFFECT_ALL_CLEAR)
		end_warning(core, event, cards, count);
	else if (admit(core, &admitted, cards, count))
		take(core, &admitted, cards, count);
}
