// SPDX-License-Identifier: GPL-2.0-only

#include <fcntl.h>
#include <linux/pci_regs.h>

#include "base/file.h"
#include "host/pci/pci.h"

#define EXTENDED_START 0x100
#define EXTENDED_MAX 480

int aer_find(int fd)
{
	int at = EXTENDED_START;

	for (int i = 0; i < EXTENDED_MAX && at >= EXTENDED_START; i++) {
		int64_t header = pci_config_read(fd, at, 4);

		if (header < 0 || header == UINT32_MAX)
			break;
		if (PCI_EXT_CAP_ID(header) == PCI_EXT_CAP_ID_ERR)
			return at;
		at = (int)PCI_EXT_CAP_NEXT(header);
	}
	return 0;
}

/* 0 is the card itself. */
static bdf_t device_at(const struct card_place *place, int height)
{
	return height > 0 ? place->path[height - 1] : place->device;
}

static uint32_t fatal_status(bdf_t device)
{
	AUTO_CLOSE int fd = pci_config_open(device, O_RDONLY);
	int at = aer_find(fd);
	int64_t status = at ? pci_config_read(fd, at + PCI_ERR_UNCOR_STATUS, 4) : -1;
	int64_t mask = at ? pci_config_read(fd, at + PCI_ERR_UNCOR_MASK, 4) : -1;
	int64_t severity = at ? pci_config_read(fd, at + PCI_ERR_UNCOR_SEVER, 4) : -1;

	return status < 0 || mask < 0 || severity < 0 ? 0 : (uint32_t)(status & ~mask & severity);
}

struct aer_unreported aer_fatal_unreported(const struct card_place *place, bool ask_card)
{
	struct aer_unreported unreported = { BDF_NONE, 0 };

	for (int i = place->path_length; i >= !ask_card && !unreported.status; i--) {
		unreported.device = device_at(place, i);
		unreported.status = fatal_status(unreported.device);
	}
	return unreported;
}

static uint64_t fatal_count(bdf_t device)
{
	static const char label[] = "TOTAL_ERR_FATAL ";
	char text[2048];
	const char *line;

	if (file_read(PATH(PCI_DEVICES "/%s/aer_dev_fatal", format_bdf(device).text), text,
		      sizeof(text)) <= 0)
		return 0;
	line = strstr(text, label);
	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

/* A card's own fatal error leaves no status to read, and is then counted only at its root port. */
uint64_t aer_fatal_total(const struct card_place *place)
{
	uint64_t total = 0;

	if (place->path_length == 1)
		return file_read_u64(PATH(PCI_DEVICES "/%s/aer_rootport_total_err_fatal",
					  format_bdf(place->path[0]).text),
				     10, &total) == 0
			       ? total
			       : 0;
	for (int i = 0; i <= place->path_length; i++)
		total += fatal_count(device_at(place, i));
	return total;
}

/* The AER service of a root port is its child "BDF:pcie002", or "BDF:pcie02" on old kernels. */
bool aer_is_native(const struct card_place *place)
{
	struct strbuf root = format_bdf(device_at(place, place->path_length));

	return file_exists(PATH(PCI_DEVICES "/%s/%s:pcie002/driver", root.text, root.text)) ||
	       file_exists(PATH(PCI_DEVICES "/%s/%s:pcie02/driver", root.text, root.text));
}
