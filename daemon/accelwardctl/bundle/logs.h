/* SPDX-License-Identifier: GPL-2.0-only */
/* The logs of a bundle, without the lines that can quote a command. Each is for capture(). */
#pragma once
#include "base/macro.h"

/* The kernel's ring, as dmesg prints it. */
int write_kernel_ring(FILE *out, const void *unused);
/* The kernel's and our own entries around a time, an int64_t of wall-clock ms, in any boot. */
int write_journal(FILE *out, const void *wall_ms);
/* The export of the Ascend driver's private log that was saved nearest to such a time. */
int write_driver_log(FILE *out, const void *wall_ms);
/* Those of the kernel's options that bear on PCIe, the IOMMU and crashes. */
int write_kernel_options(FILE *out, const void *unused);
