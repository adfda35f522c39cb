/* SPDX-License-Identifier: GPL-2.0-only */
/* The budgets of resets and reboots, on disk. */
#pragma once

#include "model/budgets.h"
#include "store/snapshot.h"

#define LEDGER_PATH STATE_FOLDER "/budgets.json"

/* With no file it is empty. -EBADMSG: damaged. -EPROTO: a newer format. */
int ledger_load(struct ledger *ret);
/* It is on the disk on return. A file that ledger_load() refuses is left as it is. */
int ledger_save(const struct ledger *ledger);
