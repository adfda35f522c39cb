/* SPDX-License-Identifier: GPL-2.0-only */
/* The budgets of resets and reboots, on disk. */
#pragma once

#include "base/file.h"
#include "model/budgets.h"

#define BUDGETS_PATH STATE_FOLDER "/budgets.json"

/* With no file it is empty. -EBADMSG: damaged. -EPROTO: a newer format. */
int budgets_load(struct budgets *ret);
/* It is on the disk on return. A file that budgets_load() refuses is left as it is. */
int budgets_save(const struct budgets *budgets);
