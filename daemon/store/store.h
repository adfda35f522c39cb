/* SPDX-License-Identifier: GPL-2.0-only */
/* The files under /run and /var/lib, each with its format. */
#pragma once

#include "store/boot_state.h"	  /* for the next daemon of this boot */
#include "store/budgets.h"	  /* budgets.json */
#include "store/cmdlines.h"	  /* command lines, for root alone */
#include "store/codec.h"	  /* values as bytes */
#include "store/expected.h"	  /* expected.json */
#include "store/history.h"	  /* incidents.jsonl */
#include "store/history_index.h"  /* incidents, one at a time */
#include "store/maintenance.h"	  /* maintenance.json */
#include "store/metrics_file.h"	  /* accelward.prom */
#include "store/open_incidents.h" /* for the next daemon of this boot */
#include "store/snapshot.h"	  /* status.json */
