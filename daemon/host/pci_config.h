/* SPDX-License-Identifier: GPL-2.0-only */
/* The config space of a card and its ports. Any of this can block: call it in a helper. */
#pragma once

#include "model/card.h"

/* Reads only the ports' registers, unless ask_card. A link that is not known has width 0. */
struct link pci_link(const struct card_place *place, bool ask_card);

/* Why the card does not answer, or AW_CAUSE_NONE. -ENOENT when the kernel has removed it. */
int pci_check(const struct card_place *place, bool ask_card, bool check_slot);
