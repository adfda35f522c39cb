// SPDX-License-Identifier: GPL-2.0-only
#include "core/card/recognise.h"

/* In any order. */
static struct strbuf layout_of(const struct card *const *cards, int count)
{
	struct strbuf word = { "" };
	uint64_t digest = 0;

	for (int i = 0; i < count; i++) {
		uint64_t mixed = (cards[i]->place.device + 1) * 0x9e3779b97f4a7c15ULL;

		digest += mixed ^ mixed >> 29;
	}
	STR_ADD(word.text, "%016llx", (unsigned long long)digest);
	return word;
}

struct known_card card_describe(const struct card *card, const struct card *const *cards, int count)
{
	struct known_card suspect = { .device = card->place.device };

	STR_SET(suspect.serial, card->versions.serial);
	STR_SET(suspect.model, card->place.model);
	STR_SET(suspect.slot, card->place.slot);
	STR_SET(suspect.layout, layout_of(cards, count).text);
	return suspect;
}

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

enum recognition card_recognise(const struct known_card *suspect, struct card *const *cards,
				int count, const struct card **ret)
{
	const struct card *in_place = NULL;
	int by_serial = 0;

	for (int i = 0; i < count; i++) {
		const struct card *card = cards[i];
		bool same_place = suspect->slot[0] ? str_equal(card->place.slot, suspect->slot)
						   : card->place.device == suspect->device;

		if (suspect->serial[0] && str_equal(card->versions.serial, suspect->serial) &&
		    (by_serial++ == 0 || same_place))
			*ret = card;
		if (same_place && str_equal(card->place.model, suspect->model))
			in_place = card;
	}
	if (by_serial)
		return by_serial == 1 ? RECOGNISED : RECOGNISED_PERHAPS;
	if (!in_place || (suspect->serial[0] && in_place->versions.serial[0]))
		return RECOGNISED_NOT;
	*ret = in_place;
	return !suspect->serial[0] && !in_place->versions.serial[0] &&
			       in_place->place.device == suspect->device &&
			       str_equal(suspect->layout,
					 layout_of((const struct card *const *)cards, count).text)
		       ? RECOGNISED
		       : RECOGNISED_PERHAPS;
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
