/* SPDX-License-Identifier: GPL-2.0-only */
/* What sysfs says of the cards. None of this touches the hardware: see host/pci/config_space.h for
 * that.
 */
#pragma once

#include "model/card.h"

/*
 * ids are the boards that an operator added. -ENOENT: no such function. -ENODEV: it is no card;
 * all but vendor, model and chip_count are then filled in.
 */
int pci_place(bdf_t device, const char *ids, struct card_place *ret);

/* The first CARDS_MAX cards, by address. Returns how many the host has, which may be more. */
int pci_cards(const char *ids, struct card_place ret[CARDS_MAX]);

bool pci_is_present(bdf_t device);
/* Empty when it has none. */
void pci_driver(bdf_t device, char *to, size_t size);
/* Whether it, a virtual function of it or a mediated device on it belongs to a VM. */
bool pci_is_assigned(bdf_t device);

/* Either gives BDF_NONE if there is none. */
bdf_t pci_physical_function(bdf_t device);
bdf_t pci_virtual_function(bdf_t device, int index);
