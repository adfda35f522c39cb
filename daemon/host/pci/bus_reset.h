/* SPDX-License-Identifier: GPL-2.0-only */
/* A reset of the bus below a card's port. Any of this can block for ever: call it in a helper. */
#pragma once

#include "model/card.h"

/* Another function that the reset would hit, or BDF_NONE. The card must have a port. */
bdf_t bus_neighbour(const struct card_place *place);

/* Unbind, reset, remove and rescan, as Ascend's driver does it. On an error, *ret_step is where. */
int bus_reset(const struct card_place *place, const char **ret_step);
int bus_rescan(const struct card_place *place);
