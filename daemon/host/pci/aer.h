/* SPDX-License-Identifier: GPL-2.0-only */
/* What the AER registers of a card and its ports hold, and what the kernel has counted of them. */
#pragma once

#include "model/card.h"

/* The offset of the AER capability in the config space at fd, or 0. This can block. */
int aer_find(int fd);

/* A fatal error whose status bits nobody has cleared. */
struct aer_unreported {
	bdf_t device;
	uint32_t status; /* 0: there is none */
};

/* Looks at the ports, and with ask_card at the card, which must all answer. This can block. */
struct aer_unreported aer_fatal_unreported(const struct card_place *place, bool ask_card);

/* The kernel's count of fatal errors from the card and its ports; 0 before Linux 4.19. */
uint64_t aer_fatal_total(const struct card_place *place);

/* Whether the kernel's AER service, and not firmware, owns the registers on the way to the card. */
bool aer_is_native(const struct card_place *place);
