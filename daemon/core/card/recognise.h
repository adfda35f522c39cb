/* SPDX-License-Identifier: GPL-2.0-only */
/* The rule against a reboot loop. Pure. */
#pragma once
#include "model/known_card.h"
#include "recorder/postmortem/postmortem.h"

#define QUARANTINE_SIGNATURE "quarantine"

/*
 * Counts a strike against the card that an unclean end points at, and returns its entry, or NULL.
 * A clean end forgets the strikes of cards that are below the limit.
 */
const struct known_card *quarantine_note(struct quarantine *quarantine,
					 const struct recording *recording,
					 const struct postmortem *postmortem, int limit);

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

/* Drops the entries that are, or may be, the card at this address. True if there was one. */
bool quarantine_lift(struct quarantine *quarantine, struct card *const *cards, int count,
		     bdf_t device);
