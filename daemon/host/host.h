/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux tells of the bus and of processes, and what can be done to them. */
#pragma once

#include "host/job_output/job_output.h" /* what a holder has printed */
#include "host/kmsg.h"			/* the kernel's log */
#include "host/pci/aer.h"		/* the AER registers and counters */
#include "host/pci/aer_mask.h"		/* the mask on correctable errors */
#include "host/pci/bus_reset.h"		/* a reset below a port */
#include "host/pci/config_space.h"	/* whether a card answers, and its link */
#include "host/pci/coverage.h"		/* whether faults are reported at all */
#include "host/pci/fence.h"		/* the fence, through sysfs */
#include "host/pci/pci.h"		/* the cards in sysfs */
#include "host/pci/stream_id.h"		/* how an SMMU names a function */
#include "host/pci/uevent.h"		/* functions that come and go */
#include "host/proc/blocked.h"		/* threads in uninterruptible sleep */
#include "host/proc/identity.h"		/* whose job a process is */
#include "host/proc/pause.h"		/* a pause that anyone can undo */
#include "host/proc/pin.h"		/* a process held by its /proc folder */
#include "host/proc/signal.h"		/* a signal that no other process gets */
#include "host/proc/stat.h"		/* /proc/PID/stat */
