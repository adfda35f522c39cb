// SPDX-License-Identifier: GPL-2.0-only
/* Which ends of a boot count against a card. Pure. */
#include "core/card/recognise.h"
#include "recorder/quarantine/quarantine.h"

static struct known_card describe(const struct recording *recording, const struct card *card)
{
	const struct card *cards[CARDS_MAX];
	struct known_card suspect;

	for (int i = 0; i < recording->card_count; i++)
		cards[i] = &recording->cards[i]->card;
	suspect = card_describe(card, cards, recording->card_count);
	STR_SET(suspect.boot_id, recording->about.boot_id);
	return suspect;
}

/* A card may take the host down before its serial number has been read. */
static bool is_same(const struct known_card *a, const struct known_card *b)
{
	if (a->serial[0] && b->serial[0])
		return str_equal(a->serial, b->serial);
	return a->device == b->device && str_equal(a->model, b->model) &&
	       str_equal(a->slot, b->slot) && str_equal(a->layout, b->layout);
}

static void drop(struct quarantine *quarantine, int index)
{
	memmove(&quarantine->cards[index], &quarantine->cards[index + 1],
		(size_t)(--quarantine->count - index) * sizeof(quarantine->cards[0]));
}

const struct known_card *quarantine_note(struct quarantine *quarantine,
					 const struct recording *recording,
					 const struct postmortem *postmortem, int limit)
{
	struct known_card suspect;

	for (int i = quarantine->count - 1; i >= 0 && postmortem->ending == ENDING_CLEAN; i--)
		if (quarantine->cards[i].strikes < limit)
			drop(quarantine, i);
	if (!postmortem->suspect || limit == 0)
		return NULL;
	suspect = describe(recording, &postmortem->suspect->card);
	suspect.strikes = 1;
	for (int i = 0; i < quarantine->count; i++) {
		const struct known_card *known = &quarantine->cards[i];

		if (!is_same(known, &suspect))
			continue;
		suspect.strikes = known->strikes + !str_equal(known->boot_id, suspect.boot_id);
		if (known->serial[0])
			STR_SET(suspect.serial, known->serial);
		drop(quarantine, i);
		break;
	}
	if (quarantine->count == QUARANTINE_MAX)
		drop(quarantine, 0);
	quarantine->cards[quarantine->count] = suspect;
	return &quarantine->cards[quarantine->count++];
}

bool quarantine_lift(struct quarantine *quarantine, struct card *const *cards, int count,
		     bdf_t device)
{
	int before = quarantine->count;

	for (int i = quarantine->count - 1; i >= 0; i--) {
		const struct card *card = NULL;

		if (card_recognise(&quarantine->cards[i], cards, count, &card) &&
		    card->place.device == device)
			drop(quarantine, i);
	}
	return quarantine->count < before;
}
