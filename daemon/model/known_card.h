/* SPDX-License-Identifier: GPL-2.0-only */
/* A card as a stored file names it, for a later boot. */
#pragma once
#include "model/card.h"

struct known_card {
	char serial[48]; /* or empty: then the rest must stand for it */
	bdf_t device;
	char model[36], slot[16];
	char layout[17];  /* a digest of all cards' addresses */
	char boot_id[40]; /* of its last strike */
	int strikes;
};
