/* SPDX-License-Identifier: GPL-2.0-only */
/* What the host had before, and so should have now. */
#pragma once

#include "model/card.h"

/* Enough of a card to know it again after a reboot. */
struct card_key {
	bdf_t device;
	enum aw_vendor vendor;
	bool added; /* known only through the ids setting */
	char model[36], slot[16], serial[48], name[32];
};

struct expected {
	bool module, watchdog;
	unsigned int unread_lines; /* of the history, which an operator knows of */
	int card_count;
	struct expected_card {
		struct card_key key;
		struct strbuf told_in; /* the boot in which it was alerted as missing */
	} cards[2 * CARDS_MAX];
};

struct card_key card_key_of(const struct card *card);
struct card_key card_key_of_place(const struct card_place *place);
/* "Ascend 310P 0000:01:00.0 (slot 4), serial 0330," */
void card_key_title(const struct card_key *key, char *to, size_t size);
/* For each expected card, the index of the one that it is among those here now, or -1. */
void expected_match(const struct expected *expected, const struct card_key *now, int count,
		    int *ret);
/* An address, "module" or "watchdog". False if that is not expected. */
bool expected_forget(struct expected *expected, const char *name);
