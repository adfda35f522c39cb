/* SPDX-License-Identifier: GPL-2.0-only */
/* The address of a PCI function, packed as in the module's ABI. */
#pragma once

#include <accelward/abi.h>

#include "base/str.h"

typedef uint64_t bdf_t;

#define BDF_NONE ((bdf_t)AW_NO_DEVICE)
#define BDF(domain, bus, device, function) \
	((bdf_t)(domain) << 16 | (bdf_t)(bus) << 8 | (bdf_t)(device) << 3 | (bdf_t)(function))

/* Reads "dddd:bb:dd.f" or "bb:dd.f" (domain 0) from the start. Returns its length, or 0. */
size_t bdf_scan(const char *text, bdf_t *ret);
/* The same, for a text that holds nothing else. BDF_NONE if it is not one. */
bdf_t bdf_parse(const char *text);
struct strbuf format_bdf(bdf_t bdf);

/* Holds a folder for each function, named as format_bdf() gives it. */
#define PCI_DEVICES "/sys/bus/pci/devices"
