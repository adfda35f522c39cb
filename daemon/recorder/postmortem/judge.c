// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/postmortem.h"

#include "model/expected.h"

const struct event *postmortem_panic(const struct recording *recording)
{
	for (int i = 0; i < recording->event_count; i++)
		if (recording->events[i].witnessed &&
		    recording->events[i].event.kind == EVENT_HOST_PANIC)
			return &recording->events[i].event;
	return NULL;
}

static bool has_forced_reboot(const struct recording *recording)
{
	for (int i = 0; i < recording->event_count; i++)
		if (recording->events[i].event.signature_id == SIGNATURE_FORCED_REBOOT)
			return true;
	return false;
}

/* A panic comes before the watchdog: that also resets a host that a panic has halted. */
static enum ending ending_of(const struct recording *recording)
{
	bool shut_down = recording_finding(recording, FINDING_SHUTDOWN);

	if (!recording->reviewed)
		return recording->stopped ? ENDING_CLEAN : ENDING_OPEN;
	if (recording->review.same_boot)
		return ENDING_DAEMON_CRASH;
	/* Both of these may end in a panic of our own. */
	if (ended_as_dead_host(recording))
		return ENDING_WATCHDOG;
	if (recording_finding(recording, FINDING_FORCED_REBOOT) || has_forced_reboot(recording))
		return ENDING_FORCED_REBOOT;
	if (postmortem_panic(recording) || recording_finding(recording, FINDING_PANIC))
		return ENDING_PANIC;
	if (recording_finding(recording, FINDING_WATCHDOG))
		return ENDING_WATCHDOG;
	if (recording_finding(recording, FINDING_SLOW_REBOOT))
		return ENDING_UNCONFIRMED;
	/* Pulling the plug of a host that has shut down is no fault. */
	if (shut_down || (recording->stopped && !recording_finding(recording, FINDING_RAN_ON)))
		return recording->stopped ? ENDING_CLEAN : ENDING_DAEMON_CRASH;
	return recording_finding(recording, FINDING_POWER_LOSS) ? ENDING_POWER_LOSS
								: ENDING_UNEXPLAINED;
}

static const struct recording_card *suspect_card(const struct recording *recording)
{
	const struct recording_card *suspect = NULL;

	for (int i = 0; i < recording->event_count; i++) {
		const struct event *event = &recording->events[i].event;
		const struct recording_card *card = recording_card_of(recording, event);

		if (!fault_is_severe(event) || event->guess || event->origin == ORIGIN_JOB ||
		    !fault_is_within(recording, &recording->events[i], MINUTE_MS) ||
		    !recording_touches_card(recording, event))
			continue;
		if (!card || (suspect && suspect != card))
			return NULL;
		suspect = card;
	}
	return suspect;
}

void postmortem_judge(const struct recording *recording, struct postmortem *ret)
{
	*ret = (struct postmortem){ .ending = ending_of(recording) };
	ret->dead_host = ret->ending == ENDING_WATCHDOG && ended_as_dead_host(recording);
	ret->covers_end = !recording->stopped && !recording_finding(recording, FINDING_RAN_ON);
	if (!ending_has_factors(ret->ending))
		return;
	if (ret->covers_end) {
		factors_judge(recording, ret->factors);
		factors_hear_bmc(recording, ret->factors);
	}
	for (int i = 0; i < FACTOR_COUNT && !ret->covers_end; i++)
		STR_SET(ret->factors[i].reason, _("the record stops before the end"));
	factors_hear_witnesses(recording, ret->factors);
	if (ret->covers_end && ending_is_unclean(ret->ending))
		ret->suspect = suspect_card(recording);
}

bool postmortem_is_news(const struct recording *recording, const struct postmortem *postmortem)
{
	return postmortem->ending != ENDING_CLEAN ||
	       recording_finding(recording, FINDING_CARD_MISSING);
}

void postmortem_find_missing(const struct recording *recording, struct card *const *cards,
			     int count, void (*each)(void *data, const struct card *card),
			     void *data)
{
	struct expected then = { .card_count = recording->card_count };
	struct card_key now[CARDS_MAX];
	int found[CARDS_MAX], present = 0;

	for (int i = 0; i < count; i++)
		if (cards[i]->present)
			now[present++] = card_key_of(cards[i]);
	for (int i = 0; i < then.card_count; i++)
		then.cards[i].key = card_key_of(&recording->cards[i]->card);
	expected_match(&then, now, present, found);
	for (int i = 0; i < then.card_count; i++) {
		const struct card *card = &recording->cards[i]->card;

		if (found[i] < 0 && card->state != AW_STATE_GONE && card->place.vendor)
			each(data, card);
	}
}

struct record postmortem_missing_record(const struct recording *recording, const struct card *card)
{
	struct record record = recording_addendum(recording, RECORD_WITNESS);
	struct card_key key = card_key_of(card);
	char title[160];

	record.witness =
		(struct witness_record){ WITNESS_INVENTORY, FINDING_CARD_MISSING, key.device };
	card_key_title(&key, title, sizeof(title));
	STR_ADD(record.witness.text, _("%s did not come back after the reboot"), title);
	return record;
}
