/* SPDX-License-Identifier: GPL-2.0-only */
/* The quarantine's file. Both calls block. */
#pragma once
#include "model/known_card.h"

#define QUARANTINE_PATH "/var/lib/accelward/quarantine.json"

/* No file is an empty quarantine, and so is a bad one, with -EBADMSG or -EPROTO. */
int quarantine_load(struct quarantine *ret);
/* It is on the disk on return. */
int quarantine_save(const struct quarantine *quarantine);
