/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux tells of the bus and of processes, and what can be done to them. */
#pragma once

#include "host/job_output/job_output.h" /* what a holder has printed */
#include "host/kmsg.h"			/* the kernel's log */
#include "host/pci/pci.h"		/* the bus, and the fence */
#include "host/proc/proc.h"		/* processes, and signals */
