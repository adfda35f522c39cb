// SPDX-License-Identifier: GPL-2.0-only
/* Stream ids come from firmware, and are unique only within one SMMU. */
#include <linux/iommu.h>
#include <linux/platform_device.h>
#include <linux/property.h>

#include "compat.h"

#if defined(AW_HAVE_FWSPEC_GET)
#define fwspec_of(dev) dev_iommu_fwspec_get(dev)
#elif defined(AW_HAVE_FWSPEC_FIELD)
#define fwspec_of(dev) ((dev)->iommu_fwspec)
#endif

#ifdef fwspec_of
struct search {
	const struct fwnode_handle *node;
	struct aw_streams *streams;
};

static int take_name(struct device *dev, void *data)
{
	struct search *search = data;

	if (dev_fwnode(dev) != search->node)
		return 0;
	return strscpy(search->streams->smmu, dev_name(dev), sizeof(search->streams->smmu)) > 0;
}

void aw_streams_read(struct device *dev, struct aw_streams *ret)
{
	const struct iommu_fwspec *fwspec = fwspec_of(dev);
	struct search search = { .streams = ret };

	if (!fwspec || !fwspec->iommu_fwnode)
		return;
	search.node = fwspec->iommu_fwnode;
	ret->count = min_t(unsigned int, fwspec->num_ids, ARRAY_SIZE(ret->id));
	memcpy(ret->id, fwspec->ids, ret->count * sizeof(ret->id[0]));
	bus_for_each_dev(&platform_bus_type, NULL, &search, take_name);
}
#else
/* Such a kernel has no SMMUv3 driver either. */
void aw_streams_read(struct device *dev, struct aw_streams *ret)
{
}
#endif
