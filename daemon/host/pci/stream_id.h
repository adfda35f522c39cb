/* SPDX-License-Identifier: GPL-2.0-only */
/* How an Arm SMMUv3 names a PCI function in its fault lines. Never reads config space. */
#pragma once
#include "model/bdf.h"

/*
 * Gives the SMMU's name as in the kernel's lines, and the stream id. Returns 0 when firmware's
 * tables gave the id, 1 when it is only guessed to be the requester id, and -ENODEV when no SMMUv3
 * translates for the device.
 */
int stream_id_of(bdf_t device, char *smmu, size_t size, uint32_t *ret);
