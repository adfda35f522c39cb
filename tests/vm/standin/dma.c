// SPDX-License-Identifier: GPL-2.0-only
/* Real DMA, by giving the virtio device behind a card a queue to work on. */
#include <linux/delay.h>
#include <linux/dma-mapping.h>
#include <linux/virtio_config.h>
#include <linux/virtio_pci.h>
#include <linux/virtio_ring.h>

#include "standin.h"

#define NOTIFY_OFFSET 0x3000
#define UNMAPPED_IOVA 0xdead0000
#define AVAIL_OFFSET 0x400
#define USED_OFFSET 0x800
#define DATA_OFFSET 0xc00
#define DATA_SIZE 64

static void stop_queue(void __iomem *bar)
{
	iowrite8(0, bar + VIRTIO_PCI_COMMON_STATUS);
}

static void kick_queue(void __iomem *bar, u32 address)
{
	u8 status = VIRTIO_CONFIG_S_ACKNOWLEDGE | VIRTIO_CONFIG_S_DRIVER;

	iowrite8(status, bar + VIRTIO_PCI_COMMON_STATUS);
	iowrite32(1, bar + VIRTIO_PCI_COMMON_GFSELECT);
	iowrite32(0x3, bar + VIRTIO_PCI_COMMON_GF); /* VERSION_1, ACCESS_PLATFORM */
	status |= VIRTIO_CONFIG_S_FEATURES_OK;
	iowrite8(status, bar + VIRTIO_PCI_COMMON_STATUS);
	iowrite16(0, bar + VIRTIO_PCI_COMMON_Q_SELECT);
	iowrite32(address, bar + VIRTIO_PCI_COMMON_Q_DESCLO);
	iowrite32(address + AVAIL_OFFSET, bar + VIRTIO_PCI_COMMON_Q_AVAILLO);
	iowrite32(address + USED_OFFSET, bar + VIRTIO_PCI_COMMON_Q_USEDLO);
	iowrite16(1, bar + VIRTIO_PCI_COMMON_Q_ENABLE);
	iowrite8(status | VIRTIO_CONFIG_S_DRIVER_OK, bar + VIRTIO_PCI_COMMON_STATUS);
	iowrite16(0, bar + NOTIFY_OFFSET);
}

void dma_fault(struct card *card, unsigned int count)
{
	while (count-- && !config_is_dead(card->pdev)) {
		kick_queue(card->bar, UNMAPPED_IOVA);
		stop_queue(card->bar);
		usleep_range(1000, 2000);
	}
}

/* Returns 0 if the card wrote into a mapped buffer, ETIME if it did not. */
int dma_probe(struct card *card, unsigned int wait_ms)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(wait_ms);
	struct vring_avail *avail;
	struct vring_desc *desc;
	dma_addr_t address;
	bool written;
	void *page;

	if (config_is_dead(card->pdev))
		return -ETIME;
	page = dma_alloc_coherent(&card->pdev->dev, PAGE_SIZE, &address, GFP_KERNEL | __GFP_ZERO);
	if (!page)
		return -ENOMEM;
	desc = page;
	desc->addr = (__force __virtio64)(address + DATA_OFFSET);
	desc->len = (__force __virtio32)DATA_SIZE;
	desc->flags = (__force __virtio16)VRING_DESC_F_WRITE;
	avail = page + AVAIL_OFFSET;
	avail->flags = (__force __virtio16)VRING_AVAIL_F_NO_INTERRUPT;
	avail->idx = (__force __virtio16)1;

	kick_queue(card->bar, address);
	do {
		msleep(5);
		written = memchr_inv(page + DATA_OFFSET, 0, DATA_SIZE);
	} while (!written && time_before(jiffies, deadline));
	stop_queue(card->bar);
	dma_free_coherent(&card->pdev->dev, PAGE_SIZE, page, address);
	return written ? 0 : -ETIME;
}
