// SPDX-License-Identifier: GPL-2.0-only

#include <endian.h>
#include <fcntl.h>
#include <linux/pci_regs.h>

#include "host/pci/pci.h"

static int write_dword(int fd, int offset, uint32_t value)
{
	uint32_t dword = htole32(value);

	return pwrite(fd, &dword, sizeof(dword), offset) < 0 ? -errno : 0;
}

int mask_apply(bdf_t device, const struct mask_change *change, struct mask_state *ret)
{
	AUTO_CLOSE int fd = pci_config_open(device, O_RDWR);
	int at = aer_find(fd), result;
	int64_t mask, status;
	uint32_t wanted;

	if (fd < 0)
		return fd == -ENOENT ? -ENXIO : fd;
	if (!at)
		return -ENOTSUP;
	mask = pci_config_read(fd, at + PCI_ERR_COR_MASK, 4);
	status = pci_config_read(fd, at + PCI_ERR_COR_STATUS, 4);
	if (mask < 0 || mask == UINT32_MAX || status < 0 || status == UINT32_MAX)
		return -ENXIO;
	ret->before = (uint32_t)mask;
	ret->collected = (uint32_t)status & ret->before & change->collect;
	wanted = (ret->before | change->set) & ~change->clear;
	result = ret->collected ? write_dword(fd, at + PCI_ERR_COR_STATUS, ret->collected) : 0;
	return result < 0 || wanted == ret->before ? result
						   : write_dword(fd, at + PCI_ERR_COR_MASK, wanted);
}
