// SPDX-License-Identifier: GPL-2.0-only

#include <endian.h>
#include <fcntl.h>
#include <linux/pci_regs.h>

#include "base/file.h"
#include "host/pci/pci.h"

#define FENCE_BITS (PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE)

/* A word at a time: Status, next to Command, is cleared by writing. */
static int write_command(int fd, uint16_t command)
{
	uint16_t word = htole16(command);
	int64_t taken;

	if (pwrite(fd, &word, sizeof(word), PCI_COMMAND) < 0)
		return -errno;
	taken = pci_config_read(fd, PCI_COMMAND, 2);
	/* The kernel may have begun to reset the link meanwhile. */
	if (taken < 0 || taken == UINT16_MAX)
		return -ENXIO;
	return (taken ^ command) & PCI_COMMAND_MASTER ? -EIO : 0;
}

static int set_function(bdf_t device, bool fenced)
{
	AUTO_CLOSE int fd = pci_config_open(device, O_RDWR);
	int64_t command = pci_config_read(fd, PCI_COMMAND, 2);
	int64_t wanted;

	if (fd < 0)
		return fd == -ENOENT ? -ENXIO : fd;
	if (command < 0 || command == UINT16_MAX)
		return -ENXIO;
	if (fenced) {
		wanted = (command & ~FENCE_BITS) | PCI_COMMAND_INTX_DISABLE;
	} else {
		/* Only a driver masters the bus, and one that uses MSI keeps INTx off. */
		struct strbuf name = format_bdf(device);

		wanted = command;
		if (file_exists(PATH(PCI_DEVICES "/%s/driver", name.text)))
			wanted |= PCI_COMMAND_MASTER;
		if (!file_exists(PATH(PCI_DEVICES "/%s/msi_irqs", name.text)))
			wanted &= ~PCI_COMMAND_INTX_DISABLE;
	}
	return wanted == command ? 0 : write_command(fd, (uint16_t)wanted);
}

/* Each virtual function has a Bus Master bit of its own. */
int fence_set(bdf_t device, bool fenced)
{
	int error = set_function(device, fenced);
	bdf_t function;

	for (int i = 0; !error && (function = pci_virtual_function(device, i)) != BDF_NONE; i++) {
		int result = set_function(function, fenced);

		error = result == -ENXIO ? 0 : result;
	}
	return error;
}

static int set_link_disable(bdf_t port, bool disabled)
{
	AUTO_CLOSE int fd = pci_config_open(port, O_RDWR);
	int at = pci_express_offset(fd);
	int64_t control = at ? pci_config_read(fd, at + PCI_EXP_LNKCTL, 2) : -1;
	uint16_t word = htole16(
		(uint16_t)((control & ~PCI_EXP_LNKCTL_LD) | (disabled ? PCI_EXP_LNKCTL_LD : 0)));

	if (fd < 0)
		return fd;
	if (control < 0 || control == UINT16_MAX)
		return -ENXIO;
	if (pwrite(fd, &word, sizeof(word), at + PCI_EXP_LNKCTL) < 0)
		return -errno;
	return !(pci_config_read(fd, at + PCI_EXP_LNKCTL, 2) & PCI_EXP_LNKCTL_LD) == !disabled
		       ? 0
		       : -EIO;
}

/* A port further up may lead to other devices too. */
bool fence_hold_link(const struct card_place *place, bool check_slot)
{
	return pci_own_link_is_dead(place, check_slot) &&
	       set_link_disable(place->path[0], true) == 0;
}

int fence_release_link(const struct card_place *place)
{
	return place->path_length > 0 ? set_link_disable(place->path[0], false) : 0;
}

bool fence_is_locked_down(void)
{
	char text[128];
	uint64_t level;

	if (file_read_line(PATH("/sys/kernel/security/lockdown"), text, sizeof(text)) >= 0 &&
	    !strstr(text, "[none]"))
		return true;
	return file_read_u64(PATH("/sys/kernel/security/securelevel"), 10, &level) == 0 &&
	       level > 0;
}
