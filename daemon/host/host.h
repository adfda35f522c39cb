/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux tells of the bus and of processes, and what can be done to them. */
#pragma once

#include <sys/types.h>

#include "base/macro.h"
#include "host/bmc/bmc.h"		/* the BMC */
#include "host/job_output/job_output.h" /* what a holder has printed */
#include "host/libsystemd.h"		/* the journal */
#include "host/pci/pci.h"		/* the bus, and the fence */
#include "host/proc/proc.h"		/* processes, and signals */

/* kmsg.c: the records of /dev/kmsg, one at a time. */
#define KMSG_RECORD_MAX 8192

struct kmsg_record {
	uint64_t sequence;
	size_t size;
	char text[KMSG_RECORD_MAX]; /* raw, as the parser takes it */
};

/* A descriptor that does not block, at the oldest record. */
int kmsg_open(void);

/* 1, or 0 when there is none yet. -EPIPE: records were overwritten before we read them; go on. */
int kmsg_read(int fd, struct kmsg_record *ret);

/* If the kernel says here that it dropped PCIe errors or IOMMU faults: at least how many. Or 0. */
uint64_t kmsg_tells_of_drops(const struct kmsg_record *record);

/* NULL for a record that user space wrote. */
const char *kmsg_kernel_text(const struct kmsg_record *record);
