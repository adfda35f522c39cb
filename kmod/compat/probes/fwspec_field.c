// SPDX-License-Identifier: GPL-2.0-only
/* A device's stream ids are in a field. */
#include <linux/iommu.h>

static inline void probe(struct device *dev)
{
	dev->iommu_fwspec->num_ids = 0;
}
