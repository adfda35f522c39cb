/* SPDX-License-Identifier: GPL-2.0-only */
/* Knows a card again in a later boot. */
#pragma once
#include "model/known_card.h"

/* What tells one of these cards from the others in a later boot. */
struct known_card card_describe(const struct card *card, const struct card *const *cards,
				int count);

enum recognition {
	RECOGNISED_NOT,
	RECOGNISED_PERHAPS,
	RECOGNISED,
};

/* Which of the cards the entry is. *ret is set unless it is none. */
enum recognition card_recognise(const struct known_card *suspect, struct card *const *cards,
				int count, const struct card **ret);
