/* SPDX-License-Identifier: GPL-2.0-only */
/* The config space of a card and its ports. Any of this can block: call it in a helper. */
#pragma once

#include "model/card.h"

/* A descriptor for a function's config space, or a negative errno value. */
int pci_config_open(bdf_t device, int flags);
/* Up to four bytes, little-endian as PCI is. -1 if they cannot be read. */
int64_t pci_config_read(int fd, int offset, size_t size);

/* Of the PCI Express capability, or 0. */
int pci_express_offset(int fd);

/* Whether the card's own config space may be read. On arm64 a dead card's can panic the host. */
bool pci_may_ask_card(enum aw_switch poll_card);

/*
 * Reads only the ports' registers, unless ask_card. A link that is not known has width 0. Where the
 * card is not asked, its own hop has no width_max, and its speed_max is the port's.
 */
struct link pci_link(const struct card_place *place, bool ask_card, bool check_slot);

/* Why the card does not answer, or AW_CAUSE_NONE. -ENOENT when the kernel has removed it. */
int pci_reach(const struct card_place *place, bool ask_card, bool check_slot);

/* Whether the port just above the card, and none higher, shows a dead link or slot. */
bool pci_own_link_is_dead(const struct card_place *place, bool check_slot);

/* Why a write to config space failed, in words. */
const char *pci_write_error(int error);
