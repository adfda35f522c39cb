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
