/* SPDX-License-Identifier: GPL-2.0-only */
/* The fence, through sysfs, for a host without the module. It can block: call it in a helper. */
#pragma once

#include "model/card.h"

/*
 * Clears Bus Master and disables INTx, or undoes that. The caller has checked the link.
 * -ENXIO: the card does not answer. -EPERM: lockdown forbids it.
 */
int fence_set(bdf_t device, bool fenced);

/* Sets Link Disable at the card's port, if that is where its link is dead. True if it took. */
bool fence_hold_link(const struct card_place *place, bool check_slot);
int fence_release_link(const struct card_place *place);

/* Whether the kernel refuses config writes from user space. */
bool fence_is_locked_down(void);
