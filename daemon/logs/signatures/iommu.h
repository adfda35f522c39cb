/* SPDX-License-Identifier: GPL-2.0-only */
/* Faults of VT-d, AMD-Vi and SMMUv3, from the line parser that the module uses too. */
#pragma once
#include <accelward/iommu_line.h>

#include "logs/signatures/tables.h"

/* Ends with NULL. */
extern const char *const iommu_wake_words[];

bool iommu_find(struct aw_iommu_parser *parser, const struct line *line, struct finding *ret);
