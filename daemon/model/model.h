/* SPDX-License-Identifier: GPL-2.0-only */
/* The plain data that the other folders hand to each other. */
#pragma once

#include "model/bdf.h"		     /* a PCI address */
#include "model/bmc.h"		     /* fans, air and supplies */
#include "model/budgets.h"	     /* resets, reboots and fences that outlive a boot */
#include "model/card.h"		     /* a card and its chips */
#include "model/card_records.h"	     /* where each card sat, and what befell it */
#include "model/classify.h"	     /* how severe an event or an incident is */
#include "model/coverage.h"	     /* how much can be seen */
#include "model/event.h"	     /* one observed fact */
#include "model/expected.h"	     /* what the host had before */
#include "model/fault_codes/level.h" /* what an Ascend fault code does to its card */
#include "model/fault_codes/mcu.h"   /* what a code of its MCU means */
#include "model/holder.h"	     /* a process that uses a card */
#include "model/incident.h"	     /* the events of one failure */
#include "model/known_card.h"	     /* a card as a stored file names it */
#include "model/resolutions.h"	     /* which incidents are open */
#include "model/series.h"	     /* which way a reading is going */
#include "model/server_state.h"	     /* of a probed inference server */
#include "model/usable.h"	     /* which chips a job may be given */
