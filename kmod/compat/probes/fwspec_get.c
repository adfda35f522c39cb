// SPDX-License-Identifier: GPL-2.0-only
/* A device's stream ids are behind an accessor. */
#include <linux/iommu.h>

static inline void probe(struct device *dev)
{
	dev_iommu_fwspec_get(dev)->num_ids = 0;
}
