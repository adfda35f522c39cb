/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether this host reports the cards' faults at all. Reads only what the kernel has cached in
 * sysfs and /proc, never config space, so it is quick and cannot block. A reason names the fix.
 */
#pragma once
#include "model/card.h"
#include "model/coverage.h"

/* Cards that have left sysfs are judged by their ports, or not at all. */
struct coverage aer_coverage(const struct card_place *places, int count);
struct coverage iommu_coverage(const struct card_place *places, int count);

/* Whether the kernel was started with this word, or with this value in a "key=a,b" list. */
bool kernel_option_has(const char *key, const char *value);
