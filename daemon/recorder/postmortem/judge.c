// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/judge.h"

#include "model/expected.h"
#include "recorder/postmortem/factors.h"

const struct event *postmortem_panic(const struct flight *flight)
{
	for (int i = 0; i < flight->event_count; i++)
		if (flight->events[i].witnessed && flight->events[i].event.kind == EVENT_HOST_PANIC)
			return &flight->events[i].event;
	return NULL;
}

/* A panic comes before the watchdog: that also resets a host that a panic has halted. */
static enum ending ending_of(const struct flight *flight)
{
	bool shut_down = flight_finding(flight, FINDING_SHUTDOWN);

	if (!flight->reviewed)
		return flight->stopped ? ENDING_CLEAN : ENDING_OPEN;
	if (flight->review.same_boot)
		return ENDING_DAEMON_CRASH;
	if (postmortem_panic(flight) || flight_finding(flight, FINDING_PANIC))
		return ENDING_PANIC;
	if (flight_finding(flight, FINDING_WATCHDOG))
		return ENDING_WATCHDOG;
	/* Pulling the plug of a host that has shut down is no fault. */
	if (shut_down || (flight->stopped && !flight_finding(flight, FINDING_RAN_ON)))
		return flight->stopped ? ENDING_CLEAN : ENDING_DAEMON_CRASH;
	return flight_finding(flight, FINDING_POWER_LOSS) ? ENDING_POWER_LOSS : ENDING_UNEXPLAINED;
}

static const struct flight_card *struck_card(const struct flight *flight)
{
	const struct flight_card *struck = NULL;

	for (int i = 0; i < flight->event_count; i++) {
		const struct event *event = &flight->events[i].event;
		const struct flight_card *card = flight_card_of(flight, event);

		if (!fault_is_grave(event) || event->guess || event->origin == ORIGIN_JOB ||
		    !fault_is_within(flight, &flight->events[i], MINUTE_MS) ||
		    !flight_touches_card(flight, event))
			continue;
		if (!card || (struck && struck != card))
			return NULL;
		struck = card;
	}
	return struck;
}

void postmortem_judge(const struct flight *flight, struct postmortem *ret)
{
	*ret = (struct postmortem){ .ending = ending_of(flight) };
	ret->covers_end = !flight->stopped && !flight_finding(flight, FINDING_RAN_ON);
	if (!ending_has_factors(ret->ending))
		return;
	if (ret->covers_end)
		factors_judge(flight, ret->factors);
	for (int i = 0; i < FACTOR_COUNT && !ret->covers_end; i++)
		STR_SET(ret->factors[i].reason, "the record stops before the end");
	factors_hear_witnesses(flight, ret->factors);
	if (ret->covers_end && ending_is_unclean(ret->ending))
		ret->struck = struck_card(flight);
}

bool postmortem_is_news(const struct flight *flight, const struct postmortem *postmortem)
{
	return postmortem->ending != ENDING_CLEAN || flight_finding(flight, FINDING_CARD_MISSING);
}

void postmortem_find_missing(const struct flight *flight, struct card *const *cards, int count,
			     void (*each)(void *data, const struct card *card), void *data)
{
	struct expected then = { .card_count = flight->card_count };
	struct card_key now[CARDS_MAX];
	int found[CARDS_MAX], present = 0;

	for (int i = 0; i < count; i++)
		if (cards[i]->present)
			now[present++] = card_key_of(cards[i]);
	for (int i = 0; i < then.card_count; i++)
		then.cards[i].key = card_key_of(&flight->cards[i]->card);
	expected_match(&then, now, present, found);
	for (int i = 0; i < then.card_count; i++) {
		const struct card *card = &flight->cards[i]->card;

		if (found[i] < 0 && card->state != AW_STATE_GONE && card->place.vendor)
			each(data, card);
	}
}

struct record postmortem_missing_record(const struct flight *flight, const struct card *card)
{
	struct record record = flight_hindsight(flight, RECORD_WITNESS);
	struct card_key key = card_key_of(card);

	record.witness =
		(struct witness_record){ WITNESS_INVENTORY, FINDING_CARD_MISSING, key.device };
	card_key_title(&key, record.witness.text, sizeof(record.witness.text));
	STR_ADD(record.witness.text, " did not come back after the reboot");
	return record;
}
