/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a card that has taken the host down out of service, against a reboot loop. */
#pragma once

#include "model/known_card.h"
#include "recorder/postmortem/postmortem.h"

#define QUARANTINE_MAX 16

struct quarantine {
	int count;
	struct known_card cards[QUARANTINE_MAX];
};

/* rule.c */
/*
 * Counts a strike against the card that an unclean end points at, and returns its entry, or NULL.
 * A clean end forgets the strikes of cards that are below the limit.
 */
const struct known_card *quarantine_note(struct quarantine *quarantine,
					 const struct recording *recording,
					 const struct postmortem *postmortem, int limit);
/* Drops the entries that are, or may be, the card at this address. True if there was one. */
bool quarantine_lift(struct quarantine *quarantine, struct card *const *cards, int count,
		     bdf_t device);

/* file.c. Both calls block. */
#define QUARANTINE_PATH "/var/lib/accelward/quarantine.json"

/* No file is an empty quarantine, and so is a bad one, with -EBADMSG or -EPROTO. */
int quarantine_load(struct quarantine *ret);
/* It is on the disk on return. */
int quarantine_save(const struct quarantine *quarantine);

/* enforce.c */
/* Counts the end of a boot, and says in its incident, which may be NULL, what follows from that. */
void quarantine_review(const struct recording *recording, const struct postmortem *postmortem,
		       struct incident *incident);
